package heartbeat

import (
	"context"
	"errors"

	"hb/internal/job"
)

// errOvertaken means that what would be pushed is no longer what was verified.
var errOvertaken = errors.New("the branch has changed since it was verified")

// mostRounds is how often one job verifies again because others have pushed.
const mostRounds = 3

// check takes in the session's commits, and verifies those that the agent calls done.
func (t *task) check(ctx context.Context) (err error) {
	run := t.run
	if err := t.collect(ctx); err != nil {
		return err
	}
	if result := run.Result(); result != nil && len(result.Points) > 0 {
		run.Work.Findings, err = t.space.Locate(context.WithoutCancel(ctx), *run, result.Points)
		return err
	}
	err = t.verify(ctx)
	if err != nil && ctx.Err() != nil {
		run.Verify, run.Stop, err = nil, stopOf(ctx), nil
	}
	return err
}

func (t *task) collect(ctx context.Context) error {
	work, err := t.space.Collect(context.WithoutCancel(ctx), *t.run)
	if err != nil {
		return err
	}
	t.setWork(work)
	if restacked := t.run.Restacked; restacked != nil {
		t.run.Restacked, err = t.site.CheckStack(context.WithoutCancel(ctx), t.run.Job, *restacked, work.Head)
	}
	return err
}

// setWork drops a verdict on other files than these.
func (t *task) setWork(work job.Work) {
	t.run.Work = work
	if t.run.Verify != nil && t.run.Verify.Tree != work.Tree {
		t.run.Verify = nil
	}
}

// owesVerify reports whether the work would be reported as done, although verify has not seen it as it is.
func (t *task) owesVerify() bool {
	run, result := t.run, t.run.Result()
	if t.lost || t.site.Repo.Verify == "" || run.Job.Access != job.Write || run.Verify != nil {
		return false
	}
	return result != nil && result.Outcome == job.Done && run.Work.Changed > 0 && run.Work.Refused == ""
}

// verify runs the command on the very files that are to be pushed. If it fixes some of them, it runs once more on the fixed ones.
func (t *task) verify(ctx context.Context) error {
	if t.owesVerify() && t.site.HasPassed(t.run.Work.Tree) {
		t.run.Verify = &job.Verify{Command: t.site.Repo.Verify, Passed: true, Tree: t.run.Work.Tree}
		return nil
	}
	if err := t.verifyOnce(ctx); err != nil || t.run.Verify == nil || !t.run.Verify.Passed {
		return err
	}
	fixed, err := t.space.KeepFixes(ctx)
	if err != nil {
		return err
	}
	if !fixed {
		return t.site.NotePassed(ctx, t.run.Verify.Tree)
	}
	t.run.VerifyFixed = true
	if err := t.collect(ctx); err != nil {
		return err
	}
	return t.verifyOnce(ctx)
}

func (t *task) verifyOnce(ctx context.Context) error {
	if !t.owesVerify() {
		return nil
	}
	if err := t.catchUp(ctx); err != nil || !t.owesVerify() {
		return err
	}
	verify, err := t.command(ctx, t.site.Repo.Verify, t.space.Verify)
	if verify != nil {
		verify.Tree = t.run.Work.Tree
	}
	t.run.Verify = verify
	return err
}

// catchUp brings what others have pushed into the workspace, and sets it up again.
func (t *task) catchUp(ctx context.Context) error {
	if same, err := t.space.HasTree(ctx, t.run.Work); same || err != nil {
		return err
	}
	again := *t.run
	again.Job.Reason = job.Continue // which merges nothing else
	if restacked := again.Restacked; restacked != nil {
		again.Job.Below = &job.Below{Old: &job.Stack{Commit: restacked.Commit}, Keep: true}
	}
	if _, err := t.space.Prepare(ctx, again); err != nil {
		return err
	}
	if _, err := t.command(ctx, t.site.Repo.Setup, t.space.Setup); err != nil { // if it fails, so does verify
		return err
	}
	return t.collect(ctx)
}

// verifyAgain is for a job that others' commits have overtaken between its verify and its push.
func (t *task) verifyAgain(parent context.Context, round int) error {
	if round > mostRounds {
		t.run.Stop = job.Overtaken
		return t.save()
	}
	ctx, stop := t.watch(parent)
	defer stop()
	if err := t.reportIfIssuesFault(ctx, t.check(ctx)); err != nil {
		return err
	}
	return t.save()
}
