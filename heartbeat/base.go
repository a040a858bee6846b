package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"hb/heartbeat/flow"
	"hb/heartbeat/machine"
	"hb/heartbeat/prompt"
	"hb/internal/job"
	"hb/internal/state"
)

// This file keeps a base that fails verify from costing more than one session.

func (t *task) failsVerify() bool { return t.run.Verify != nil && !t.run.Verify.Passed }

// answerFailure pays for a fix round only if verify passes without the work. On a base that
// is known to fail, the session was let through because it may mend that, so it gets its round.
func (t *task) answerFailure(ctx context.Context) error {
	if t.run.BaseFails != nil { // a dead beat got this far
		return nil
	}
	known := t.flowFacts().BaseState(t.run.Job.Base).Failing
	if !known {
		if err := t.blameBase(ctx, false); err != nil || t.run.BaseFails != nil {
			return err
		}
	}
	if t.mayGoOn() {
		if err := t.mend(ctx, prompt.Fix(*t.run.Verify)); err != nil {
			return err
		}
	}
	if known && t.failsVerify() {
		return t.blameBase(ctx, true)
	}
	return nil
}

// blameBase sets BaseFails if verify fails on the commit of the base that the work is built on.
func (t *task) blameBase(ctx context.Context, known bool) error {
	j := t.run.Job
	if !j.Kind.MovesCard() || t.run.Stop != "" {
		return nil
	}
	commit, err := t.site.Fork(ctx, j, t.run.Work.Head)
	if err != nil {
		return err
	}
	base := t.flowFacts().BaseState(j.Base)
	if !base.Failing || base.Commit != commit {
		t.transcript.Say("Running verify on " + j.Base)
		out := t.transcript.Output()
		defer out.Close()
		base, err = tryBase(ctx, t.machine, j.Ref, j.Base, commit, out)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		t.run.Stop = stopOf(ctx)
		return nil
	case err != nil || !base.Failing:
		return err
	}
	t.run.BaseFails = &job.BaseFailure{Commit: commit, Output: base.Output, Known: known}
	// The run is saved first, or a beat that took it up would take people as told.
	return errors.Join(t.save(), t.machine.NoteBase(ctx, base))
}

func tryBase(ctx context.Context, m *machine.Machine, lock job.Ref, branch, commit string, out io.Writer) (job.BaseState, error) {
	failure, err := m.Site(ctx, lock.Repo).VerifyCommit(ctx, lock.Number, branch, commit, out)
	base := job.BaseState{Repo: lock.Repo, Branch: branch, Commit: commit, Failing: failure != nil, Tried: m.GitHub.Now()}
	if failure != nil {
		base.Output = failure.Output
	}
	return base, err
}

// retryBases runs verify on each failing base that has moved, or has not been tried for an hour. It reports whether one passes now.
func (b *beat) retryBases(ctx context.Context) (mended bool, err error) {
	failing := slices.DeleteFunc(b.machine.Bases(ctx), func(base job.BaseState) bool { return !base.Failing || !b.machine.Owns(base.Repo) })
	for _, base := range failing {
		lock := job.Ref{Repo: base.Repo}
		if b.passed[lock] {
			continue
		}
		b.passed[lock] = true
		passes, err := retryBase(ctx, b.machine, base)
		if err := b.blame(ctx, lock, err); err != nil {
			return false, err
		}
		mended = mended || passes
	}
	return mended, nil
}

func retryBase(ctx context.Context, m *machine.Machine, base job.BaseState) (passes bool, err error) {
	lock := job.Ref{Repo: base.Repo}
	unlock, err := m.LockIdle(lock)
	if errors.Is(err, state.ErrLocked) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer unlock()
	tip, err := m.Site(ctx, base.Repo).FetchTip(ctx, base.Branch)
	switch {
	case err != nil, tip == base.Commit && m.GitHub.Now().Sub(base.Tried) < flow.BaseRetry:
		return false, err
	case tip == "":
		base.Failing, base.Tried = false, m.GitHub.Now()
	default:
		base, err = tryBase(ctx, m, lock, base.Branch, tip, io.Discard)
	}
	if err != nil {
		return false, err
	}
	return !base.Failing, m.NoteBase(ctx, base)
}

// update merges the base and the parts below into the branch. A result that was held for a failing base stands in for a session's.
func (t *task) update(ctx context.Context) error {
	run := t.run
	if err := t.fetch(ctx); err != nil {
		return err
	}
	start, err := t.space.Prepare(ctx, *run)
	run.Conflicts, run.Restacked = len(start.Conflicts) > 0, start.Restacked
	reverted := run.Job.Chore == job.Update && start.Restacked != nil && start.Restacked.Reverted != 0
	if err != nil || run.Conflicts || reverted {
		return err
	}
	run.Work.Start = start.Commit
	if _, err := t.command(ctx, t.site.Repo.Setup, t.space.Setup); err != nil { // if it fails, so does verify
		return err
	}
	run.Launched, run.Attempt = true, &job.Attempt{Ending: job.Finished, Result: cmp.Or(t.lease.Record().Held, &job.Result{Outcome: job.Done})}
	return t.save()
}
