package survey

import (
	"maps"
	"slices"
	"time"

	"hb/internal/job"
)

// An Interest is one kind of job's wish to follow the changes to issues and pull requests.
type Interest struct {
	Kind   job.Kind
	Covers func(job.Repo) bool
	// From is the time before which posts do not count. It is given the answer so far (zero at first),
	// when this machine began to follow, and when hb was set up in the repository (zero if unknown).
	From func(sofar, began, setUp time.Time) time.Time
	// Ignores rules out a change that needs no reading.
	Ignores func(a job.Activity, from time.Time) bool
}

// A feed follows one repository's issues and pull requests by their latest change, for one Interest.
type feed struct {
	Began time.Time            `json:"began"`
	Since time.Time            `json:"since"` // earlier posts do not count
	Mark  time.Time            `json:"mark"`  // the latest change that a survey has shown
	Seen  map[int]job.Activity `json:"seen"`  // the latest ones, as they were
	Due   []unread             `json:"due"`   // oldest first
}

// unread is a change that has yet to be looked at.
type unread struct {
	job.Activity
	Until time.Time `json:"until,omitzero"` // it is put off until then
}

func feedKey(kind job.Kind, repo job.Repo) string { return string(kind) + " " + repo.Key() }

// openFeed starts a feed, or rewinds it if it now reaches further back.
func (n *Notes) openFeed(in Interest, repo job.Repo, setUp, now time.Time) *feed {
	key := feedKey(in.Kind, repo)
	f := n.cursors.Feeds[key]
	if f == nil {
		f = &feed{Began: now.Truncate(time.Second)}
		n.cursors.Feeds[key] = f
	}
	since := in.From(f.Since, f.Began, setUp)
	if f.Since.IsZero() || since.Before(f.Since) {
		f.Mark, f.Seen = since, map[int]job.Activity{}
		n.cursorsChanged = true
	}
	f.Since = since
	return f
}

// covers reports whether all changes before a have been taken already.
func (f *feed) covers(a job.Activity) bool {
	return a.Updated.Before(f.Mark) || a.Updated.Equal(f.Mark) && f.Seen[a.Number].Same(a)
}

// take makes the new changes due, and reports whether the feed has changed.
func (f *feed) take(changes []job.Activity) (changed bool) {
	// GitHub can date a change some seconds before it shows it.
	const lateBy = time.Minute
	slices.SortStableFunc(changes, func(a, b job.Activity) int { return a.Updated.Compare(b.Updated) })
	floor, mark := job.Later(f.Since, f.Mark.Add(-lateBy)), f.Mark
	for _, a := range changes {
		old, seen := f.Seen[a.Number]
		if !seen && a.Updated.Before(floor) {
			continue
		}
		f.Mark = job.Later(f.Mark, a.Updated)
		if !old.Same(a) { // hb's own changes are seen before a survey shows them
			changed = true
			f.Seen[a.Number] = a
			f.drop(a.Number)
			f.Due = append(f.Due, unread{Activity: a})
		}
	}
	if !changed && f.Mark.Equal(mark) {
		return false
	}
	maps.DeleteFunc(f.Seen, func(_ int, a job.Activity) bool { return a.Updated.Before(f.Mark.Add(-lateBy)) })
	return true
}

func (f *feed) drop(number int) {
	f.Due = slices.DeleteFunc(f.Due, func(u unread) bool { return u.Number == number })
}

// Unread lists the changed items in these repositories that are due for a look,
// oldest first. If only is set, it lists that item's changes, due or not.
func (n *Notes) Unread(in Interest, repos []job.Repo, only job.Ref, now time.Time) []job.Item {
	var items []job.Item
	for _, repo := range repos {
		f := n.cursors.Feeds[feedKey(in.Kind, repo)]
		if f == nil || !in.Covers(repo) {
			continue
		}
		f.Due = slices.DeleteFunc(f.Due, func(u unread) bool { return in.Ignores(u.Activity, f.Since) })
		for _, u := range f.Due {
			ref := job.Ref{Repo: repo, Number: u.Issue()}
			named := only == ref || only == job.Ref{Repo: repo, Number: u.Number}
			if named || only.Number == 0 && !now.Before(u.Until) {
				items = append(items, job.Item{Ref: ref, Title: u.Title, IsPull: u.IsPull && ref.Number == u.Number, Activity: u.Activity})
			}
		}
	}
	slices.SortStableFunc(items, func(a, b job.Item) int { return a.Activity.Updated.Compare(b.Activity.Updated) })
	return items
}

// Since is the time before which posts in repo do not count for that kind of job.
func (n *Notes) Since(kind job.Kind, repo job.Repo, now time.Time) time.Time {
	if f := n.cursors.Feeds[feedKey(kind, repo)]; f != nil {
		return f.Since
	}
	return now
}

// Settle drops an unread change that has come to nothing, or puts it off.
func (n *Notes) Settle(kind job.Kind, it job.Item, skip job.Skip) {
	f := n.cursors.Feeds[feedKey(kind, it.Repo)]
	f.drop(it.Activity.Number)
	if skip.Standing != job.Skipped {
		f.Due = append(f.Due, unread{it.Activity, skip.Until})
	}
	n.cursorsChanged = true
}

// MarkRead notes that the issue, as read, holds nothing for that kind of job, which saves the next beat from reading it.
func (n *Notes) MarkRead(kind job.Kind, is job.Issue) {
	f := n.cursors.Feeds[feedKey(kind, is.Repo)]
	if f == nil {
		return
	}
	read := []job.Activity{{Number: is.Number, Updated: is.UpdatedAt, Posts: is.Comments}}
	if pull := is.Pull; pull != nil {
		read = append(read, job.Activity{Number: pull.Number, Updated: pull.UpdatedAt, Posts: pull.Posts})
	}
	for _, a := range read {
		f.Seen[a.Number] = a
		f.drop(a.Number)
	}
	n.cursorsChanged = true
}
