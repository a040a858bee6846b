package heartbeat

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"hb/heartbeat/flow"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/machine"
	"hb/heartbeat/outbox"
	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// task is a job under its lease, and under its issue's lock on this machine.
type task struct {
	machine *machine.Machine
	config  *config.Config
	github  *github.Client // the identity that reaches the issue

	entry      *outbox.Entry
	run        *job.Run // the entry's
	lease      *lease.Lease
	site       workspace.Site
	space      *workspace.Workspace
	transcript *journal.Transcript
	unlock     func()

	issue  job.Issue  // as last read
	before job.Record // as the job found it
	budget float64

	onEvent func(job.Run, job.Event)
	visitor *visitor // set if a person takes the agent's place

	// While the agent runs:
	prompt  prompt.Facts
	ran     time.Duration
	listens int                       // see mostListens
	spent   atomic.Pointer[job.Usage] // so far
	begun   atomic.Bool               // the card is In Progress

	recovered bool // an earlier beat began it
	lost      bool // another runner has the issue now
	outage    error
	logged    *journal.Entry
}

func newTask(ctx context.Context, m *machine.Machine, e outbox.Entry, stored lease.Stored, unlock func()) *task {
	begun, ref := e.Run, e.Run.Job.Ref
	there := m.In(ref.Repo)
	t := &task{machine: there, config: m.Config, github: there.GitHub, entry: &e, run: &e.Run, unlock: unlock}
	t.lease = m.Records(begun.Job.Kind, ref.Repo).Open(ref.Number, begun.ID, stored)
	t.site = m.Site(ctx, ref.Repo)
	t.space = t.site.For(begun.Job)
	t.transcript = journal.NewTranscript(m.State.Transcript(begun.ID), t.site.Secrets, func(event job.Event) {
		if t.onEvent != nil {
			t.onEvent(begun, event)
		}
	})
	return t
}

func (t *task) close() {
	t.transcript.Close()
	t.unlock()
}

func (t *task) save() error { return t.machine.Outbox().Save(*t.entry) }

// forget takes the job out of the outbox.
func (t *task) forget() error { return t.machine.Outbox().Remove(t.run.Job.Ref) }

func (t *task) reading() github.Reading {
	j := t.run.Job
	reading := github.ReadingOf(j.Ref, t.entry.Board, t.lease.Record())
	reading.IsPull, reading.Branch = j.IsPull, j.Branch
	reading.Stacked = reading.Stacked || j.Below != nil
	return reading
}

// logging names the run, the issue and its phase in each line that is logged under the returned context.
func (t *task) logging(ctx context.Context) context.Context {
	log := zerolog.Ctx(ctx).With().Str("run", t.run.ID).Stringer("issue", t.run.Job.Ref).Logger()
	return log.Hook(zerolog.HookFunc(func(e *zerolog.Event, _ zerolog.Level, _ string) {
		e.Str("phase", string(flow.PhaseOf(t.lease.Record())))
	})).WithContext(ctx)
}
