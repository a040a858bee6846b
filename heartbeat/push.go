package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/retry"
)

func (t *task) branchUpdate() []git.Update {
	if work := t.run.Work; work.Target != "" {
		return []git.Update{{Ref: "refs/heads/" + work.Target, To: work.Head}}
	}
	return nil
}

// push moves the branch and writes the effects into the record, both or
// neither. Work that is refused is merged with what others have pushed, or
// else goes to a side branch, or else stays on this machine.
func (t *task) push(ctx context.Context) error {
	const mostMerges = 3
	work, side := &t.run.Work, workspace.SideBranch(*t.run)
	for merges := 0; ; merges++ {
		err := t.pushOnce(ctx)
		var rejection *git.Rejection
		if !errors.As(err, &rejection) || work.Target == "" {
			return err
		}
		refused := *work
		if refused.Target != side && merges < mostMerges {
			if err := t.reassess(ctx); err != nil {
				return err
			}
		}
		switch {
		case work.Head != refused.Head || work.Target != refused.Target:
		case work.Target != side:
			work.Target, work.Refused = side, refusal(rejection, "on the branch "+side)
		default:
			work.Target, work.Refused = "", refusal(rejection, keptHere)
		}
		if err := t.save(); err != nil {
			return err
		}
	}
}

func (t *task) pushOnce(ctx context.Context) error {
	if err := t.space.Upload(ctx, *t.run); err != nil {
		return err
	}
	rec, err := t.finished()
	if err != nil {
		return err
	}
	return t.lease.Write(ctx, rec, t.branchUpdate()...)
}

const keptHere = "kept on the machine that ran the session"

func refusal(r *git.Rejection, where string) string {
	return "The push was refused: " + r.Reason + ". The work is " + where + "."
}

func (t *task) reassess(ctx context.Context) error {
	if err := t.site.Mirror.Fetch(ctx, workspace.Refs(t.run.Job)...); err != nil {
		return err
	}
	work, err := t.space.Assess(ctx, *t.run)
	if err == nil {
		t.run.Work = work
	}
	return err
}

func (t *task) pushed(ctx context.Context) error {
	if t.run.Work.Target == "" {
		return nil
	}
	return t.space.Pushed(ctx, *t.run)
}

// supersede ends a job whose issue another runner has taken. That one makes
// any effects that are in the record. Otherwise only the commits are saved, on a side branch.
func (t *task) supersede(ctx context.Context) (err error) {
	if t.entry.Outcome != "" {
		return t.pushed(ctx)
	}
	t.entry.Outcome = job.Superseded
	if t.run.Work.Target == "" {
		return nil
	}
	if err := t.reassess(ctx); err != nil || t.run.Work.Target == "" {
		return err
	}
	t.run.Work.Target = workspace.SideBranch(*t.run)
	for range retry.Attempts(ctx) {
		err = t.space.Upload(ctx, *t.run)
		if err == nil {
			err = t.site.Mirror.Push(ctx, t.branchUpdate()...)
		}
		if !errors.Is(err, git.ErrUnreachable) {
			break
		}
	}
	if rejection, is := errors.AsType[*git.Rejection](err); is {
		t.run.Work.Target, t.run.Work.Refused = "", refusal(rejection, keptHere)
		return nil
	}
	if err != nil {
		return err
	}
	return t.pushed(ctx)
}
