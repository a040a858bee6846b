package heartbeat

import (
	"context"
	"errors"
	"fmt"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/journal"
	"hb/heartbeat/lease"
	"hb/heartbeat/outbox"
	"hb/heartbeat/workspace"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// Attach opens the issue's last session on this machine for the person at the
// terminal, under the lease, and delivers their changes as a job without an agent.
// It calls opening just before it gives the terminal away. The entry is nil if nothing was delivered.
func (r *Runner) Attach(ctx context.Context, ref job.Ref, opening func(job.Job)) (*journal.Entry, error) {
	t, err := r.takeForPerson(ctx, ref)
	if errors.Is(err, state.ErrLocked) {
		return nil, fmt.Errorf("%s is in use on this machine; watch it with `hb follow %d`, or end that with `hb stop %[2]d`", ref, ref.Number)
	}
	if err != nil {
		return nil, err
	}
	defer t.close()
	s := &session{task: t}
	watched, stop := s.watch(ctx)
	visitErr := s.visit(watched, opening)
	if watched.Err() != nil {
		t.Run.Stop, visitErr = stopOf(watched), nil
	}
	if t.Run.Ended = t.GitHub.Now(); t.Run.Launched {
		err = s.check(watched)
	}
	stop()
	if err == nil {
		err = t.save()
	}
	if err == nil {
		err = t.deliver(ctx)
	}
	if err != nil && t.logged == nil {
		err = fmt.Errorf("%w\nYour changes are safe on this machine, and the next beat pushes them", err)
	}
	return t.logged, errors.Join(visitErr, err)
}

// finish delivers the job that a dead process left on an issue, if there is one.
func (r *Runner) finish(ctx context.Context, ref job.Ref) error {
	unlock, err := state.TryLock(r.State.IssueLock(ref))
	if err != nil {
		return err
	}
	t, err := (&beat{Runner: r}).resume(ctx, ref, unlock)
	if t == nil {
		unlock()
		return err
	}
	defer t.close()
	if err := t.work(ctx); err != nil {
		return err
	}
	return t.deliver(ctx)
}

// takeForPerson takes the issue's lock and its lease, and counts nothing.
func (r *Runner) takeForPerson(ctx context.Context, ref job.Ref) (_ *task, err error) {
	if err := r.finish(ctx, ref); err != nil {
		return nil, err
	}
	unlock, err := r.lockIdle(ref)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			unlock()
		}
	}()
	m := r.recall(ref)
	if m.Run == "" {
		return nil, fmt.Errorf("this machine has no workspace for %s; attach where its session ran, or check out its branch", ref)
	}
	if err := harness.Attachable(m.Harness, m.Native, m.Access); err != nil {
		return nil, fmt.Errorf("cannot attach to %s: %w; check out %s instead", ref, err, m.Branch)
	}
	if r.Sandbox.Enabled {
		if _, err := sandbox.Check(ctx, sandbox.NetworkFor(r.Sandbox.Hosts)); err != nil {
			return nil, err
		}
	}
	s, err := r.openSearch(ctx, r.loadNotes(), nil, false)
	if err != nil {
		return nil, err
	}
	stored, err := s.record(ctx, ref)
	if err != nil {
		return nil, err
	}
	is, err := r.GitHub.Issue(ctx, s.reading(job.Item{Ref: ref}, stored.Record))
	if err != nil {
		return nil, err
	}
	elsewhere := fmt.Errorf("%s is in use on another machine; wait for that, or run `hb stop %d` there", ref, ref.Number)
	switch rec := stored.Record; {
	case rec.Held(r.GitHub.Now()):
		return nil, elsewhere
	case rec.Lease != nil || rec.Pending != nil:
		return nil, fmt.Errorf("%s has a job that is not fully reported; run `hb beat --issue %d` first", ref, ref.Number)
	case rec.Branch(ref.Number) != m.Branch || rec.Proposed && is.Pull != nil && !is.Pull.Open:
		return nil, fmt.Errorf("the pull request of %s has ended, and its branch with it; reply on the issue to start new work", ref)
	}

	now := r.GitHub.Now()
	j := job.Job{
		Ref: ref, Title: is.Title, Source: job.FromPerson, Chore: job.Attach, Branch: m.Branch, Base: is.Home.DefaultBranch, Column: is.Status,
		Persona: m.Persona, Harness: m.Harness, Access: m.Access,
	}
	t := r.newTask(ctx, outbox.Entry{Run: job.Run{ID: newRunID(now), Job: j, Started: now}, Board: s.board}, stored, unlock)
	t.before, t.issue = stored.Record, is
	if err = t.save(); err == nil {
		err = t.lease.Write(ctx, stored.Record)
	}
	if errors.Is(err, lease.ErrLost) {
		err = errors.Join(elsewhere, r.outbox().Remove(ref))
	}
	return t, err
}

// visit brings the workspace up to date, and hands it to the person until they leave.
func (s *session) visit(ctx context.Context, opening func(job.Job)) error {
	j := s.Run.Job
	if err := s.site.Mirror.Fetch(ctx, workspace.Refs(j)...); err != nil {
		return err
	}
	start, err := s.space.Prepare(ctx, s.Run)
	if err != nil {
		return err
	}
	cell, err := s.space.Enter(ctx, j)
	if err != nil {
		return err
	}
	defer cell.Close() //nolint:errcheck // a temporary folder that is left goes with the next session
	req := s.placed(s.request(s.promptFacts(j, s.issue, s.before), 0), cell)
	req.Resume = s.space.Recall().Native
	s.Run.Work.Start, s.Run.Launched = start.Commit, true
	if err := s.save(); err != nil {
		return err
	}
	s.transcript.Say("A person attached; what they do is not recorded here")
	opening(j)
	exit, err := harness.Attach(ctx, req)
	// A shell's status is only that of its last command.
	if info, _ := harness.Describe(j.Harness); err == nil && exit != 0 && info.Program != "" {
		err = fmt.Errorf("%s exited with status %d; see what it printed above", info.Program, exit)
	}
	return err
}
