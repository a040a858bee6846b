package queue

import (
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

// Feed follows one repository's issues and pull requests by their latest change.
type Feed struct {
	Since time.Time            `json:"since"` // earlier summons do not count
	Mark  time.Time            `json:"mark"`  // the latest change that a survey has shown
	Seen  map[int]job.Activity `json:"seen"`  // the latest ones, as they were
	Due   []Lead               `json:"due"`
}

// Lead is a change that a source has yet to look at, oldest first.
type Lead struct {
	job.Activity
	Source job.Source `json:"source"`
	Until  time.Time  `json:"until,omitzero"`
}

// recent asks for the latest changes in the repositories that gh's identity reaches.
func (r Rules) recent(gh, identity *github.Client) (lanes []github.Recent) {
	for _, repo := range r.Repos {
		if r.Summons.Enabled && gh.For(repo.Owner) == identity {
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
		if lanes := s.rules.recent(s.github, identity); !asked[identity] && len(lanes) > 0 {
			found, err := identity.Survey(ctx, github.Survey{Recent: lanes})
			if err != nil && !github.Is(err, github.Refused) {
				return err
			}
			pages = append(pages, found.Recent...)
		}
		asked[identity] = true
	}
	for pair := range slices.Chunk(pages, 2) {
		feed := notes.feed(pair[0].Repo, pair[0].Labelled, s.github.Now())
		var changes []job.Activity
		for _, page := range pair {
			for n := 0; ; n++ {
				if changes = append(changes, page.Changes...); page.After == "" || n == mostRecentPages || feed.covers(changes[len(changes)-1]) {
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
		notes.changed = feed.take(changes) || notes.changed
	}
	return nil
}

// feed begins no earlier than hb's label was made, which is when hb was set up there.
func (n *Notes) feed(repo job.Repo, labelled, now time.Time) *Feed {
	if n.Feeds[repo.Key()] == nil {
		since := now.Truncate(time.Second)
		if !labelled.IsZero() {
			since = maxTime(labelled, since.Add(-lookBack))
		}
		n.Feeds[repo.Key()], n.changed = &Feed{Since: since, Mark: since, Seen: map[int]job.Activity{}}, true
	}
	return n.Feeds[repo.Key()]
}

// covers reports whether all changes before a have been taken already.
func (f *Feed) covers(a job.Activity) bool {
	return a.Updated.Before(f.Mark) || a.Updated.Equal(f.Mark) && f.Seen[a.Number].Same(a)
}

// take makes leads of what is new, and reports whether anything is.
func (f *Feed) take(changes []job.Activity) (news bool) {
	slices.SortStableFunc(changes, func(a, b job.Activity) int { return a.Updated.Compare(b.Updated) })
	// GitHub can date a change some seconds before it shows it.
	floor := maxTime(f.Since, f.Mark.Add(-time.Minute))
	for _, a := range changes {
		old, seen := f.Seen[a.Number]
		if old.Same(a) || !seen && a.Updated.Before(floor) {
			continue
		}
		news, f.Seen[a.Number], f.Mark = true, a, maxTime(f.Mark, a.Updated)
		if a.Posts > 0 || !a.Created.Before(f.Since) {
			f.drop(job.FromSummons, a.Number)
			f.Due = append(f.Due, Lead{Activity: a, Source: job.FromSummons})
		}
	}
	if news {
		maps.DeleteFunc(f.Seen, func(_ int, a job.Activity) bool { return a.Updated.Before(f.Mark.Add(-time.Minute)) })
	}
	return news
}

func (f *Feed) drop(source job.Source, number int) {
	f.Due = slices.DeleteFunc(f.Due, func(l Lead) bool { return l.Source == source && l.Number == number })
}

// Leads lists the items that a source should look at now, oldest first.
func (n Notes) Leads(source job.Source, r Rules, now time.Time) (items []job.Item) {
	for _, repo := range r.Repos {
		feed := n.Feeds[repo.Key()]
		for i := 0; feed != nil && i < len(feed.Due); i++ {
			l := feed.Due[i]
			ref := job.Ref{Repo: repo.Repo, Number: l.Issue()}
			if l.Source == source && (r.Issue.Number == 0 && !now.Before(l.Until) || r.Issue == ref || r.Issue == job.Ref{Repo: repo.Repo, Number: l.Number}) {
				items = append(items, job.Item{Ref: ref, Title: l.Title, IsPull: l.IsPull && ref.Number == l.Number, Source: source, Lead: l.Activity})
			}
		}
	}
	slices.SortStableFunc(items, func(a, b job.Item) int { return a.Lead.Updated.Compare(b.Lead.Updated) })
	return items
}

// Since is the time before which summons in repo do not count.
func (n Notes) Since(repo job.Repo, now time.Time) time.Time {
	if feed := n.Feeds[repo.Key()]; feed != nil {
		return maxTime(feed.Since, now.Add(-job.SummonsLife))
	}
	return now
}

// Settle drops a lead that has come to nothing, or puts it off.
func (n *Notes) Settle(it job.Item, skip job.Skip) {
	feed := n.Feeds[it.Repo.Key()]
	if feed == nil {
		return
	}
	feed.drop(it.Source, it.Lead.Number)
	if n.changed = true; skip.Standing != job.Foreign {
		feed.Due = append(feed.Due, Lead{it.Lead, it.Source, skip.Until})
	}
}

// Caught notes that the issue, as read, holds no summons to answer, which saves the next beat from reading it.
func (n *Notes) Caught(is job.Issue) {
	feed := n.Feeds[is.Repo.Key()]
	if feed == nil {
		return
	}
	read := []job.Activity{{Number: is.Number, Updated: is.UpdatedAt, Posts: is.Comments}}
	if pull := is.Pull; pull != nil {
		read = append(read, job.Activity{Number: pull.Number, Updated: pull.UpdatedAt, Posts: pull.Posts})
	}
	for _, a := range read {
		feed.Seen[a.Number], n.changed = a, true
		feed.drop(job.FromSummons, a.Number)
	}
}

func maxTime(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
