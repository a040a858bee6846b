package schedule

import (
	"context"
	"errors"
	"time"

	"hb/internal/job"
	"hb/internal/state"
)

// Served reports whether an `hb serve` is running for the config.
func (f Folder) Served() bool { return state.Locked(f.file("serve.lock")) }

// Registration tells `hb status` about a process that starts beats itself.
type Registration struct {
	folder Folder
	unlock func()
}

// Register announces `hb serve`. The error is state.ErrLocked if another one serves this config here.
// Call Tick whenever a beat is due, Reschedule when the schedule changes, and Close at the end.
func Register(dir state.Dir, repo job.Repo, spec string) (*Registration, error) {
	f := FolderOf(dir, repo)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second) // `hb status` holds the lock for an instant
	defer cancel()
	unlock, err := state.Lock(ctx, f.file("serve.lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		err = state.ErrLocked
	}
	if err != nil {
		return nil, err
	}
	r := &Registration{f, unlock}
	if err := r.Reschedule(spec); err != nil {
		unlock()
		return nil, err
	}
	return r, nil
}

// Reschedule records the schedule that applies from now on.
func (r *Registration) Reschedule(spec string) error {
	return state.Save(r.folder.file("serve.json"), Job{Kind: Serve, Spec: spec, Since: time.Now()})
}

// Tick notes that a beat was due and was seen to, even if every slot was taken.
func (r *Registration) Tick() { r.folder.touch(nil) }

// Close withdraws the registration. One that is left behind shows that the process died.
func (r *Registration) Close() {
	_ = state.Remove(r.folder.file("serve.json"))
	r.unlock()
}
