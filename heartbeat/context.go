package heartbeat

import (
	"context"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/machine"
	"hb/heartbeat/prompt"
	"hb/heartbeat/workspace"
	"hb/internal/diagnostic"
	"hb/internal/github"
	"hb/internal/harness"
	"hb/internal/job"
)

// unlessDown drops the error of a read that a session can do without, unless GitHub answers nothing at all.
func unlessDown(ctx context.Context, m *machine.Machine, err error, what string) error {
	diagnostic.Carry(ctx, err, "the agent goes without "+what)
	if !machine.IsGeneral(err) {
		return nil
	}
	return m.GitHub.Ping(ctx)
}

func audience(f prompt.Facts) github.Audience {
	return github.Audience{Repo: f.Job.Ref.Repo, Outsider: f.Job.Kind.Private() || !f.Issue.Body.Trusted}
}

// followLinks fetches the images and the issues that the job's text points to. After an error, it returns what it has.
func followLinks(ctx context.Context, m *machine.Machine, f prompt.Facts) (linked prompt.Linked, err error) {
	images, mentions := prompt.Wanted(f)
	var group errgroup.Group
	group.Go(func() (err error) {
		if info, _ := harness.Describe(f.Job.Harness); !info.Images {
			linked.NoImages = true
			return nil
		}
		linked.Images, err = m.GitHub.Images(ctx, f.Job.Ref.Repo, images)
		return unlessDown(ctx, m, err, "the images")
	})
	group.Go(func() (err error) {
		linked.Mentions, err = m.GitHub.Mentions(ctx, audience(f), mentions)
		return unlessDown(ctx, m, err, "the issues that are mentioned")
	})
	err = group.Wait()
	return linked, err
}

// readFailures lists the pull request's failed checks, the first few with their logs.
func readFailures(ctx context.Context, m *machine.Machine, site workspace.Site, is job.Issue) ([]job.Check, error) {
	const mostLogs = 5
	failed, err := m.GitHub.FailedChecks(ctx, is.Repo, is.Pull)
	if err != nil {
		return failed, unlessDown(ctx, m, err, "the failed checks' logs")
	}
	var group errgroup.Group
	for i := range min(len(failed), mostLogs) {
		group.Go(func() error {
			log, err := m.GitHub.CheckLog(ctx, is.Repo, failed[i])
			// Masking comes second, since a colour code or a timestamp can split a secret.
			failed[i].Log = site.Secrets.String(prompt.CleanLog(log))
			return unlessDown(ctx, m, err, "a check's log")
		})
	}
	return failed, group.Wait()
}

// tell gives the agent one more turn, for the new comments in news and what they point to.
func (t *task) tell(ctx context.Context, news prompt.Facts) error {
	linked, err := followLinks(ctx, t.machine, news)
	diagnostic.Carry(ctx, err, "the session goes on, since it has been paid for")
	news.Linked, t.prompt.Linked = linked, linked
	if err := t.site.WriteContext(news.Job, prompt.Files(news)); err != nil {
		return err
	}
	return t.attempt(ctx, prompt.More(news))
}
