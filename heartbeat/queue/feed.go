package queue

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/internal/github"
)

const (
	recentPage      = 10
	mostRecentPages = 30 // of 100
	// lookBack is how far a machine's first beat looks for summons, so that
	// one that keeps no state between beats misses none.
	lookBack = 24 * time.Hour
)

// Feed follows one repository's issues and pull requests by their latest change, for one source.
type Feed struct {
	Began time.Time            `json:"began"`
	Since time.Time            `json:"since"` // earlier posts do not count
	Mark  time.Time            `json:"mark"`  // the latest change that a survey has shown
	Seen  map[int]job.Activity `json:"seen"`  // the latest ones, as they were
	Due   []Lead               `json:"due"`
}

// Lead is a change that a source has yet to look at, oldest first.
type Lead struct {
	job.Activity
	Until time.Time `json:"until,omitzero"`
}

// sources lists those that follow a repository's changes.
func (r Rules) sources(repo job.Repo) (sources []job.Source) {
	if r.Summons.Enabled {
		sources = append(sources, job.FromSummons)
	}
	if r.Triage.Covers(repo) {
		sources = append(sources, job.FromTriage)
	}
	return sources
}

func feedKey(source job.Source, repo job.Repo) string { return string(source) + " " + repo.Key() }

// recent asks for the latest changes in the repositories that gh's identity reaches.
func (r Rules) recent(gh, identity *github.Client) (lanes []github.Recent) {
	for _, repo := range r.Repos {
		if len(r.sources(repo.Repo)) > 0 && gh.For(repo.Owner) == identity {
			lanes = append(lanes, github.Recent{Repo: repo.Repo, Size: recentPage, Label: r.Labels.Working}, github.Recent{Repo: repo.Repo, Size: recentPage, Pulls: true})
		}
	}
	return lanes
}

// follow brings the feeds up to date from the survey's first pages. Each
// further identity costs a request, and so does each hundred changes.
func (s *Survey) follow(ctx context.Context, notes *Notes) error {
	pages, asked := s.found.Recent, map[*github.Client]bool{s.github: true}
	for _, repo := range s.rules.Repos {
		identity := s.github.For(repo.Owner)
		if asked[identity] {
			continue
		}
		if lanes := s.rules.recent(s.github, identity); len(lanes) > 0 {
			found, err := identity.Survey(ctx, github.Survey{Recent: lanes})
			if err != nil && !github.Is(err, github.Refused) {
				return err
			}
			pages = append(pages, found.Recent...)
		}
		asked[identity] = true
	}
	for pair := range slices.Chunk(pages, 2) {
		var feeds []*Feed
		for _, source := range s.rules.sources(pair[0].Repo) {
			feeds = append(feeds, notes.feed(source, pair[0], s.rules, s.github.Now()))
		}
		var changes []job.Activity
		for _, page := range pair {
			for n := 0; ; n++ {
				changes = append(changes, page.Changes...)
				if page.After == "" || n == mostRecentPages || !slices.ContainsFunc(feeds, func(f *Feed) bool { return !f.covers(changes[len(changes)-1]) }) {
					break
				}
				page.Size = 100
				found, err := s.github.For(page.Repo.Owner).Survey(ctx, github.Survey{Recent: []github.Recent{page.Recent}})
				if err != nil {
					return err
				}
				page = found.Recent[0]
			}
		}
		for _, feed := range feeds {
			notes.changed = feed.take(changes) || notes.changed
		}
	}
	return nil
}

// feed starts a source's feed, or rewinds it. Summons begin no earlier than hb's label was made, which is when hb was set up there.
func (n *Notes) feed(source job.Source, page github.RecentPage, r Rules, now time.Time) *Feed {
	key := feedKey(source, page.Repo)
	f := n.Feeds[key]
	if f == nil {
		f = &Feed{Began: now.Truncate(time.Second)}
		n.Feeds[key] = f
	}
	since := f.Since
	switch {
	case source == job.FromTriage:
		since, _ = r.Triage.From(f.Began)
	case since.IsZero():
		since = job.Later(cmp.Or(page.Labelled, f.Began), f.Began.Add(-lookBack))
	}
	if f.Since.IsZero() || since.Before(f.Since) {
		f.Mark, f.Seen, n.changed = since, map[int]job.Activity{}, true
	}
	f.Since = since
	return f
}

// covers reports whether all changes before a have been taken already.
func (f *Feed) covers(a job.Activity) bool {
	return a.Updated.Before(f.Mark) || a.Updated.Equal(f.Mark) && f.Seen[a.Number].Same(a)
}

// take makes leads of what is new, and reports whether anything is.
func (f *Feed) take(changes []job.Activity) (news bool) {
	slices.SortStableFunc(changes, func(a, b job.Activity) int { return a.Updated.Compare(b.Updated) })
	// GitHub can date a change some seconds before it shows it.
	floor := job.Later(f.Since, f.Mark.Add(-time.Minute))
	for _, a := range changes {
		old, seen := f.Seen[a.Number]
		if old.Same(a) && a.Updated.After(f.Mark) { // hb's own change, noted before a survey showed it
			news, f.Mark = true, a.Updated
		}
		if old.Same(a) || !seen && a.Updated.Before(floor) {
			continue
		}
		news, f.Seen[a.Number], f.Mark = true, a, job.Later(f.Mark, a.Updated)
		f.drop(a.Number)
		f.Due = append(f.Due, Lead{Activity: a})
	}
	if news {
		maps.DeleteFunc(f.Seen, func(_ int, a job.Activity) bool { return a.Updated.Before(f.Mark.Add(-time.Minute)) })
	}
	return news
}

func (f *Feed) drop(number int) {
	f.Due = slices.DeleteFunc(f.Due, func(l Lead) bool { return l.Number == number })
}
