package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hb/internal/state"
)

// systemd keeps a timer and a service of the user's.
type systemd string

func (name systemd) service() string { return string(name) + ".service" }
func (name systemd) timer() string   { return string(name) + ".timer" }

func unitPath(unit string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "systemd", "user", unit)
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := ask(ctx, "", append([]string{"systemctl", "--user"}, args...)...)
	return err
}

func lingers(ctx context.Context) bool {
	out, _ := ask(ctx, "", "loginctl", "show-user", strconv.Itoa(os.Getuid()), "--property=Linger")
	return strings.Contains(out, "=yes")
}

func (name systemd) render(t Target, j Job, c calendar) ([]Entry, error) {
	argv := t.argv(j)
	if strings.ContainsAny(j.Program, `"'\$`) { // systemd takes these only in arguments
		argv = append([]string{"/bin/sh", "-c", `exec "$@"`, "hb"}, argv...)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$")
	for i, arg := range argv {
		argv[i] = `"` + escape.Replace(arg) + `"`
	}
	service, serviceErr := t.fill("service", argv, nil)
	timer, timerErr := t.fill("timer", nil, onCalendar(c))
	return []Entry{{unitPath(name.service()), service}, {unitPath(name.timer()), timer}}, errors.Join(serviceErr, timerErr)
}

func onCalendar(whole calendar) (times []string) {
	for _, c := range whole.split() {
		var weekdays []string
		for _, day := range c.weekdays {
			weekdays = append(weekdays, time.Weekday(day).String()[:3])
		}
		times = append(times, strings.TrimSpace(fmt.Sprintf("%s *-%s-%s %s:%s:00 %s", strings.Join(weekdays, ","),
			spell(c.months, ".."), spell(c.days, ".."), spell(c.hours, ".."), spell(c.minutes, ".."), c.zone)))
	}
	return times
}

// install restarts only the timer, so a beat that is running goes on.
func (name systemd) install(ctx context.Context, entries []Entry) error {
	err := writeEntries(entries)
	for _, args := range [][]string{{"daemon-reload"}, {"enable", name.timer()}, {"restart", name.timer()}} {
		if err == nil {
			err = systemctl(ctx, args...)
		}
	}
	return err
}

// remove stops the service while its file, which gives a beat the time to save its work, is still there.
func (name systemd) remove(ctx context.Context) error {
	err := errors.Join(systemctl(ctx, "disable", "--now", name.timer()), systemctl(ctx, "stop", name.service()))
	if err != nil && (ctx.Err() != nil || name.active(ctx)) {
		return err
	}
	// Without a manager to ask, as in a container, the files are all that there is.
	err = errors.Join(state.Remove(unitPath(name.timer())), state.Remove(unitPath("timers.target.wants/"+name.timer())), state.Remove(unitPath(name.service())))
	_ = systemctl(ctx, "daemon-reload")
	return err
}

func (name systemd) entries(context.Context) ([]Entry, error) {
	return readEntries(unitPath(name.service()), unitPath(name.timer()))
}

func (name systemd) active(ctx context.Context) bool {
	return systemctl(ctx, "is-active", name.timer()) == nil
}
