package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/pause"
	"hb/heartbeat/queue"
	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/redact"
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

// secrets masks the tokens and App keys, and what looks secret in hb's environment and in
// the files that an agent may read: the copied ones and its harness's login.
func (r *Runner) secrets(ctx context.Context, copied []string) *redact.Redactor {
	env := os.Environ()
	for _, name := range copied {
		text, _ := os.ReadFile(filepath.Join(r.Checkout, name))
		for line := range strings.Lines(string(text)) {
			name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
			env = append(env, strings.TrimSpace(name)+"="+strings.Trim(value, `"' `))
		}
	}
	for _, name := range r.Team.ServerVariables() {
		env = append(env, "SECRET="+os.Getenv(name)) // whatever it is called
	}
	if r.NotifyTo.IsURL() {
		env = append(env, "SECRET="+string(r.NotifyTo))
	}
	for _, login := range harness.Logins() {
		env = append(env, redact.Fields(login)...)
	}
	_, _ = r.GitHub.Token(ctx) // so that Secrets lists it; without one, nothing is sent
	return redact.Following(r.GitHub.Secrets, redact.SecretsIn(env)...)
}
