package schedule

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"hb/heartbeat/machine"
	"hb/internal/redact"
	"hb/internal/state"
)

const (
	// lateness is how long after its time a beat may still start.
	lateness = 90 * time.Second
	// MostMissed is where counting stops.
	MostMissed = 1000
)

// The stamp's time is when the scheduler last ran a beat, and its text is that
// beat's error. A beat started by hand leaves it alone, so it hides no broken schedule.
func (f Folder) stamp() string { return f.file("stamp") }

// touch writes in place, because the file is also a lock. No beat fails for want of a stamp.
func (f Folder) touch(failure error) {
	text := ""
	if failure != nil {
		text = redact.FromEnviron().String(failure.Error())
	}
	_ = os.WriteFile(f.stamp(), []byte(text), 0o600)
}

// Enter gives this process the installed job's environment and working directory.
func (f Folder) Enter() error {
	j, err := f.Installed()
	if err != nil {
		return err
	}
	if j.Kind == "" {
		return fmt.Errorf("%s holds no schedule; run `hb schedule install` or `hb schedule remove` in the checkout", f)
	}
	env, err := f.environ(j)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		return err
	}
	if err := os.Chdir(j.Dir); err != nil {
		return fmt.Errorf("%w; run `hb schedule install` where the checkout is now", err)
	}
	return nil
}

// Beat runs one beat for the scheduler, and stamps it.
func (f Folder) Beat(beat func() error) error {
	// systemd and launchd start no beat while one runs, and those are not missed.
	if unlock, err := state.TryLock(f.stamp()); err == nil {
		defer unlock()
	}
	err := f.Enter()
	if err == nil {
		err = beat()
	}
	f.touch(err)
	return err
}

// Pulse is how a schedule is doing.
type Pulse struct {
	Kind      Kind       `json:"scheduler"`
	Spec      string     `json:"schedule"`
	Next      *time.Time `json:"next_beat"` // nil once `hb serve` has died
	Last      *time.Time `json:"last_beat"`
	Missed    int        `json:"missed"` // since the last one, up to MostMissed
	LastError string     `json:"last_error,omitempty"`
	Outdated  bool       `json:"outdated"` // the config now has another schedule
}

// Pulse is nil when nothing on this machine starts beats. It asks no scheduler.
func (f Folder) Pulse(configured string, now time.Time) (*Pulse, error) {
	j, err := f.Installed()
	served, servedErr := state.Load[Job](f.file("serve.json"))
	serving := served.Kind != "" && f.Served()
	if serving || j.Kind == "" {
		j, err = served, errors.Join(err, servedErr)
	}
	if err != nil || j.Kind == "" {
		return nil, err
	}
	times, err := cron.ParseStandard(j.Spec)
	if err != nil {
		return nil, err
	}
	p, since := &Pulse{Kind: j.Kind, Spec: j.Spec, Outdated: j.Kind != Serve && j.Spec != configured}, j.Since
	if j.Kind != Serve || serving {
		p.Next = new(times.Next(now))
	}
	if info, err := os.Stat(f.stamp()); err == nil {
		p.Last = new(info.ModTime().Truncate(time.Second))
		if info.ModTime().After(since) {
			text, _ := os.ReadFile(f.stamp())
			since, p.LastError = info.ModTime(), string(text)
		}
		if state.Locked(f.stamp()) {
			return p, nil
		}
	}
	for due := times.Next(since.In(now.Location())); !due.IsZero() && now.Sub(due) > lateness && p.Missed < MostMissed; due = times.Next(due) {
		p.Missed++
	}
	return p, nil
}

// PulseOf is the pulse of a config's schedule, or nil if nothing on this machine starts beats.
func PulseOf(m *machine.Machine) (*Pulse, error) {
	return FolderOf(m.State, m.Config.Repos[0].Repo).Pulse(m.Config.Schedule, time.Now())
}
