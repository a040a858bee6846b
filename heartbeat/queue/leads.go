package queue

import (
	"slices"
	"time"

	"hb/heartbeat/job"
)

// Leads lists the items that a source should look at now, oldest first.
func (n *Notes) Leads(source job.Source, r Rules, now time.Time) (items []job.Item) {
	for _, repo := range r.Repos {
		feed := n.Feeds[feedKey(source, repo.Repo)]
		if feed == nil || !slices.Contains(r.sources(repo.Repo), source) {
			continue
		}
		// These need no reading: no place for a new summons, or one of hb's own pull requests.
		feed.Due = slices.DeleteFunc(feed.Due, func(l Lead) bool {
			return source == job.FromSummons && l.Posts == 0 && l.Created.Before(feed.Since) || source == job.FromTriage && l.Issue() != l.Number
		})
		for _, l := range feed.Due {
			ref := job.Ref{Repo: repo.Repo, Number: l.Issue()}
			if r.Issue.Number == 0 && !now.Before(l.Until) || r.Issue.Repo == ref.Repo && (r.Issue == ref || r.Issue.Number == l.Number) {
				items = append(items, job.Item{Ref: ref, Title: l.Title, IsPull: l.IsPull && ref.Number == l.Number, Source: source, Lead: l.Activity})
			}
		}
	}
	slices.SortStableFunc(items, func(a, b job.Item) int { return a.Lead.Updated.Compare(b.Lead.Updated) })
	return items
}

// Since is the time before which posts in repo do not count for a source.
func (n Notes) Since(source job.Source, repo job.Repo, now time.Time) time.Time {
	switch feed := n.Feeds[feedKey(source, repo)]; {
	case feed == nil:
		return now
	case source == job.FromSummons:
		return job.Later(feed.Since, now.Add(-job.SummonsLife))
	default:
		return feed.Since
	}
}

// Settle drops a lead that has come to nothing, or puts it off.
func (n *Notes) Settle(it job.Item, skip job.Skip) {
	feed := n.Feeds[feedKey(it.Source, it.Repo)]
	feed.drop(it.Lead.Number)
	if n.changed = true; skip.Standing != job.Foreign {
		feed.Due = append(feed.Due, Lead{it.Lead, skip.Until})
	}
}

// Caught notes that the issue, as read, holds nothing for a source, which saves the next beat from reading it.
func (n *Notes) Caught(source job.Source, is job.Issue) {
	feed := n.Feeds[feedKey(source, is.Repo)]
	if feed == nil {
		return
	}
	read := []job.Activity{{Number: is.Number, Updated: is.UpdatedAt, Posts: is.Comments}}
	if pull := is.Pull; pull != nil {
		read = append(read, job.Activity{Number: pull.Number, Updated: pull.UpdatedAt, Posts: pull.Posts})
	}
	for _, a := range read {
		feed.Seen[a.Number], n.changed = a, true
		feed.drop(a.Number)
	}
}
