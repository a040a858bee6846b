package schedule

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"text/template"
	"time"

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
