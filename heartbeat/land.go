package heartbeat

import (
	"context"
	"errors"
	"io"
	"sync"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/heartbeat/machine"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// doChore does what a job without a workspace has to do before it is reported. Most have nothing.
func (t *task) doChore(parent context.Context) error {
	do := map[job.Chore]func(context.Context) error{job.Agree: t.prepareLanding, job.Trial: t.tryParts, job.Land: t.land}[t.run.Job.Chore]
	if do == nil {
		return nil
	}
	if t.recovered {
		if err := t.refresh(parent); err != nil {
			return err
		}
	}
	ctx, stop := t.watch(parent)
	defer stop()
	err := do(ctx)
	switch {
	case ctx.Err() != nil:
		return t.save()
	case t.run.Job.Chore == job.Land && t.isIssuesFault(ctx, err):
		t.run.Merge = job.MergeAttempt{Status: job.MergeRefused, Detail: t.site.Secrets.String(err.Error())}
	case t.run.Job.Chore == job.Trial && t.isIssuesFault(ctx, err):
		t.run.Tried, t.run.Misfit = flow.TrialLayers(t.flowFacts()), &job.Misfit{Why: "hb could not verify the parts together: " + err.Error()}
	case err != nil:
		return err
	}
	return t.save()
}

func (t *task) prepareLanding(ctx context.Context) error {
	pull := t.issue.Pull
	if pull == nil || !pull.Open || t.lease.Record().Phase == job.PhaseLanding {
		return nil
	}
	tip, err := t.site.FetchTip(ctx, pull.Branch)
	if tip == "" || err != nil {
		return err
	}
	return t.expectChecks(ctx, tip)
}

func (t *task) tryParts(ctx context.Context) error {
	layers := flow.TrialLayers(t.flowFacts())
	if layers == nil {
		return nil
	}
	if err := t.fetch(ctx); err != nil {
		return err
	}
	out := t.transcript.Output()
	defer out.Close()
	tried, err := t.site.TryTogether(ctx, t.run.Job, layers, out)
	if err == nil || errors.As(err, &t.run.Misfit) {
		t.run.Tried = tried
		return nil
	}
	return err
}

// landingLease reads the lease on merging into a job's base. It is held if another run has it.
func landingLease(ctx context.Context, m *machine.Machine, j job.Job, run string) (_ *lease.Lease, held bool, err error) {
	store, number := m.Records(job.BoardJob, j.Ref.Repo).Landing(j.Base)
	if err := store.Fetch(ctx); err != nil {
		return nil, false, err
	}
	stored, err := store.Get(ctx, number)
	return store.Open(number, run, stored), stored.Leased(m.GitHub.Now()) && stored.Lease.Run != run, err
}

// land holds the base's lease from verify until the outcome is known, so that nothing else of hb's is merged in between.
func (t *task) land(parent context.Context) error {
	landing, held, err := landingLease(parent, t.machine, t.run.Job, t.run.ID)
	if err == nil && !held {
		err = landing.Write(parent, job.Record{})
	}
	if held || errors.Is(err, lease.ErrLost) {
		return nil
	}
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(parent)
	var kept sync.WaitGroup
	kept.Go(func() { landing.Keep(ctx, func(rec job.Record) job.Record { return rec }, stop) })
	err = t.verifyAndMerge(ctx, landing)
	lost := ctx.Err() != nil
	stop()
	kept.Wait()
	if t.run.Merge.Status != job.MergePending { // otherwise it runs out by itself
		diagnostic.Carry(parent, landing.Release(context.WithoutCancel(parent), job.Record{}), "the lease on the base runs out by itself")
	}
	if lost || errors.Is(err, lease.ErrLost) {
		return nil //nolint:nilerr // another runner has the base now, and the next look tries again
	}
	return err
}

func (t *task) verifyAndMerge(ctx context.Context, landing *lease.Lease) error {
	t.run.Merge = job.MergeAttempt{}
	if !flow.MayMerge(t.flowFacts()) {
		return nil
	}
	head := t.issue.Pull.Head
	verdict, err := t.verifyMerge(ctx, head)
	if verdict.Status != "" || err != nil {
		t.run.Merge = verdict
		return err
	}
	rules, err := t.github.Rules(ctx, t.issue.Repo, t.run.Job.Base)
	if err != nil {
		return err
	}
	// Verify can take long, so everything is read again at the last moment. GitHub itself then checks the head.
	if err := t.readForMerge(ctx); err != nil {
		return err
	}
	facts := t.flowFacts()
	if why := flow.ConsentEnd(facts); why != "" {
		t.run.Merge = job.MergeAttempt{Status: job.MergeWithdrawn, Detail: why}
		return nil
	}
	if !flow.MayMerge(facts) || t.issue.Pull.Head != head {
		return nil
	}
	method := flow.MergeMethod(facts, rules.Forbidden)
	if method == "" {
		return errors.New("the repository does not allow the method in `merge.method`, or none that suits this branch")
	}
	t.run.Merge = job.MergeAttempt{Status: job.MergePending, VerifiedOn: verdict.VerifiedOn}
	if err := errors.Join(t.lease.Confirm(ctx), landing.Confirm(ctx), t.save()); err != nil {
		t.run.Merge = job.MergeAttempt{}
		return err
	}
	for range retry.Attempts(ctx) {
		var attempt job.MergeAttempt
		attempt, err = t.github.Merge(context.WithoutCancel(ctx), t.issue.Repo, *t.issue.Pull, method)
		if err == nil {
			t.run.Merge.Status, t.run.Merge.Detail = attempt.Status, attempt.Detail
		}
		if !github.Is(err, github.Unanswered) {
			break
		}
	}
	return err
}

// readForMerge also reads the parent's comments and card, which can end the consent.
func (t *task) readForMerge(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil {
		return err
	}
	consent := t.lease.Record().Consent
	if !t.issue.HasParentHere() {
		return nil
	}
	parent, err := t.github.Issue(ctx, github.Reading{Ref: t.issue.Parent.Ref, Project: t.entry.Board.ID, Since: consent.At})
	t.issue.ParentPosts, t.issue.Parent.Status = append([]job.Post{}, parent.Posts...), parent.Status
	return err
}

// verifyMerge runs verify on the merge with the newest base. Its Status is empty if the merge may go ahead.
// If others move the base meanwhile it tries once more, and after that a clean merge is enough.
func (t *task) verifyMerge(ctx context.Context, head string) (job.MergeAttempt, error) {
	const mostVerifies = 2
	j, verifiedOn := t.run.Job, ""
	out := t.transcript.Output()
	defer out.Close()
	for round := 1; ; round++ {
		if err := t.fetch(ctx); err != nil {
			return job.MergeAttempt{}, err
		}
		merged, base, err := t.site.MergeWithBase(ctx, j, head)
		if err != nil || base == verifiedOn {
			return job.MergeAttempt{}, err
		}
		reverted, err := t.site.Reverted(ctx, base, t.lease.Record().Proposal.Beneath)
		switch {
		case err != nil:
			return job.MergeAttempt{}, err
		case reverted != 0:
			return job.MergeAttempt{Status: job.MergeUnfounded, Reverted: reverted}, nil
		case merged == "":
			return job.MergeAttempt{Status: job.MergeConflicts}, nil
		case t.site.Repo.Verify == "":
			return job.MergeAttempt{}, nil
		case round > mostVerifies:
			return job.MergeAttempt{VerifiedOn: verifiedOn}, nil
		}
		failure, err := t.site.VerifyCommit(ctx, j.Ref.Number, j.Base, merged, out)
		if err != nil {
			return job.MergeAttempt{}, err
		}
		if failure != nil {
			return t.blameMerge(ctx, base, failure.Output, out)
		}
		verifiedOn = base
	}
}

func (t *task) blameMerge(ctx context.Context, base, output string, out io.Writer) (job.MergeAttempt, error) {
	state, err := tryBase(ctx, t.machine, t.run.Job.Ref, t.run.Job.Base, base, out)
	switch {
	case err != nil:
		return job.MergeAttempt{}, err
	case state.Failing:
		return job.MergeAttempt{Status: job.MergeBaseFails}, t.machine.NoteBase(ctx, state)
	}
	return job.MergeAttempt{Status: job.MergeFails, Detail: output}, nil
}
