package heartbeat

import (
	"context"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/machine"
	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/job"
)

// brief gathers what a session is told, and writes the files that go with it unless the machine is
// read-only. It calls begin, meanwhile, for the commit that the session starts on.
func brief(ctx context.Context, m *machine.Machine, site workspace.Site, f prompt.Facts, begin func() (job.Start, error)) (prompt.Facts, error) {
	f.Folder = site.ContextDir(f.Job)
	known := f // a copy, which nothing below writes to
	var group errgroup.Group
	group.Go(func() (err error) {
		f.Failures, err = readFailures(ctx, m, site, f.Issue)
		return err
	})
	group.Go(func() (err error) {
		f.Linked, err = followLinks(ctx, m, known)
		return err
	})
	group.Go(func() (err error) {
		f.Family, err = m.GitHub.Family(ctx, audience(known), f.Issue)
		return unlessDown(ctx, m, err, "the parent's discussion")
	})
	group.Go(func() (err error) {
		if f.Job.Reason == job.Triage {
			f.Similar, err = m.GitHub.Similar(ctx, f.Job.Ref, f.Job.Title)
		}
		return err
	})
	group.Go(func() (err error) {
		f.Start, err = begin()
		if err == nil && f.Job.Pull != 0 {
			f.Diff, err = site.Diff(ctx, f.Job, f.Start.Commit)
		}
		if err == nil && f.Job.Access == job.Write && f.Job.Pull == 0 {
			f.PullTemplate, err = site.PullTemplate(ctx, f.Job.Base)
		}
		return err
	})
	if err := group.Wait(); err != nil || m.IsReadOnly() {
		return f, err
	}
	return f, site.WriteContext(f.Job, prompt.Files(f))
}

func promptFacts(m *machine.Machine, j job.Job, is job.Issue, before job.Record) prompt.Facts {
	repo, _ := m.Config.Find(j.Ref.Repo.String())
	return prompt.Facts{Job: j, Issue: is, Record: before, Persona: m.Team.Get(j.Persona), Team: m.Team, Config: m.Config, Repo: repo}
}

// request is a session, but for the place where it runs.
func request(m *machine.Machine, f prompt.Facts, budget float64) harness.Request {
	j, limits := f.Job, m.Config.Limits.Session
	return harness.Request{
		Harness: j.Harness, Command: m.Command(j), Model: j.Model, Effort: f.Persona.Effort, Access: j.AgentAccess(),
		System: prompt.System(f), Prompt: prompt.Job(f), Images: prompt.ImagePaths(f), Choices: j.Choices, Tuning: f.Persona.Tuning(j.Harness),
		Limits:  harness.Limits{Time: limits.Time, Silence: limits.Silence, Turns: f.Persona.MaxTurns, USD: budget, Tokens: limits.Tokens},
		Pricing: pricing(m.Config),
	}
}

func pricing(cfg *config.Config) harness.Pricing {
	return harness.Pricing{Prices: cfg.Prices, Stopped: cfg.Limits.Session.USD}
}

// placed is the request in a room of the workspace.
func (t *task) placed(req harness.Request, room *workspace.Cell) harness.Request {
	req.Dir, req.Temp, req.Kept, req.Login, req.Sandbox = room.Dir, room.Temp, room.Kept, room.Login, room.Sandbox
	req.Files = room.Files
	req.OnLogin = func(text string) { t.site.Secrets.Add(machine.SecretsOfLogins(text)...) }
	return req
}
