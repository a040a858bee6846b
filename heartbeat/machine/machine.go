// Package machine ties one config to this machine: its state directory, its
// client for GitHub, and the stores that the steps of a beat keep there.
package machine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/survey"
	"hb/heartbeat/workspace"
	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/state"
	"hb/persona"
)

// Machine is one config on one machine.
type Machine struct {
	Config    *config.Config
	Team      persona.Team
	ConfigDir string // --config, "" if the config is the checkout's
	Checkout  string // the user's, "" if there is none
	State     state.Dir
	GitHub    *github.Client // nil for a command that works offline
	// Warn, if set, is told of a failure that does not fail the command.
	Warn func(error)

	scratch state.Dir // set if the machine is read-only: the mirrors are copies in here
}

// Folder holds this config's own files in the state directory.
func (m *Machine) Folder() string { return m.State.Queue(m.Config.Repos[0].Repo, "") }

// File names one of them.
func (m *Machine) File(name string) string { return filepath.Join(m.Folder(), name) }

// Log is the machine's journal.
func (m *Machine) Log() journal.Log { return journal.Log(m.State.Log()) }

// Outbox holds the machine's unfinished jobs.
func (m *Machine) Outbox() outbox.Box { return outbox.Box{State: m.State} }

// Inbox holds this config's triage cards.
func (m *Machine) Inbox() outbox.Inbox { return outbox.Inbox(m.File("inbox")) }

// Notes reads what earlier surveys have left.
func (m *Machine) Notes(ctx context.Context) *survey.Notes {
	notes, err := survey.LoadNotes(m.Folder(), m.Config, m.Team, m.Bases(ctx)...)
	diagnostic.Carry(ctx, err, "the notes start afresh")
	return notes
}

// SaveNotes only warns of a failure, since the next beat then looks at the same things again.
func (m *Machine) SaveNotes(ctx context.Context, notes *survey.Notes) {
	if !m.IsReadOnly() {
		diagnostic.Carry(ctx, notes.Save(m.Folder(), m.GitHub.Now()), "the notes are not saved")
	}
}

// Owns reports whether the config names repo. Several configs can share a state directory.
func (m *Machine) Owns(repo job.Repo) bool {
	configured, found := m.Config.Find(repo.String())
	return found && configured.Host == repo.Host
}

// In is the machine with the identity that reaches repo.
func (m *Machine) In(repo job.Repo) *Machine {
	there := *m
	there.GitHub = m.GitHub.For(repo.Owner)
	return &there
}

// ReadOnly returns the machine as a dry run has it: it sees all that this one
// has stored, and what it fetches goes to a temporary folder, which release removes.
func (m *Machine) ReadOnly() (_ *Machine, release func(), err error) {
	scratch, err := os.MkdirTemp("", "hb-dry-run-")
	if err != nil {
		return nil, nil, err
	}
	copied := *m
	copied.scratch = state.Dir(scratch)
	return &copied, func() { _ = os.RemoveAll(scratch) }, nil // it holds only copies
}

// IsReadOnly reports whether nothing may be written to the state directory.
func (m *Machine) IsReadOnly() bool { return m.scratch != "" }

// Mirror is the bare copy of a repository.
func (m *Machine) Mirror(repo job.Repo) *git.Mirror {
	mirror := git.NewMirror(m.State.Mirror(repo), m.GitHub.URL(repo)+".git", m.GitHub.For(repo.Owner).Token)
	if m.IsReadOnly() {
		return mirror.Overlay(m.scratch.Mirror(repo))
	}
	return mirror
}

// Records are those that jobs of a kind keep on a repository's issues.
func (m *Machine) Records(kind job.Kind, repo job.Repo) lease.Store {
	store := lease.Store{Mirror: m.Mirror(repo), Prefix: m.Config.RecordRefs, Term: m.Config.Limits.Lease, Now: m.GitHub.Now}
	if kind.Private() {
		store.Prefix, store.Local = "refs/"+string(kind), true
	}
	return store
}

// Site is where a repository's workspaces are made.
func (m *Machine) Site(ctx context.Context, in job.Repo) workspace.Site {
	repo, _ := m.Config.Find(in.String())
	return workspace.Site{State: m.State, Config: m.Config, Repo: repo, Checkout: m.Checkout, Mirror: m.Mirror(in), Secrets: m.Secrets(ctx, repo)}
}

// Recall is what an issue's workspace remembers of its last session. It needs no token.
func (m *Machine) Recall(ref job.Ref) workspace.Memory {
	repo, _ := m.Config.Find(ref.Repo.String())
	return workspace.Site{State: m.State, Repo: repo}.Open(ref.Number).Recall()
}

// TakeSlot takes the first free lockfile, or returns state.ErrLocked.
func (m *Machine) TakeSlot() (unlock func(), err error) {
	for slot := 1; slot <= m.Config.Slots; slot++ {
		unlock, err = state.TryLock(m.File(fmt.Sprintf("slot-%d.lock", slot)))
		if !errors.Is(err, state.ErrLocked) {
			break
		}
	}
	return unlock, err
}

// LockIdle takes the lock of an issue that has no unfinished job here, or returns state.ErrLocked.
func (m *Machine) LockIdle(ref job.Ref) (unlock func(), err error) {
	unlock, err = state.TryLock(m.State.IssueLock(ref))
	if err != nil {
		return nil, err
	}
	_, unfinished, err := m.Outbox().Load(ref)
	if unfinished {
		err = state.ErrLocked
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
