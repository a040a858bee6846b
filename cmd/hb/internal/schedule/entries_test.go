package schedule

import (
	"encoding/xml"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"hb/internal/job"
	"hb/internal/state"
)

func shop() job.Repo { return job.Repo{Host: "github.localhost", Owner: "acme", Name: "shop"} }

func oddSpecs() []string {
	return []string{"* * * * *", "5/15 9-17 * * mon-fri", "0 0 */2 * 1", "30 4 1,15 jan,JUL ?", "0 12 1-31 * 0", "@weekly"}
}

const oddFolder = `it's "50%" <#1> & \ $HOME`

// rendered returns the entries for a program in a folder of that name.
func rendered(t *testing.T, kind Kind, spec, folder string) (argv []string, entries []Entry) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := filepath.Join(t.TempDir(), folder)
	target, j := For(state.Dir(dir), shop()), Job{Spec: spec, Program: filepath.Join(dir, "hb")}
	c, err := calendarFor(kind, spec)
	if err == nil {
		entries, err = target.scheduler(kind).render(target, j, c)
	}
	err = errors.Join(err, os.Mkdir(dir, 0o700), os.WriteFile(j.Program, []byte("#!/bin/sh\n"), 0o700))
	if err != nil {
		t.Fatal(err)
	}
	return target.argv(j), entries
}

// upcoming lists the next times of a schedule.
func upcoming(t *testing.T, spec string) (times []string) {
	t.Helper()
	s, err := cron.ParseStandard(spec)
	if err != nil {
		t.Fatal(err)
	}
	for at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC); len(times) < 40; {
		at = s.Next(at)
		times = append(times, at.UTC().Format(time.DateTime))
	}
	return times
}

func TestCronLine(t *testing.T) {
	for _, spec := range oddSpecs() {
		_, entries := rendered(t, Cron, spec, oddFolder)
		line := entries[0].Text
		if fields := strings.Join(strings.Fields(line)[:5], " "); !slices.Equal(upcoming(t, fields), upcoming(t, spec)) {
			t.Errorf("%q became %q", spec, fields)
		}
		if strings.Contains(line, "%") || strings.Count(line, "#") != 1 {
			t.Errorf("cron would cut %s", line)
		}
	}
	if _, err := calendarFor(Cron, "TZ=Asia/Tokyo 0 9 * * *"); err == nil {
		t.Error("cron took a time zone")
	}
}

func TestPlistParses(t *testing.T) {
	want, entries := rendered(t, Launchd, "0,30 9 1 * 0", oddFolder)
	var plist struct {
		Argv  []string `xml:"dict>array>string"`
		Times []struct {
			Keys   []string `xml:"key"`
			Values []int    `xml:"integer"`
		} `xml:"dict>array>dict"`
	}
	if err := xml.Unmarshal([]byte(entries[0].Text), &plist); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(plist.Argv, want) || len(plist.Times) != 4 {
		t.Fatalf("got %+v", plist)
	}
	if last := plist.Times[3]; !slices.Equal(last.Keys, []string{"Weekday", "Hour", "Minute"}) || !slices.Equal(last.Values, []int{0, 9, 30}) {
		t.Errorf("the last time is %+v", last)
	}
}

func analyze(t *testing.T, args ...string) string {
	t.Helper()
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		t.Skip("HB_TEST_TOOLS is unset")
	}
	cmd := exec.Command(filepath.Join(tools, "bin", "systemd-analyze"), args...)
	cmd.Env = []string{"TZ=UTC", "HOME=" + t.TempDir(), "XDG_RUNTIME_DIR=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestUnitsVerify(t *testing.T) {
	for _, folder := range []string{"my 100% bin", oddFolder} {
		_, entries := rendered(t, Systemd, "0 0 */2 * 1", folder)
		if err := writeEntries(entries); err != nil {
			t.Fatal(err)
		}
		if out := analyze(t, "--user", "verify", entries[0].Path, entries[1].Path); strings.Contains(out, "hb-acme") {
			t.Error(out)
		}
	}
}

func TestTimerFiresWhenCronWould(t *testing.T) {
	for _, spec := range append(oddSpecs(), "TZ=Europe/Berlin 0 9 * * 1") {
		c, err := calendarFor(Systemd, spec)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(analyze(t, append([]string{"calendar", "--iterations=40", "--base-time=2030-01-01 00:00:00"}, onCalendar(c)...)...)) {
			if words := strings.Fields(line); len(words) > 3 && words[len(words)-1] == "UTC" && !strings.Contains(line, "form:") {
				got = append(got, strings.Join(words[len(words)-3:len(words)-1], " "))
			}
		}
		slices.Sort(got)
		if got, want := slices.Compact(got), upcoming(t, spec); len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("%q fires at\n%v, want\n%v", spec, got, want)
		}
	}
}

func TestPulse(t *testing.T) {
	dir := state.Dir(t.TempDir())
	f, now := FolderOf(dir, shop()), time.Now().UTC()
	later := now.Truncate(time.Hour).Add(3 * time.Hour)
	pulse := func(at time.Time) *Pulse {
		t.Helper()
		p, err := f.Pulse("@hourly", at)
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	r, err := Register(dir, shop(), "@hourly")
	err = errors.Join(err, state.Save(f.file("serve.json"), Job{Kind: Serve, Spec: "@hourly", Since: now}))
	if err != nil {
		t.Fatal(err)
	}
	if p := pulse(later.Add(time.Minute)); p.Missed != 2 || !p.Next.Equal(later.Add(time.Hour)) {
		t.Errorf("a beat that is a minute late: %+v", p)
	}
	if p := pulse(later.Add(2 * time.Minute)); p.Missed != 3 {
		t.Errorf("two minutes late: %+v", p)
	}
	unlock, err := state.TryLock(f.stamp())
	if err != nil {
		t.Fatal(err)
	}
	if p := pulse(later); p.Missed != 0 {
		t.Errorf("during a long beat: %+v", p)
	}
	unlock()
	r.unlock()
	if p := pulse(later); p.Next != nil {
		t.Errorf("after serve died: %+v", p)
	}
	r.Close()
	if pulse(later) != nil {
		t.Error("a pulse after serve has ended")
	}
}
