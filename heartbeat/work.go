package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/flow"
	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/job"
)

// work runs the job's session, or salvages it, and leaves the result on disk
// and the commits in the mirror.
func (t *task) work(parent context.Context) error {
	run := t.run
	decided := t.entry.Outcome != "" || !t.lost && t.lease.Record().Pending != nil
	if !decided && !t.lost && !run.Job.UsesWorkspace() {
		return t.doChore(parent)
	}
	if !run.Job.UsesWorkspace() || decided || t.recovered && !run.Launched {
		return nil
	}
	ctx, stop := t.watch(parent)
	defer stop()

	var err error
	switch {
	case t.recovered:
		err = t.salvage()
	case t.visitor != nil:
		t.visit(ctx)
	case run.Job.Updates():
		err = t.update(ctx)
	default:
		err = t.begin(ctx)
	}
	if !run.Launched {
		return t.neverBegan(ctx, err)
	}
	return t.conclude(ctx, err)
}

// conclude checks what the agent has left, unless its turn ended in err, and gives it the chance to mend that.
func (t *task) conclude(ctx context.Context, err error) error {
	run := t.run
	if err == nil {
		err = t.check(ctx)
	}
	if err == nil && run.Work.Clutter != "" && t.mayGoOn() {
		err = t.mend(ctx, prompt.Tidy(run.Work.Clutter))
	}
	if err == nil && t.failsVerify() {
		err = t.answerFailure(ctx)
	}
	if err := t.reportIfIssuesFault(ctx, err); err != nil {
		return err
	}
	if !t.recovered {
		run.Ended, run.RefusedHosts = t.github.Now(), t.space.RefusedHosts()
	}
	return errors.Join(t.heedEnding(context.WithoutCancel(ctx)), t.save())
}

func (t *task) begin(ctx context.Context) error {
	if err := t.prepare(ctx); err != nil {
		return err
	}
	return t.attempt(ctx, "")
}

// mend gives the agent one more turn, for what hb has found wrong with its work.
func (t *task) mend(ctx context.Context, ask string) error {
	if err := t.attempt(ctx, ask); err != nil {
		return err
	}
	return t.check(ctx)
}

// isIssuesFault reports whether err is to be reported on the issue. Trying again would only meet it again.
func (t *task) isIssuesFault(ctx context.Context, err error) bool {
	ctx = context.WithoutCancel(ctx)
	return err != nil && !machine.IsGeneral(err) && !errors.Is(err, git.ErrDenied) && !t.machine.MirrorCaused(ctx, t.run.Job.Ref.Repo, err)
}

// prepare readies the workspace and the prompt, and shows on the board that work has begun.
func (t *task) prepare(ctx context.Context) error {
	j := t.run.Job
	t.transcript.Say("Preparing the workspace")
	var group errgroup.Group
	group.Go(func() error { return t.sender().Send(ctx, flow.Opening(j, t.config)...) })
	group.Go(func() (err error) {
		facts := promptFacts(t.machine, j, t.issue, t.before)
		t.prompt, err = brief(ctx, t.machine, t.site, facts, func() (job.Start, error) { return t.space.Prepare(ctx, *t.run) })
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	t.begun.Store(true)
	if err := t.prepareReview(ctx); err != nil {
		return err
	}
	start := t.prompt.Start
	t.run.Work.Start, t.run.Similar, t.run.Restacked = start.Commit, t.prompt.Similar, start.Restacked

	setup, err := t.command(ctx, t.site.Repo.Setup, t.space.Setup)
	switch {
	case setup == nil || setup.Passed:
	case start.Ahead > 0 || len(start.Conflicts) > 0: // an earlier session may have broken it
		t.prompt.Setup = setup
	default:
		return setupError{*setup}
	}
	return err
}

// prepareReview finds out what hb must know after a review.
func (t *task) prepareReview(ctx context.Context) (err error) {
	j, commit := t.run.Job, t.prompt.Start.Commit
	if j.Reason != job.Reviewing {
		return nil
	}
	t.run.Files, err = t.site.OwnFiles(ctx, j, commit)
	if err != nil {
		return err
	}
	return t.expectChecks(ctx, commit)
}

// expectChecks finds out which checks hb must wait for.
func (t *task) expectChecks(ctx context.Context, commit string) error {
	expected, err := t.github.ExpectedChecks(ctx, t.issue.Repo, *t.issue.Pull)
	if err == nil {
		t.run.Expected, err = t.site.ReadWorkflows(ctx, commit, expected)
	}
	return err
}

type setupError struct{ setup job.Verify }

func (e setupError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.setup.Output), "\n")
	return fmt.Sprintf("`setup` (%s) failed: %s", e.setup.Command, lines[len(lines)-1])
}

// neverBegan sorts the reasons for which no agent was started. Only one that lies in the issue counts against it.
func (t *task) neverBegan(ctx context.Context, err error) error {
	t.run.Ended = t.github.Now()
	switch {
	case t.visitor != nil: // who is told at the terminal
	case ctx.Err() != nil:
		t.run.Stop = stopOf(ctx)
		if t.run.Stop == job.Asked {
			t.run.Attempt = &job.Attempt{Ending: job.Interrupted}
		}
	case errors.As(err, &t.run.Misfit):
	case errors.As(err, new(setupError)):
		why := fmt.Sprintf("%v; its output is in %s", err, t.machine.State.Transcript(t.run.ID))
		return t.pause(ctx, pause.Pause{Scope: pause.Repo(t.run.Job.Ref.Repo), Why: why}, 15*time.Minute)
	case errors.Is(err, workspace.ErrLFS), errors.Is(err, workspace.ErrUnusable):
		return t.pause(ctx, pause.Pause{Scope: pause.Repo(t.run.Job.Ref.Repo), Why: err.Error()}, 15*time.Minute)
	case err == nil: // a job without a session has found why it cannot go on
	case !t.isIssuesFault(ctx, err):
		return err
	default:
		t.run.Attempt = &job.Attempt{Ending: job.Crashed, Detail: "it could not be started: " + err.Error()}
	}
	return nil
}

// heedEnding pauses a harness whose model is unavailable, so that the next issue does not meet the same.
func (t *task) heedEnding(ctx context.Context) error {
	j, a := t.run.Job, t.run.Attempt
	if a == nil || !j.NeedsSession() { // no model was asked
		return nil
	}
	p := pause.Pause{Scope: pause.Harness(j.Harness), Why: t.site.Secrets.String(a.Detail), Until: a.RetryAt}
	switch a.Ending {
	case job.ModelBusy:
		err := t.pause(ctx, p, 5*time.Minute)
		t.outage = fmt.Errorf("%w: %w", machine.ErrModelBusy, t.outage)
		return err
	case job.BadLogin, job.NoCredit:
		return t.pause(ctx, p, time.Hour)
	}
	return t.machine.Pauses().Forgive(ctx, p.Scope, pause.Repo(j.Ref.Repo))
}

func (t *task) pause(ctx context.Context, p pause.Pause, backoff time.Duration) error {
	// A refused host looks like an outage, or like a broken `setup`.
	if hosts := t.space.RefusedHosts(); len(hosts) > 0 {
		p.Why += ". " + t.site.Secrets.String(t.config.Sandbox.Refusal(hosts))
	}
	p, err := t.machine.Pauses().Set(ctx, p, backoff)
	t.outage = errors.New(p.String())
	t.machine.AnnouncePause(ctx, p)
	return err
}
