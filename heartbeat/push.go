package heartbeat

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/heartbeat/workspace"
	"hb/internal/diagnostic"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// mostLostPushes is how many beats may lose the same push while GitHub answers everything else.
const mostLostPushes = 5

// branchUpdate moves the issue's branch only from where hb last saw it, so that it never undoes what a person did since.
func (t *task) branchUpdate() []git.Update {
	work := t.run.Work
	update := git.Update{Ref: "refs/heads/" + work.Target, To: work.Head}
	switch work.Target {
	case "":
		return nil
	case t.run.Job.Branch:
		update.From = &work.Onto
	}
	return []git.Update{update}
}

// push moves the branch and writes the effects into the record, both or
// neither. Work that is refused is merged with what others have pushed, or
// else goes to a side branch, or else stays on this machine.
func (t *task) push(ctx context.Context) error {
	const mostMerges = 3
	work, side := &t.run.Work, workspace.SideBranch(*t.run)
	for merges := 0; ; merges++ {
		if t.owesVerify() && (t.run.Stop == "" || t.run.Stop == job.Died) {
			return errOvertaken
		}
		err := t.pushOnce(ctx)
		if err == nil || work.Target == "" || errors.Is(err, lease.ErrLost) {
			return err
		}
		refused := *work
		rejection, rejected := errors.AsType[*git.Rejection](err)
		if rejected && refused.Target != side && merges < mostMerges {
			if err := t.reassess(ctx); err != nil {
				return err
			}
		}
		switch {
		case !rejected && !t.givesUpPush(ctx, err):
			return err
		case !rejected:
			t.keepHere(err)
		case work.Head != refused.Head || work.Target != refused.Target || work.Onto != refused.Onto:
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

// givesUpPush reports whether a push has failed for a reason that lies in the work.
func (t *task) givesUpPush(ctx context.Context, err error) bool {
	if !errors.Is(err, git.ErrUnreachable) {
		return t.isIssuesFault(ctx, err)
	}
	if t.fetch(ctx) != nil {
		return false
	}
	t.entry.LostPushes++
	diagnostic.Carry(ctx, t.save(), "this failure is not counted")
	return t.entry.LostPushes >= mostLostPushes
}

// reportIfIssuesFault turns a failure that lies in the issue into a refusal to push, and returns any other.
func (t *task) reportIfIssuesFault(ctx context.Context, err error) error {
	if !t.isIssuesFault(ctx, err) {
		return err
	}
	t.keepHere(err)
	return nil
}

// keepHere gives up on pushing the work, so that the report can say why.
func (t *task) keepHere(cause error) {
	t.run.Work.Target, t.run.Work.GivenUp = "", true
	t.run.Work.Refused = fmt.Sprintf("The work was not pushed: %.1000s\n\nIt is %s.%s", t.site.Secrets.String(cause.Error()), keptHere, t.space.WhereSaved(t.run.Job))
}

func (t *task) pushOnce(ctx context.Context) error {
	if err := t.space.Upload(ctx, *t.run); err != nil {
		return err
	}
	rec, err := flow.Finish(t.flowFacts(), *t.run)
	if err != nil {
		return err
	}
	return t.lease.Write(ctx, rec, t.branchUpdate()...)
}

const keptHere = "kept on the machine that ran the session"

func refusal(r *git.Rejection, where string) string {
	return "The push was refused: " + r.Reason + ". The work is " + where + "."
}

func (t *task) fetch(ctx context.Context) error {
	return t.site.Mirror.Fetch(ctx, workspace.Refs(t.run.Job)...)
}

// reassess works out again what to push, after others may have changed the branch or its base.
func (t *task) reassess(ctx context.Context) error {
	if err := t.fetch(ctx); err != nil {
		return err
	}
	return t.assess(ctx)
}

func (t *task) assess(ctx context.Context) error {
	work, err := t.space.Assess(ctx, *t.run)
	if err == nil {
		t.setWork(work)
	}
	return err
}

// refresh reads the issue and fetches its branches, side by side, so that the report is about GitHub as it is now.
func (t *task) refresh(ctx context.Context) error {
	run := t.run
	writes := run.Launched && run.Job.Access == job.Write && t.lease.Record().Pending == nil && !run.Work.GivenUp
	var fetching errgroup.Group
	if writes {
		fetching.Go(func() error { return t.fetch(ctx) })
	}
	is, err := t.github.Issue(ctx, t.reading())
	if github.Is(err, github.NotFound) {
		err = nil
	}
	fetchErr := fetching.Wait()
	if err == nil && errors.Is(fetchErr, git.ErrDenied) { // an App's token may have run out, which the request has put right
		fetchErr = t.fetch(ctx)
	}
	if err := cmp.Or(err, fetchErr); err != nil {
		return err
	}
	if err := t.setIssue(ctx, is); err != nil || !writes {
		return err
	}
	if t.followBase() {
		err = t.reassess(ctx)
	} else if t.space.HasMoved(*run) {
		err = t.assess(ctx)
	}
	return t.reportIfIssuesFault(ctx, err)
}

// setIssue adds its relatives' records as they are now.
func (t *task) setIssue(ctx context.Context, is job.Issue) (err error) {
	t.issue = is
	if !is.HasRelatives() {
		return nil
	}
	records := t.machine.Records(job.BoardJob, is.Repo)
	if err := records.Fetch(ctx); err != nil {
		return err
	}
	t.issue, err = records.WithRelatives(ctx, is)
	return err
}

// followBase follows a pull request that a person has pointed at another base, a default
// branch that has been renamed, or a `/hb base` that came before anything was pushed.
func (t *task) followBase() (changed bool) {
	j, is := &t.run.Job, t.issue
	base, onDefault := flow.BaseOf(t.flowFacts())
	proposed := is.Pull != nil && is.Pull.Open
	unpushed := j.Pull == 0 && t.run.Work.Target == j.Branch && t.run.Work.Onto == ""
	follows := proposed || unpushed || onDefault && j.OnDefault
	if !follows || is.ID == "" || base == j.Base || !job.IsBranchName(base) {
		return false
	}
	j.Base, j.OnDefault = base, onDefault
	return true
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
