package heartbeat

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
)

// mostResumes is how many later sessions carry on one native session. After
// that, a fresh start costs less than its history.
const mostResumes = 4

// session is a task while its agent may be running.
type session struct {
	*task
	facts prompt.Facts
	ran   time.Duration             // by the agent
	spent atomic.Pointer[job.Usage] // so far
	begun atomic.Bool               // the card is In Progress
}

func (r *Runner) promptFacts(j job.Job, is job.Issue, before job.Record) prompt.Facts {
	p := r.Team.Get(j.Persona)
	repo, _ := r.Find(j.Ref.Repo.String())
	return prompt.Facts{Job: j, Issue: is, Record: before, Persona: p, Team: r.Team, Config: r.Config, Repo: repo}
}

// request is a session, but for the place where it runs.
func (r *Runner) request(f prompt.Facts, budget float64) harness.Request {
	j, limits := f.Job, r.Limits.Session
	return harness.Request{
		Harness: j.Harness, Command: r.command(j), Model: j.Model, Effort: f.Persona.Effort, Access: j.Access,
		System: prompt.System(f), Prompt: prompt.Job(f), Choices: j.Choices, Tuning: f.Persona.Tuning(j.Harness),
		Limits:  harness.Limits{Time: limits.Time, Silence: limits.Silence, Turns: f.Persona.MaxTurns, USD: budget, Tokens: limits.Tokens},
		Pricing: r.pricing(),
	}
}

func (r *Runner) pricing() harness.Pricing {
	return harness.Pricing{Prices: r.Prices, Stopped: r.Limits.Session.USD}
}

// placed is the request in a cell of the workspace.
func (s *session) placed(req harness.Request, cell *workspace.Cell) harness.Request {
	req.Dir, req.Temp, req.Kept, req.Login, req.Sandbox = cell.Dir, cell.Temp, cell.Kept, cell.Login, cell.Sandbox
	req.OnLogin = func(text string) { s.site.Secrets.Add(secretsOfLogins(text)...) }
	return req
}

// attempt runs the agent: on the job, or with fix, once more on what is left of the same limits.
func (s *session) attempt(ctx context.Context, fix string) (err error) {
	run, used := &s.Run, s.Run.Usage()
	left := s.budget - used.Dollars()
	if left <= 0 { // a harness would take that for no limit
		return errors.New("its budget is used up")
	}
	cell, err := s.space.Enter(ctx, run.Job)
	if err != nil {
		return err
	}
	defer cell.Close() //nolint:errcheck // a temporary folder that is left goes with the next session
	req := s.placed(s.request(s.facts, left), cell)
	req.Spool = s.space.Spool()
	req.OnEvent = s.transcript.Add
	req.OnUsage = func(u job.Usage, _ job.Native) { s.spent.Store(new(used.Plus(u))) }
	if fix != "" {
		req.Resume, req.FollowUp, req.Prompt = run.Attempt.Native, fix, req.Prompt+"\n\n"+fix
		req.Limits.Time -= s.ran
		req.Limits.Tokens -= used.Tokens
	} else if memory := s.space.Recall(); s.resumes(memory) {
		news := s.facts
		news.Resumed = true
		req.Resume, req.FollowUp = memory.Native, prompt.Job(news)
	}

	if err := errors.Join(ctx.Err(), harness.Discard(req.Spool)); err != nil && !run.Launched {
		return err
	}
	run.Launched, run.Verify, s.Resumed = true, nil, &req.Resume
	if err := s.save(); err != nil {
		run.Launched = fix != ""
		return err
	}
	s.transcript.Say("Running " + run.Job.Harness)
	began := time.Now()
	a := harness.Run(ctx, req)
	if s.ran += time.Since(began); a.Ending == job.Interrupted && a.Result == nil {
		run.Stop = stopOf(ctx)
	}
	return s.absorb(a)
}

// resumes reports whether the workspace's native session is this persona's and knows of every session so far.
func (s *session) resumes(m workspace.Memory) bool {
	j, earlier := s.Run.Job, s.before.Sessions
	if m.Native.ID == "" || m.Resumes >= mostResumes || m.Persona != j.Persona || m.Harness != j.Harness || m.Branch != j.Branch || m.Access != j.Access {
		return false
	}
	return len(earlier) > 0 && earlier[len(earlier)-1].Run == m.Run && earlier[len(earlier)-1].Outcome != job.Failed
}

// mayGoOn reports whether the session's limits leave room for a fix round.
func (s *session) mayGoOn() bool {
	limits, used := s.Limits.Session, s.Run.Usage()
	return !s.recovered && s.Run.Attempt.Ending == job.Finished &&
		s.ran < limits.Time*9/10 && used.Dollars() < s.budget*0.9 && used.Tokens < limits.Tokens*9/10
}

// salvage reads what the agent of a dead beat had printed. A finished session is not paid for twice.
func (s *session) salvage() error {
	if s.Resumed == nil {
		return nil
	}
	j := s.Run.Job
	if spool, err := os.Stat(s.space.Spool()); err == nil {
		s.Run.Ended = spool.ModTime()
	}
	a := harness.Salvage(harness.Request{Harness: j.Harness, Choices: j.Choices, Model: j.Model, Pricing: s.pricing(), Resume: *s.Resumed, Spool: s.space.Spool()})
	if a.Result == nil && s.Run.Attempt == nil {
		s.Run.Stop = job.Died
	}
	if a.Result == nil && a.Usage.USD == nil && !a.Ending.Unavailable() {
		// Nothing says what it had spent, so it may have been all that was left.
		counted, _ := s.lease.Record().Session(s.Run.ID)
		a.Usage = a.Usage.AtLeast(counted.Budget - s.Run.Usage().Dollars())
	}
	return s.absorb(a)
}

// absorb adds an attempt to the run, and saves it. A fix round without a result leaves the first one standing.
func (s *session) absorb(a job.Attempt) error {
	run, j := &s.Run, s.Run.Job
	if a.Usage = run.Usage().Plus(a.Usage); a.Result == nil {
		a.Result = run.Result()
	}
	memory := workspace.Memory{Persona: j.Persona, Harness: j.Harness, Branch: j.Branch, Access: j.Access, Native: a.Native, Run: run.ID}
	if earlier := s.space.Recall(); a.Native.ID != "" && earlier.Native.ID == a.Native.ID {
		if memory.Resumes = earlier.Resumes; earlier.Run != run.ID {
			memory.Resumes++
		}
	}
	run.Attempt, s.Resumed = &a, nil
	if !s.recovered {
		run.Ended = s.GitHub.Now()
	}
	if err := s.save(); err != nil {
		return err
	}
	// The spool is not redacted, so it does not stay.
	return errors.Join(harness.Discard(s.space.Spool()), s.space.Remember(memory))
}

// command runs setup or verify, into the transcript.
func (s *session) command(ctx context.Context, line string, run func(context.Context, job.Job, io.Writer) (*job.Verify, error)) (*job.Verify, error) {
	if line == "" || s.Run.Job.Access != job.Write {
		return nil, nil
	}
	s.transcript.Say("Running " + line)
	out := s.transcript.Output()
	defer out.Close()
	return run(ctx, s.Run.Job, out)
}
