package heartbeat

import (
	"context"
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/workspace"
	"hb/internal/notify"
	"hb/internal/state"
	"hb/persona"
)

// Lacks names what a beat would miss on this machine for p's sessions in repo.
func (r *Runner) Lacks(p persona.Persona, repo job.Repo) error {
	return r.lacks(job.Job{Ref: job.Ref{Repo: repo}, Persona: p.Name, Harness: r.HarnessFor(p, repo)})
}

// Triager is the persona that triages repo, or why a beat would refuse it.
func (r *Runner) Triager(repo job.Repo) (persona.Persona, error) {
	p := r.Team.Get(r.Triage.Persona)
	return p, unfitForTriage(r.HarnessFor(p, repo), p.Name)
}

// ProbeRecords pushes a ref beside repo's records, and removes it.
func (r *Runner) ProbeRecords(ctx context.Context, repo job.Repo) error {
	return r.records(repo).Probe(ctx)
}

// ProbeNotify sends a test event. It needs no token.
func (r *Runner) ProbeNotify(ctx context.Context) error {
	return notify.Send(ctx, r.NotifyTo, nil, notify.Event{Kind: notify.Test, Repo: r.Repos[0].String(), Title: "Notifications work"})
}

// Try runs setup and verify on a repository's base branch, as a session would.
func (r *Runner) Try(ctx context.Context, repo job.Repo, base string) (workspace.Trial, error) {
	unlock, err := state.Lock(ctx, r.State.IssueLock(job.Ref{Repo: repo}))
	if err != nil {
		return workspace.Trial{}, err
	}
	defer unlock()
	return r.site(ctx, repo).Try(ctx, newRunID(time.Now()), base)
}
