package survey

import (
	"context"
	"errors"
	"slices"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

const (
	recentPage      = 10
	mostRecentPages = 30 // of 100
)

// interestsIn lists those that follow a repository's changes.
func (s *Survey) interestsIn(repo job.Repo) []Interest {
	return slices.DeleteFunc(slices.Clone(s.interests), func(in Interest) bool { return !in.Covers(repo) })
}

// recent asks for the latest changes in the repositories that one identity reaches: a lane of issues, then one of pull requests.
func (s *Survey) recent(identity *github.Client) (lanes []github.Recent) {
	for _, repo := range s.config.Repos {
		if len(s.interestsIn(repo.Repo)) > 0 && s.github.For(repo.Owner) == identity {
			lanes = append(lanes,
				github.Recent{Repo: repo.Repo, Size: recentPage, Label: s.config.Labels.Working},
				github.Recent{Repo: repo.Repo, Size: recentPage, Pulls: true})
		}
	}
	return lanes
}

// follow brings the feeds up to date from the survey's first pages. Each
// further identity costs a request, and so does each hundred changes.
func (s *Survey) follow(ctx context.Context) error {
	pages, err := s.firstPages(ctx)
	if err != nil {
		return err
	}
	for pair := range slices.Chunk(pages, 2) {
		repo := pair[0].Repo
		if err := checkName(s.config, repo, pair[0].Name); err != nil {
			s.lost = append(s.lost, err)
			continue
		}
		var feeds []*feed
		for _, in := range s.interestsIn(repo) {
			feeds = append(feeds, s.notes.openFeed(in, repo, pair[0].Labelled, s.github.Now()))
		}
		var changes []job.Activity
		for _, page := range pair {
			more, err := s.changesFrom(ctx, page, feeds)
			if err != nil {
				return err
			}
			changes = append(changes, more...)
		}
		for _, f := range feeds {
			if f.take(changes) {
				s.notes.cursorsChanged = true
			}
		}
	}
	if len(s.lost) == len(s.config.Repos) {
		return errors.Join(s.lost...)
	}
	return nil
}

// Lost has an error for each repository that is not where the config says. With no other left, Open fails instead.
func (s *Survey) Lost() []error { return s.lost }

// checkName fails unless GitHub's name for a repository is the config's. GitHub answers to an old name, but the board's items carry the new one.
func checkName(cfg *config.Config, repo job.Repo, name string) error {
	key := "repo"
	if len(cfg.Repos) > 1 {
		key = "repos"
	}
	switch {
	case name == "":
		return &config.Error{File: cfg.File, Key: key, Problem: "GitHub shows this token no repository " + repo.String(), Remedy: "check the name, and that the token can reach it"}
	case !repo.Is(name):
		return &config.Error{File: cfg.File, Key: key, Problem: repo.String() + " is now " + name, Remedy: "write the new name"}
	}
	return nil
}

// firstPages adds those of the repositories that the first request's identity does not reach.
func (s *Survey) firstPages(ctx context.Context) ([]github.RecentPage, error) {
	pages, asked := s.found.Recent, []*github.Client{s.github}
	for _, repo := range s.config.Repos {
		identity := s.github.For(repo.Owner)
		if slices.Contains(asked, identity) {
			continue
		}
		asked = append(asked, identity)
		if lanes := s.recent(identity); len(lanes) > 0 {
			found, err := identity.Survey(ctx, github.Survey{Recent: lanes})
			if err != nil && !github.Is(err, github.Refused) {
				return nil, err
			}
			pages = append(pages, found.Recent...)
		}
	}
	return pages, nil
}

// changesFrom pages back until it reaches what every feed has seen.
func (s *Survey) changesFrom(ctx context.Context, page github.RecentPage, feeds []*feed) ([]job.Activity, error) {
	changes := page.Changes
	for range mostRecentPages {
		if page.After == "" || !slices.ContainsFunc(feeds, func(f *feed) bool { return !f.covers(changes[len(changes)-1]) }) {
			break
		}
		page.Size = 100
		found, err := s.github.For(page.Repo.Owner).Survey(ctx, github.Survey{Recent: []github.Recent{page.Recent}})
		if err != nil {
			return nil, err
		}
		page = found.Recent[0]
		changes = append(changes, page.Changes...)
	}
	return changes, nil
}
