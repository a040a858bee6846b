package heartbeat

import (
	"context"
	"errors"
	"fmt"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/pause"
	"hb/heartbeat/queue"
	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/state"
)

// Runner is one config on one machine.
type Runner struct {
	queue.Rules
	Checkout string // the user's, "" if there is none
	State    state.Dir
	GitHub   *github.Client
	// ConfigDir is --config, "" if the config is the checkout's.
	ConfigDir string
	// OnlyFinish keeps a beat to the jobs that earlier ones left unfinished.
	OnlyFinish bool
	// Watch, if set, is shown each event of each session, redacted.
	Watch func(job.Run, job.Event)
	// Warn, if set, is told of a failure that does not fail the beat.
	Warn func(error)
}

// file names one of this config's files in the state directory.
func (r *Runner) file(name string) string { return r.State.Queue(r.Repos[0].Repo, name) }

// Pauses are the reasons for which this config starts no session here.
func (r *Runner) Pauses() pause.File { return pause.File(r.file("pauses.json")) }

// Log is the machine's journal.
func (r *Runner) Log() journal.Log { return journal.Log(r.State.Log()) }

func (r *Runner) outbox() outbox.Box { return outbox.Box{State: r.State} }

func (r *Runner) loadNotes() queue.Notes { return queue.LoadNotes(r.file("notes.json"), r.Rules) }

// saveNotes ignores a failure: the notes are a cache.
func (r *Runner) saveNotes(notes *queue.Notes) { _ = notes.Save(r.file("notes.json"), r.GitHub.Now()) }

// owns reports whether the config names repo. Several configs can share a state directory.
func (r *Runner) owns(repo job.Repo) bool {
	configured, found := r.Find(repo.String())
	return found && configured.Host == repo.Host
}

// takeSlot takes the first free lockfile.
func (r *Runner) takeSlot() (unlock func(), err error) {
	for slot := 1; slot <= r.Slots; slot++ {
		if unlock, err = state.TryLock(r.file(fmt.Sprintf("slot-%d.lock", slot))); !errors.Is(err, state.ErrLocked) {
			break
		}
	}
	return unlock, err
}

// in is r with the identity that reaches repo.
func (r *Runner) in(repo job.Repo) *Runner {
	there := *r
	there.GitHub = r.GitHub.For(repo.Owner)
	return &there
}

func (r *Runner) records(repo job.Repo) lease.Store {
	mirror := git.NewMirror(r.State.Mirror(repo), r.GitHub.URL(repo)+".git", r.GitHub.For(repo.Owner).Token)
	return lease.Store{Mirror: mirror, Prefix: r.RecordRefs, Term: r.Limits.Lease, Now: r.GitHub.Now}
}

func (r *Runner) site(ctx context.Context, in job.Repo) workspace.Site {
	repo, _ := r.Find(in.String())
	site := workspace.Site{State: r.State, Config: r.Config, Repo: repo, Checkout: r.Checkout, Mirror: r.records(in).Mirror}
	site.Secrets = r.secrets(ctx, repo.Copy)
	return site
}
