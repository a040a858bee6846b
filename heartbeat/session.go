package heartbeat

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
	"hb/internal/harness"
	"hb/internal/job"
)

// mostResumes is how many later sessions carry on one native session. After
// that, a fresh start costs less than its history.
const mostResumes = 4

// attempt runs the agent: on the job, or with fix, once more on what is left of the same limits.
func (t *task) attempt(ctx context.Context, fix string) (err error) {
	run, used := t.run, t.run.Usage()
	left := t.budget - used.Dollars()
	if left <= 0 { // a harness would take that for no limit
		return errors.New("its budget is used up")
	}
	room, err := t.space.Enter(ctx, run.Job)
	if err != nil {
		return err
	}
	defer room.Close() //nolint:errcheck // a temporary folder that is left goes with the next session
	req := t.placed(request(t.machine, t.prompt, left), room)
	req.Spool = t.space.Spool()
	req.OnEvent = t.transcript.Add
	req.OnUsage = func(u job.Usage, _ job.Native) { t.spent.Store(new(used.Plus(u))) }
	if fix != "" {
		req.Resume, req.FollowUp, req.Prompt = run.Attempt.Native, fix, req.Prompt+"\n\n"+fix
		req.Limits.Time -= t.ran
		req.Limits.Tokens -= used.Tokens
	} else if memory := t.space.Recall(); t.resumes(memory) {
		news := t.prompt
		news.Resumed = true
		req.Resume, req.FollowUp = memory.Native, prompt.Job(news)
	}

	if err := errors.Join(ctx.Err(), harness.Discard(req.Spool)); err != nil && !run.Launched {
		return err
	}
	run.Launched, run.Verify, run.BaseFails, t.entry.Resumed = true, nil, nil, &req.Resume
	if err := t.save(); err != nil {
		run.Launched = fix != ""
		return err
	}
	t.transcript.Say("Running " + run.Job.Harness)
	began := time.Now()
	a := harness.Run(ctx, req)
	t.ran += time.Since(began)
	if a.Ending == job.Interrupted && a.Result == nil {
		run.Stop = stopOf(ctx)
	}
	return t.absorb(a)
}

// resumes reports whether the workspace's native session is this persona's and knows of every session so far.
func (t *task) resumes(m workspace.Memory) bool {
	j := t.run.Job
	earlier := slices.DeleteFunc(slices.Clone(t.before.Sessions), func(s job.Session) bool { return s.Reason == job.Reviewing })
	if m.Native.ID == "" || m.Resumes >= mostResumes || m.Persona != j.Persona || m.Harness != j.Harness || m.Branch != j.Branch || m.Access != j.Access {
		return false
	}
	return len(earlier) > 0 && earlier[len(earlier)-1].Run == m.Run && earlier[len(earlier)-1].Outcome != job.Failed
}

// mayGoOn reports whether the session's limits leave room for another turn.
func (t *task) mayGoOn() bool {
	run, limits, used := t.run, t.config.Limits.Session, t.run.Usage()
	if t.recovered || !run.Job.NeedsSession() || run.Result() == nil || run.Attempt.Ending != job.Finished || run.Stop != "" {
		return false
	}
	return t.ran < limits.Time*9/10 && used.Dollars() < t.budget*0.9 && used.Tokens < limits.Tokens*9/10
}

// salvage reads what the agent of a dead beat had printed. A finished session is not paid for twice.
func (t *task) salvage() error {
	if t.entry.Resumed == nil {
		return nil
	}
	j := t.run.Job
	if spool, err := os.Stat(t.space.Spool()); err == nil {
		t.run.Ended = spool.ModTime()
	}
	a := harness.Salvage(harness.Request{Harness: j.Harness, Access: j.AgentAccess(), Choices: j.Choices, Model: j.Model, Pricing: pricing(t.config), Resume: *t.entry.Resumed, Spool: t.space.Spool()})
	if a.Result == nil && t.run.Attempt == nil {
		t.run.Stop = job.Died
	}
	if a.Result == nil && a.Usage.USD == nil && !a.Ending.Unavailable() {
		// Nothing says what it had spent, so it may have been all that was left.
		counted, _ := t.lease.Record().Session(t.run.ID)
		a.Usage = a.Usage.AtLeast(counted.Budget - t.run.Usage().Dollars())
	}
	return t.absorb(a)
}

// absorb adds an attempt to the run, and saves it. A fix round without a result leaves the first one standing.
func (t *task) absorb(a job.Attempt) error {
	run, j := t.run, t.run.Job
	a.Usage = run.Usage().Plus(a.Usage)
	if run.Attempt != nil {
		a.Calls = run.Attempt.Calls.Plus(a.Calls)
	}
	if a.Result == nil {
		a.Result = run.Result()
	}
	memory := workspace.Memory{Persona: j.Persona, Harness: j.Harness, Branch: j.Branch, Access: j.Access, Native: a.Native, Run: run.ID}
	if earlier := t.space.Recall(); a.Native.ID != "" && earlier.Native.ID == a.Native.ID {
		memory.Resumes = earlier.Resumes
		if earlier.Run != run.ID {
			memory.Resumes++
		}
	}
	run.Attempt, t.entry.Resumed = &a, nil
	if !t.recovered {
		run.Ended = t.github.Now()
	}
	if err := t.save(); err != nil {
		return err
	}
	// The spool is not redacted, so it does not stay.
	return errors.Join(harness.Discard(t.space.Spool()), t.space.Remember(memory))
}

// command runs setup or verify, into the transcript.
func (t *task) command(ctx context.Context, line string, run func(context.Context, job.Job, io.Writer) (*job.Verify, error)) (*job.Verify, error) {
	if line == "" || !t.run.Job.Runs() {
		return nil, nil
	}
	t.transcript.Say("Running " + line)
	out := t.transcript.Output()
	defer out.Close()
	return run(ctx, t.run.Job, out)
}
