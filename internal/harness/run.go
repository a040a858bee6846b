package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sandbox"
)

const (
	wrapUpTime  = 2 * time.Minute
	wrapUpTurns = 3
)

// Run runs one session, and a wrap-up turn if that may still yield a result.
//
// The attempt's Ending says why the session stopped, and a Result counts with
// any of them: after a limit and a good wrap-up, both are set.
func Run(ctx context.Context, r Request) job.Attempt {
	return doubtDone(runTurns(ctx, r), r.Choices)
}

// doubtDone does not let a session pass for done if none of its tool calls ran. On an
// outsider's code the denials are hb's own, and the prompt has enough for an answer.
func doubtDone(a job.Attempt, choices job.Choices) job.Attempt {
	if a.Result == nil || a.Result.Outcome != job.Done || !a.Calls.AllDenied() || a.Calls.Untrusted {
		return a
	}
	const why = "every tool call was denied, so nothing was done"
	if !slices.Contains(choices.Outcomes, job.Blocked) {
		a.Result, a.Detail = nil, why
		return a
	}
	a.Result = &job.Result{
		Outcome:  job.Blocked,
		Summary:  "The agent reported that it was done, but " + why + ". It said:\n\n" + a.Result.Summary,
		Question: "Can you allow the tool calls that were denied?",
	}
	return a
}

func runTurns(ctx context.Context, r Request) job.Attempt {
	a, err := find(r.Harness)
	if err != nil {
		return adapter.Crashed(r, err)
	}
	info := a.Info()
	if r.Access == job.Untrusted && !info.Untrusted {
		return adapter.Crashed(r, fmt.Errorf("the %s harness cannot read an outsider's code without a shell and without loading its settings: use claude for this job", info.Name))
	}
	if r.Access == job.Untrusted {
		r.Tuning = job.Tuning{}
	}
	if !info.Resumes {
		r.Resume = job.Native{}
	}

	opening := adapter.Turn{Request: r}
	if r.Resume.ID != "" {
		opening.Prompt = cmp.Or(r.FollowUp, r.Prompt)
	}
	began := time.Now()
	first := adapter.RunTurn(ctx, a, opening, job.Usage{})
	// Whatever kept the old session from reaching the model, a new one costs nothing extra.
	if r.Resume.ID != "" && first.Ending == job.Crashed && first.Usage.Turns == 0 {
		r.Emit(job.Info, "Starting a new session, because the earlier one could not be resumed: "+first.Detail)
		r.Resume = job.Native{}
		first = adapter.RunTurn(ctx, a, adapter.Turn{Request: r}, job.Usage{})
	}
	// A new token can come just too late for a harness whose old one has been refused.
	if again, ok := afterNewLogin(r, first, time.Since(began)); ok {
		r.Emit(job.Info, "Carrying on, now that the login has been renewed")
		earlier := first
		first = adapter.RunTurn(ctx, a, again, earlier.Usage)
		first.Usage = earlier.Usage.Plus(first.Usage)
		first.Calls = earlier.Calls.Plus(first.Calls)
	}
	wrapUp, ok := wrapUpAfter(r, info, first)
	if !ok {
		return r.Pricing.Charge(first.Attempt, first.Unreported)
	}
	r.Emit(job.Info, "Asking for the result, because "+first.Detail)
	last := adapter.RunTurn(ctx, a, wrapUp, first.Usage)
	return r.Pricing.Charge(combine(first.Attempt, last.Attempt), first.Unreported || last.Unreported)
}

// afterNewLogin is the turn that carries on a session whose token was refused, and has since been replaced.
func afterNewLogin(r Request, first adapter.Verdict, ran time.Duration) (adapter.Turn, bool) {
	left, some := r.Limits.After(first.Usage)
	if left.Time > 0 {
		left.Time = max(left.Time-ran, time.Second)
	}
	// Codex answers a refusal by trying to renew, and takes the closed way to its provider for an outage.
	refused := first.Ending == job.BadLogin || first.Ending == job.ModelBusy
	if !refused || !first.LoginChanged || !some {
		return adapter.Turn{}, false
	}
	if first.Usage.Turns > 0 {
		r.Prompt, r.Resume = "The session was interrupted to renew its login. Carry on where you were.", first.Native
	}
	r.Limits = left
	return adapter.Turn{Request: r}, true
}

// wrapUpAfter is the turn that asks for the result which first did not give.
func wrapUpAfter(r Request, info Info, first adapter.Verdict) (adapter.Turn, bool) {
	left, some := r.Limits.After(first.Usage)
	left.Time, left.Turns = min(cmp.Or(r.Limits.Time, wrapUpTime), wrapUpTime), wrapUpTurns
	if first.Result != nil || !first.MayWrapUp || !some || info.Resumes && first.Native.ID == "" {
		return adapter.Turn{}, false
	}
	ask := "The session is over: " + first.Detail + "\n\n" +
		"Do no more work and run no commands. Give your result now, and be plain about what is unfinished."
	if !info.Resumes {
		ask = adapter.Paragraphs(r.Prompt, ask)
	}
	r.Prompt, r.Resume, r.Limits = ask, first.Native, left
	return adapter.Turn{Request: r, WrapUp: true}, true
}

// combine makes one attempt of a session and its wrap-up.
func combine(first, wrapUp job.Attempt) job.Attempt {
	sum := wrapUp
	sum.Usage = first.Usage.Plus(wrapUp.Usage)
	sum.Calls = first.Calls // hb itself denies those of a wrap-up
	// A limit stays the cause even if the model then went out of reach, so that it counts as a failure.
	if first.Ending == job.HitLimit && wrapUp.Ending != job.Interrupted {
		sum.Ending, sum.Detail, sum.RetryAt = first.Ending, first.Detail, time.Time{}
	} else if wrapUp.Ending == job.Crashed || wrapUp.Ending == job.HitLimit {
		sum.Detail = first.Detail + "; when asked again, " + wrapUp.Detail
	}
	return sum
}

// Salvage reads what a session left in r.Spool when hb died under it. It uses
// only Harness, Access, Choices, Model, Pricing, Resume and Spool.
func Salvage(r Request) job.Attempt {
	a, err := find(r.Harness)
	if err != nil {
		return adapter.Crashed(r, err)
	}
	var salvaged job.Attempt
	if output, err := sandbox.ReadSpool(r.Spool); err != nil {
		salvaged = adapter.Crashed(r, fmt.Errorf("hb died during the session, whose output is lost: %w", err))
	} else {
		salvaged = adapter.Replay(a, Request{Access: r.Access, Choices: r.Choices, Model: r.Model, Pricing: r.Pricing, Resume: r.Resume}, output)
	}
	salvaged.Usage = adapter.SalvageUsage(r.Spool, salvaged.Usage)
	return doubtDone(salvaged, r.Choices)
}

// Discard removes what a session has left for Salvage.
func Discard(spool string) error { return adapter.Discard(spool) }
