package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/job"
	"hb/heartbeat/pause"
	"hb/heartbeat/prompt"
	"hb/heartbeat/report"
	"hb/heartbeat/workspace"
)

// work runs the job's session, or salvages it, and leaves the result on disk
// and the commits in the mirror.
func (t *task) work(parent context.Context) error {
	run := &t.Run
	decided := t.Outcome != "" || !t.lost && t.lease.Record().Pending != nil
	if run.Job.Chore != "" && run.Job.Chore != job.Attach || decided || t.recovered && !run.Launched {
		return nil
	}
	s := &session{task: t}
	ctx, stop := s.watch(parent)
	defer stop()

	var err error
	if t.recovered {
		err = s.salvage()
	} else if err = s.prepare(ctx); err == nil {
		err = s.attempt(ctx, "")
	}
	if !run.Launched {
		return t.neverBegan(ctx, err)
	}
	if err == nil {
		err = s.check(ctx)
	}
	if err == nil && run.Verify != nil && !run.Verify.Passed && s.mayGoOn() {
		if err = s.attempt(ctx, prompt.Fix(*run.Verify)); err == nil {
			err = s.check(ctx)
		}
	}
	if err != nil {
		return err
	}
	if !t.recovered {
		run.Ended, run.RefusedHosts = t.GitHub.Now(), t.space.RefusedHosts()
	}
	return errors.Join(t.heedEnding(context.WithoutCancel(ctx)), t.save())
}

// prepare readies the workspace and the prompt, and shows on the board that work has begun.
func (s *session) prepare(ctx context.Context) (err error) {
	j := s.Run.Job
	s.transcript.Say("Preparing the workspace")
	var start job.Start
	var group errgroup.Group
	group.Go(func() error { return s.sender(s.issue).Send(ctx, report.Opening(j, s.Config)...) })
	group.Go(func() error { return s.readLogs(ctx, s.issue) })
	var similar []job.Similar
	group.Go(func() (err error) {
		if j.Held() {
			similar, err = s.GitHub.Similar(ctx, j.Ref, j.Title)
		}
		return err
	})
	group.Go(func() (err error) {
		start, err = s.space.Prepare(ctx, s.Run)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	s.begun.Store(true)
	s.Run.Work.Start = start.Commit
	s.facts = s.promptFacts(j, s.issue, s.before)
	s.Run.Similar, s.facts.Similar = similar, similar
	if s.facts.Start = start; j.Pull != 0 {
		if s.facts.Diff, err = s.space.Diff(ctx, j, start.Commit); err != nil {
			return err
		}
	}

	setup, err := s.command(ctx, s.site.Repo.Setup, s.space.Setup)
	switch {
	case setup == nil || setup.Passed:
	case start.Ahead > 0 || len(start.Conflicts) > 0: // an earlier session may have broken it
		s.facts.Setup = setup
	default:
		return setupError{*setup}
	}
	return err
}

// readLogs puts the logs of the pull request's failed checks within the agent's reach.
func (r *Runner) readLogs(ctx context.Context, is job.Issue) (err error) {
	const most = 5
	for i := 0; is.Pull != nil && i < min(len(is.Pull.Failures), most) && err == nil; i++ {
		check := &is.Pull.Failures[i]
		check.Log, err = r.GitHub.CheckLog(ctx, is.Repo, *check)
	}
	return err
}

// check takes in the session's commits, and verifies those that the agent calls done.
func (s *session) check(ctx context.Context) (err error) {
	run := &s.Run
	if run.Work, err = s.space.Collect(context.WithoutCancel(ctx), *run); err != nil {
		return err
	}
	result := run.Result()
	if result != nil && len(result.Points) > 0 {
		run.Work.Findings, err = s.space.Locate(context.WithoutCancel(ctx), *run, result.Points)
		return err
	}
	if s.lost || run.Verify != nil || result == nil || result.Outcome != job.Done || run.Work.Changed == 0 || run.Work.Refused != "" {
		return nil
	}
	if run.Verify, err = s.command(ctx, s.site.Repo.Verify, s.space.Verify); err != nil && ctx.Err() != nil {
		run.Verify, run.Stop, err = nil, stopOf(ctx), nil
	}
	return err
}

type setupError struct{ job.Verify }

func (e setupError) Error() string {
	lines := strings.Split(strings.TrimSpace(e.Output), "\n")
	return fmt.Sprintf("`setup` (%s) failed: %s", e.Command, lines[len(lines)-1])
}

// neverBegan sorts the reasons for which no agent was started. Only one that lies in the issue counts against it.
func (t *task) neverBegan(ctx context.Context, err error) error {
	t.Run.Ended = t.GitHub.Now()
	switch {
	case ctx.Err() != nil:
		if t.Run.Stop = stopOf(ctx); t.Run.Stop == job.Asked {
			t.Run.Attempt = &job.Attempt{Ending: job.Interrupted}
		}
	case errors.As(err, new(setupError)):
		why := fmt.Sprintf("%v; its output is in %s", err, t.State.Transcript(t.Run.ID))
		return t.pause(ctx, pause.Pause{Scope: pause.Repo(t.Run.Job.Ref.Repo), Why: why}, 15*time.Minute)
	case errors.Is(err, workspace.ErrLFS):
		return t.pause(ctx, pause.Pause{Scope: pause.Repo(t.Run.Job.Ref.Repo), Why: err.Error()}, 15*time.Minute)
	case general(err):
		return err
	default:
		t.Run.Attempt = &job.Attempt{Ending: job.Crashed, Detail: "it could not be started: " + err.Error()}
	}
	return nil
}

// heedEnding pauses a harness whose model is unavailable, so that the next issue does not meet the same.
func (t *task) heedEnding(ctx context.Context) error {
	j, a := t.Run.Job, t.Run.Attempt
	if a == nil { // a person was attached
		return nil
	}
	p := pause.Pause{Scope: pause.Harness(j.Harness), Why: t.site.Secrets.String(a.Detail), Until: a.RetryAt}
	switch a.Ending {
	case job.ModelBusy:
		err := t.pause(ctx, p, 5*time.Minute)
		t.outage = fmt.Errorf("%w: %w", ErrModelBusy, t.outage)
		return err
	case job.BadLogin, job.NoCredit:
		return t.pause(ctx, p, time.Hour)
	}
	return t.Pauses().Forgive(ctx, p.Scope, pause.Repo(j.Ref.Repo))
}

func (t *task) pause(ctx context.Context, p pause.Pause, backoff time.Duration) error {
	// A refused host looks like an outage, or like a broken `setup`.
	if hosts := t.space.RefusedHosts(); len(hosts) > 0 {
		p.Why += ". " + t.site.Secrets.String(t.Sandbox.Refusal(hosts))
	}
	p, err := t.Pauses().Set(ctx, p, backoff)
	t.outage = errors.New(p.String())
	t.announcePause(ctx, p)
	return err
}
