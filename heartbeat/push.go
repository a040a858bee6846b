package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/job"
	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/retry"
)

func (t *task) branchUpdate() []git.Update {
	if work := t.Run.Work; work.Target != "" {
		return []git.Update{{Ref: "refs/heads/" + work.Target, To: work.Head}}
	}
	return nil
}

// push moves the branch and writes the effects into the record, both or
// neither. Work that is refused is merged with what others have pushed, or
// else goes to a side branch, or else stays on this machine.
func (t *task) push(ctx context.Context) error {
	const mostMerges = 3
	work, side := &t.Run.Work, workspace.SideBranch(t.Run)
	for merges := 0; ; merges++ {
		err := t.space.Upload(ctx, t.Run)
		if err == nil {
			err = t.lease.Write(ctx, t.effects(), t.branchUpdate()...)
		}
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

const keptHere = "kept on the machine that ran the session"

func refusal(r *git.Rejection, where string) string {
	return "The push was refused: " + r.Reason + ". The work is " + where + "."
}

func (t *task) reassess(ctx context.Context) error {
	if err := t.site.Mirror.Fetch(ctx, workspace.Refs(t.Run.Job)...); err != nil {
		return err
	}
	work, err := t.space.Assess(ctx, t.Run)
	if err == nil {
		t.Run.Work = work
	}
	return err
}

func (t *task) pushed(ctx context.Context) error {
	if t.Run.Work.Target == "" {
		return nil
	}
	return t.space.Pushed(ctx, t.Run)
}

// supersede ends a job whose issue another runner has taken. That one makes
// any effects that are in the record. Otherwise only the commits are saved, on a side branch.
func (t *task) supersede(ctx context.Context) (err error) {
	if t.Outcome != "" {
		return t.pushed(ctx)
	}
	t.Outcome = job.Superseded
	if t.Run.Work.Target == "" {
		return nil
	}
	if err := t.reassess(ctx); err != nil || t.Run.Work.Target == "" {
		return err
	}
	t.Run.Work.Target = workspace.SideBranch(t.Run)
	for range retry.Attempts(ctx) {
		if err = t.space.Upload(ctx, t.Run); err == nil {
			err = t.site.Mirror.Push(ctx, t.branchUpdate()...)
		}
		if !errors.Is(err, git.ErrUnreachable) {
			break
		}
	}
	if rejection, is := errors.AsType[*git.Rejection](err); is {
		t.Run.Work.Target, t.Run.Work.Refused = "", refusal(rejection, keptHere)
		return nil
	}
	if err != nil {
		return err
	}
	return t.pushed(ctx)
}
