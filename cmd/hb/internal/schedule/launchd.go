package schedule

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/state"
)

// launchd keeps an agent in the user's login session, where the keychain is open.
type launchd string

// mostIntervals bounds a plist, which has to list every combination of the fields.
const mostIntervals = 2000

func launchDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func (name launchd) service() string { return launchDomain() + "/" + string(name) }

func (name launchd) path() string {
	return filepath.Join(os.Getenv("HOME"), "Library", "LaunchAgents", string(name)+".plist")
}

func (name launchd) render(t Target, j Job, whole calendar) ([]Entry, error) {
	var times []string
	for _, c := range whole.split() {
		dicts := cross(cross(cross([]string{""}, "Month", c.months), "Day", c.days), "Weekday", c.weekdays)
		times = append(times, cross(cross(dicts, "Hour", c.hours), "Minute", c.minutes)...)
	}
	if len(times) > mostIntervals {
		return nil, unfit(j.Spec, Launchd, fmt.Sprintf("it takes more than %d calendar entries", mostIntervals), "simplify it")
	}
	text, err := t.fill("plist", t.argv(j), times)
	return []Entry{{name.path(), text}}, err
}

// cross repeats each dictionary for each value of one more key.
func cross(dicts []string, key string, values []int) (longer []string) {
	if values == nil {
		return dicts
	}
	for _, dict := range dicts {
		for _, v := range values {
			longer = append(longer, fmt.Sprintf("%s<key>%s</key><integer>%d</integer>", dict, key, v))
		}
	}
	return longer
}

// install leaves an unchanged agent loaded, because unloading it stops its beat.
func (name launchd) install(ctx context.Context, entries []Entry) error {
	if old, _ := name.entries(ctx); slices.Equal(old, entries) && name.active(ctx) {
		return nil
	}
	err := name.unload(ctx)
	if err == nil {
		err = writeEntries(entries)
	}
	for _, argv := range [][]string{{"launchctl", "enable", name.service()}, {"launchctl", "bootstrap", launchDomain(), name.path()}} {
		if err == nil {
			_, err = ask(ctx, "", argv...)
		}
	}
	return err
}

// unload waits until the agent is gone: bootout can return, even with an error, while a beat saves its work.
func (name launchd) unload(ctx context.Context) error {
	if !name.active(ctx) {
		return ctx.Err()
	}
	_, err := ask(ctx, "", "launchctl", "bootout", name.service())
	if err != nil && !stillEnding(err) && name.active(ctx) {
		return err
	}
	for deadline := time.Now().Add(stopTime); name.active(ctx); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("launchd has not unloaded %s; see `launchctl print %[1]s`", name.service())
		}
	}
	return ctx.Err()
}

func stillEnding(err error) bool { return strings.Contains(err.Error(), "in progress") }

func (name launchd) remove(ctx context.Context) error {
	if err := name.unload(ctx); err != nil {
		return err
	}
	return state.Remove(name.path())
}

func (name launchd) entries(context.Context) ([]Entry, error) { return readEntries(name.path()) }

func (name launchd) active(ctx context.Context) bool {
	_, err := ask(ctx, "", "launchctl", "print", name.service())
	return err == nil
}
