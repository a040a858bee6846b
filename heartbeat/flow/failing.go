package flow

import (
	"fmt"
	"slices"
	"time"

	"hb/internal/job"
	"hb/internal/shell"
	"hb/templates"
)

// This file holds the work that waits because verify fails on its base.

// BaseRetry is how often a failing base that does not move is tried again.
const BaseRetry = time.Hour

// BaseState is what this machine knows of a branch of the issue's repository. It is zero if verify has never failed there.
func (f Facts) BaseState(branch string) job.BaseState {
	if i := slices.IndexFunc(f.Bases, func(b job.BaseState) bool { return b.Is(f.Issue.Repo, branch) }); i >= 0 {
		return f.Bases[i]
	}
	return job.BaseState{}
}

// nextTry is when waiting work is verified again. It is zero while this machine knows that the base still fails.
func nextTry(f Facts) time.Time {
	base, _ := BaseOf(f)
	switch state := f.BaseState(base); {
	case state.Failing:
		return time.Time{}
	case f.Forced, !state.Tried.Before(f.Record.Touched):
		return f.Now
	}
	return f.Record.Until
}

func isReverifyDue(f Facts) bool {
	if f.Record.Phase != job.PhaseWaiting || f.Record.Held == nil {
		return false
	}
	_, stopped := lastStop(f)
	due := nextTry(f)
	return !due.IsZero() && !f.Now.Before(due) && !stopped && wakesInColumn(f) && len(wakers(f)) == 0
}

// awaitBase keeps the result, so that the work can be proposed later without a session. People are told once.
func awaitBase(s *step) {
	f, j, result, failure := s.facts, s.run.Job, s.run.Result(), s.run.BaseFails
	s.rec.Until, s.rec.Base = f.Now.Add(BaseRetry), j.Base
	s.rec.Held = &job.Result{
		Outcome: job.Done, Title: s.title(result.Title),
		Summary: f.Secrets.Outgoing(result.Summary, 12_000), Description: f.Secrets.Outgoing(result.Description, 30_000),
	}
	s.notice.Message = fmt.Sprintf("`verify` fails on %s itself, at %.7s. New work on it waits.", j.Base, failure.Commit)
	if failure.Known || !j.NeedsSession() {
		s.notice = job.Notice{}
	}
	s.mention = s.notice.Kind != ""
	s.note = f.Secrets.Outgoing(fmt.Sprintf("**The base fails.** `verify` fails on %s at %.7s too, without this work:\n\n%s", code(j.Base), failure.Commit, templates.Fence(failure.Output)), 8000)
	s.ask = "The work is pushed, and hb proposes it once the base passes again. If this issue is meant to mend the base, reply, and the agent tries again. Otherwise, to have hb mend it, run:\n\n" + templates.Fence(fixCommand(f, j))
}

// fixCommand files an issue that a failing base does not hold back.
func fixCommand(f Facts, j job.Job) string {
	title := "Make verify pass on " + j.Base
	create := fmt.Sprintf("gh issue create --repo %s --title %s --body ", j.Ref.Repo, shell.Quote(title))
	if base, _ := f.Config.Find(j.Ref.Repo.String()); !f.Config.Summons.Enabled || !j.OnDefault && j.Base != base.Base {
		return create + shell.Quote("/hb base "+j.Base) + "\n# add it to the queue, then:\nhb beat --issue NUMBER"
	}
	return create + shell.Quote(f.Config.Summons.Trigger+" "+j.Persona+" "+title+".")
}

func verifyLater(s *step) { s.rec.Until = s.facts.Now.Add(BaseRetry / 4) }
