package schedule

import (
	"context"
	"time"
)

// Shown is what was installed, next to what the scheduler holds now.
type Shown struct {
	Job     *Job    `json:"installed"` // nil if nothing is
	Entries []Entry `json:"entries"`
	Active  bool    `json:"active"` // the scheduler will act on them
	EnvFile string  `json:"env_file"`
	Pulse   *Pulse  `json:"pulse"`
}

// Show asks the scheduler.
func (t Target) Show(ctx context.Context, configured string) (Shown, error) {
	s := Shown{Entries: []Entry{}, EnvFile: t.EnvFile()}
	j, err := t.Installed()
	if err == nil {
		s.Pulse, err = t.Pulse(configured, time.Now())
	}
	if err != nil || j.Kind == "" {
		return s, err
	}
	in := t.scheduler(j.Kind)
	entries, err := in.entries(ctx)
	s.Job, s.Entries, s.Active = &j, append(s.Entries, entries...), len(entries) > 0 && in.active(ctx)
	return s, err
}
