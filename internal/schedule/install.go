package schedule

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"text/template"
	"time"
	"unicode"

	"hb/heartbeat/config"
	"hb/internal/state"
	"hb/templates"
)

// Kind is what starts the beats.
type Kind string

// The kinds. All but Serve can be installed.
const (
	Cron    Kind = "cron"
	Systemd Kind = "systemd"
	Launchd Kind = "launchd"
	Serve   Kind = "serve"
)

// Kinds lists the schedulers.
func Kinds() []Kind { return []Kind{Cron, Systemd, Launchd} }

// stopTime is how long a scheduler waits for a beat that it has told to stop. A delivery may take 10 minutes.
const stopTime = 15 * time.Minute

// Entry is text that a scheduler holds.
type Entry struct {
	Path string `json:"path"` // "crontab" for a line of it
	Text string `json:"text"`
}

// A scheduler keeps the entries of one name.
type scheduler interface {
	render(t Target, j Job, c calendar) ([]Entry, error)
	install(ctx context.Context, entries []Entry) error
	entries(ctx context.Context) ([]Entry, error)
	active(ctx context.Context) bool // it will act on the entries
	remove(ctx context.Context) error
}

func (t Target) scheduler(kind Kind) scheduler {
	switch kind {
	case Systemd:
		return systemd(t.Name())
	case Launchd:
		return launchd(t.Name())
	}
	return crontab(t.Name())
}

// Plan is a job that is ready to be installed.
type Plan struct {
	Job
	Entries  []Entry `json:"entries"`
	withheld []string
}

// Plan changes nothing. Without a kind it keeps the installed one, or picks the machine's usual one.
func (t Target) Plan(ctx context.Context, kind Kind, spec string, src config.Source, configGiven bool) (p Plan, err error) {
	if kind == "" {
		old, _ := t.Installed() // a damaged one is replaced
		if kind = old.Kind; kind == "" {
			kind = usualKind(ctx)
		}
	}
	p.Job = Job{Kind: kind, Spec: spec, Since: time.Now(), Dir: cmp.Or(src.Checkout, src.Dir)}
	if p.Env, p.withheld = capture(t.State); configGiven {
		p.Env = with(p.Env, "HB_CONFIG", src.Dir)
	}
	if p.Program, err = ownPath(); err != nil {
		return p, err
	}
	for _, path := range t.argv(p.Job) {
		if strings.ContainsFunc(path, unicode.IsControl) {
			return p, fmt.Errorf("%q has a control character, which no scheduler takes; rename it", path)
		}
	}
	c, err := calendarFor(kind, spec)
	if err == nil {
		p.Entries, err = t.scheduler(kind).render(t, p.Job, c)
	}
	return p, err
}

func usualKind(ctx context.Context) Kind {
	if runtime.GOOS == "darwin" {
		return Launchd
	}
	if systemctl(ctx, "show-environment") == nil {
		return Systemd
	}
	return Cron
}

// Install hands the plan to its scheduler, in place of any earlier one.
func (t Target) Install(ctx context.Context, p Plan) error {
	unlock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	old, _ := t.Installed()
	if err := t.scheduler(p.Kind).install(ctx, p.Entries); err != nil {
		if old.Kind != p.Kind {
			_ = t.scheduler(p.Kind).remove(ctx) // whatever part of it went in
		}
		return fmt.Errorf("%w; put that right, choose another scheduler with --scheduler, or use `hb serve`", err)
	}
	if err := state.Save(t.file("job.json"), p.Job); err != nil {
		return err
	}
	if old.Kind != "" && old.Kind != p.Kind {
		if err := t.scheduler(old.Kind).remove(ctx); err != nil {
			return fmt.Errorf("the old %s entry is still there (%w); run `hb schedule remove`, and install again", old.Kind, err)
		}
	}
	return nil
}

// Remove takes the entries out of every scheduler that has any, and names those. The EnvFile stays.
func (t Target) Remove(ctx context.Context) ([]Kind, error) {
	unlock, err := t.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, _ := t.Installed()
	removed := []Kind{}
	for _, kind := range Kinds() {
		s := t.scheduler(kind)
		found, err := s.entries(ctx)
		if len(found) > 0 {
			removed, err = append(removed, kind), s.remove(ctx)
		}
		if err != nil && (kind == old.Kind || len(found) > 0) {
			return nil, err
		}
	}
	if !state.Locked(t.file("serve.lock")) {
		_ = state.Remove(t.file("serve.json")) // left by an `hb serve` that died
	}
	return removed, state.Remove(t.file("job.json"))
}

// lock keeps two configs from editing the crontab at once.
func (t Target) lock(ctx context.Context) (unlock func(), err error) {
	return state.Lock(ctx, string(t.State)+"/schedule.lock")
}

// ask runs a scheduler's program, and returns what it printed.
func ask(ctx context.Context, stdin string, argv ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(stdin), &stderr, append(os.Environ(), "LC_ALL=C")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("`%s` failed: %s", strings.Join(argv, " "), cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return string(out), nil
}

// unit is what the templates of systemd and launchd are filled with.
type unit struct {
	Name, Repo, Log string
	Argv, Times     []string
	StopSeconds     int
}

func (t Target) fill(text string, argv, times []string) (string, error) {
	var out strings.Builder
	tmpl, err := template.ParseFS(templates.Schedules, "schedule/"+text+".tmpl")
	if err == nil {
		err = tmpl.Execute(&out, unit{t.Name(), t.Repo.String(), t.file("output.log"), argv, times, int(stopTime.Seconds())})
	}
	return out.String(), err
}

func writeEntries(entries []Entry) error {
	for _, e := range entries {
		if err := state.WriteFile(e.Path, []byte(e.Text)); err != nil {
			return err
		}
	}
	return nil
}

func readEntries(paths ...string) (entries []Entry, err error) {
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			entries = append(entries, Entry{path, string(text)})
		} else if !os.IsNotExist(err) {
			return nil, err
		}
	}
	return entries, nil
}
