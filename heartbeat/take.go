package heartbeat

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
	"strings"
	"sync"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/queue"
	"hb/heartbeat/workspace"
	"hb/internal/github"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// task is a job under its lease, and under its issue's lock on this machine.
type task struct {
	*Runner
	outbox.Entry
	lease      *lease.Lease
	site       workspace.Site
	space      *workspace.Workspace
	transcript *journal.Transcript
	unlock     func()

	issue  job.Issue  // as last read
	before job.Record // as the job found it
	budget float64

	recovered bool // an earlier beat began it
	lost      bool // another runner has the issue now
	outage    error
	logged    *journal.Entry
}

func (r *Runner) newTask(ctx context.Context, e outbox.Entry, stored lease.Stored, unlock func()) *task {
	ref := e.Run.Job.Ref
	t := &task{Runner: r.in(ref.Repo), Entry: e, unlock: unlock, site: r.site(ctx, ref.Repo), lease: r.recordsOf(e.Run.Job).Open(ref.Number, e.Run.ID, stored)}
	t.space = t.site.For(e.Run.Job)
	t.transcript = journal.NewTranscript(r.State.Transcript(e.Run.ID), t.site.Secrets, func(event job.Event) {
		if r.Watch != nil {
			r.Watch(e.Run, event)
		}
	})
	return t
}

func (t *task) close() {
	t.transcript.Close()
	t.unlock()
}

func (t *task) save() error { return t.outbox().Save(t.Entry) }

func (t *task) reading() github.Reading {
	j := t.Run.Job
	return github.Reading{Ref: j.Ref, IsPull: j.IsPull, Project: t.Board.ID, Branch: j.Branch, Since: t.lease.Record().Since()}
}

// newRunID sorts by time, and is fit for the name of a file or a branch.
func newRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// take leases a candidate's issue, then checks every condition again. If the
// job is no longer there to do, it returns nil and says why in c.
func (s *search) take(ctx context.Context, c *candidate) (*task, error) {
	taken := &job.Skip{Standing: job.Running, Why: "another beat is working on it"}
	if c.job.Chore == "" && s.Sandbox.Enabled {
		if _, c.lacks = sandbox.Check(ctx, sandbox.NetworkFor(s.Sandbox.Hosts)); c.lacks != nil {
			s.held = true
			return nil, ctx.Err()
		}
	}
	unlock, err := state.TryLock(s.State.IssueLock(c.job.Ref))
	if errors.Is(err, state.ErrLocked) {
		c.skip = taken
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if _, unfinished, err := s.outbox().Load(c.job.Ref); unfinished || err != nil {
		unlock()
		c.skip = taken
		return nil, err
	}

	now := s.GitHub.Now()
	t := s.newTask(ctx, outbox.Entry{Run: job.Run{ID: newRunID(now), Job: c.job, Started: now}, Board: s.board}, c.stored, unlock)
	t.before, t.issue = c.Record, c.Issue
	// The entry comes first: a lease that no entry accounts for would stay until it ran out.
	if err = t.save(); err == nil {
		err = t.lease.Write(ctx, t.counted(*c))
	}
	switch {
	case errors.Is(err, lease.ErrLost):
		c.skip, err = taken, t.outbox().Remove(c.job.Ref)
	case err == nil && c.job.Chore == "":
		if err = s.reread(ctx, t, c); c.skip != nil {
			err = t.giveWay(ctx, c.stored.Record)
		}
	}
	if err != nil || c.skip != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// counted is the record with this session in it. Taking the lease counts the
// session, so that one that dies unreported still counts.
func (t *task) counted(c candidate) job.Record {
	rec, j := c.woken, t.Run.Job
	if j.Chore != "" {
		return rec
	}
	if rec.Beats++; j.Summons != nil {
		rec = rec.WithCall(*j.Summons, 1, false)
	} else {
		rec.Tally.Sessions++
	}
	return rec.With(job.Session{Run: t.Run.ID, Source: j.Source, Persona: j.Persona, Harness: j.Harness, Started: t.Run.Started, Budget: c.budget})
}

// reread checks under the lease that the same session is still due and within
// the day's budget. Meanwhile it fetches what the workspace needs.
func (s *search) reread(ctx context.Context, t *task, c *candidate) error {
	j, again := c.job, *c
	var fetching sync.WaitGroup
	// A first fetch can outlast the lease.
	keeping, stop := context.WithCancel(ctx)
	var kept sync.WaitGroup
	kept.Go(func() { t.lease.Keep(keeping, func(rec job.Record) job.Record { return rec }, func() {}) })
	fetching.Go(func() { s.fetch(ctx, j.Ref.Repo, workspace.Refs(j)...) })
	is, err := s.GitHub.Issue(ctx, s.reading(c.Issue.Item, c.Record))
	fetching.Wait()
	stop()
	kept.Wait()
	if github.Is(err, github.NotFound) {
		c.skip = &job.Skip{Standing: job.Foreign, Why: "there is no such issue"}
		return nil
	}
	if err = errors.Join(err, s.fetched[j.Ref.Repo]); err != nil {
		return err
	}

	again.Issue, again.Now = is, s.GitHub.Now()
	again.job, again.woken, c.skip = queue.Admit(again.Facts, s.Rules)
	if now := again.job; c.skip == nil && (now.Chore != "" || now.Persona != j.Persona || now.Access != j.Access || now.Column != j.Column ||
		now.Branch != j.Branch || !reflect.DeepEqual(now.Summons, j.Summons) || !reflect.DeepEqual(now.Sight, j.Sight)) {
		c.skip = &job.Skip{Standing: job.Ready, Why: "it changed just as it was taken"}
	}
	if c.skip != nil {
		return nil
	}
	session, _ := t.lease.Record().Session(t.Run.ID)
	t.budget, c.skip = queue.Budget(session, s.notes.Day, again.tally(), s.Config)
	t.budget, t.issue, c.held = min(t.budget, c.budget), is, c.skip != nil
	s.held = s.held || c.held && j.Source == job.FromBoard
	if c.skip == nil && !reflect.DeepEqual(again.woken, c.woken) { // a comment came in between
		t.Run.Job = again.job
		return t.lease.Write(ctx, t.counted(again))
	}
	return nil
}

// giveWay undoes the taking of the lease.
func (t *task) giveWay(ctx context.Context, before job.Record) error {
	if err := t.lease.Release(ctx, before); err != nil {
		return err
	}
	return t.outbox().Remove(t.Run.Job.Ref)
}
