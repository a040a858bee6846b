package survey

import (
	"slices"
	"testing"
	"time"

	"hb/internal/job"
)

// following is an interest in every change from a fixed time on.
func following(kind job.Kind, from time.Time) Interest {
	return Interest{
		Kind:    kind,
		Covers:  func(job.Repo) bool { return true },
		From:    func(_, _, _ time.Time) time.Time { return from },
		Ignores: func(job.Activity, time.Time) bool { return false },
	}
}

// change is one to an issue, that long after noon.
func change(number int, after time.Duration, posts int) job.Activity {
	return job.Activity{Number: number, Updated: noon.Add(after), Posts: posts}
}

// survey gives a feed the changes that one survey shows.
func survey(n *Notes, in Interest, changes ...job.Activity) bool {
	return n.openFeed(in, shop, time.Time{}, noon).take(changes)
}

func unreadAt(n *Notes, in Interest, now time.Time) []job.Item {
	return n.Unread(in, []job.Repo{shop}, job.Ref{}, now)
}

func TestFeedTakesEachChangeOnce(t *testing.T) {
	type changes = []job.Activity
	const minute = time.Minute
	for _, c := range []struct {
		name       string
		read, next changes
		want       []int
	}{
		{"oldest first", nil, changes{change(1, 2*minute, 0), change(2, minute, 0)}, []int{2, 1}},
		{"from before the feed began", nil, changes{change(1, -time.Second, 0)}, nil},
		{"shown again", changes{change(1, minute, 1)}, changes{change(1, minute, 1)}, nil},
		{"changed again", changes{change(1, minute, 1)}, changes{change(1, 2*minute, 1)}, []int{1}},
		{"a second post in the same second", changes{change(1, minute, 1)}, changes{change(1, minute, 2)}, []int{1}},
		{"shown some seconds late", changes{change(1, 5*minute, 0)}, changes{change(2, 5*minute-30*time.Second, 0)}, []int{2}},
		{"read so long ago that it is forgotten", changes{change(1, minute, 0), change(2, time.Hour, 0)}, changes{change(1, minute, 0)}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			n, in := NewNotes(), following(job.SummonsJob, noon)
			survey(n, in, c.read...)
			for _, it := range unreadAt(n, in, noon) {
				n.Settle(in.Kind, it, *job.Skipped.Because("nothing to do"))
			}
			changed := survey(n, in, c.next...)
			if got := numbers(unreadAt(n, in, noon)); !slices.Equal(got, c.want) || changed != (len(c.want) > 0) {
				t.Errorf("unread: %v, changed: %t; want %v", got, changed, c.want)
			}
		})
	}
}

func TestUnread(t *testing.T) {
	later := noon.Add(time.Hour)
	putOff := func(n *Notes, in *Interest) {
		n.Settle(in.Kind, unreadAt(n, *in, noon)[0], *job.Waiting.Because("busy").LookAgainAt(later))
	}
	nothing := func(*Notes, *Interest) {}
	for _, c := range []struct {
		name string
		then func(*Notes, *Interest)
		only int
		now  time.Time
		want []int
	}{
		{"hb's pull request counts as its issue", nothing, 0, noon, []int{1, 2}},
		{"named by the issue", nothing, 2, noon, []int{2}},
		{"named by the pull request", nothing, 7, noon, []int{2}},
		{"put off", putOff, 0, noon, []int{2}},
		{"put off, and due again", putOff, 0, later, []int{1, 2}},
		{"put off, but named", putOff, 1, noon, []int{1}},
		{"put off, and changed since", func(n *Notes, in *Interest) {
			putOff(n, in)
			survey(n, *in, change(1, time.Minute, 1))
		}, 0, noon, []int{2, 1}},
		{"ignored", func(_ *Notes, in *Interest) {
			in.Ignores = func(a job.Activity, _ time.Time) bool { return a.IsPull }
		}, 0, noon, []int{1}},
		{"no longer covered", func(_ *Notes, in *Interest) { in.Covers = func(job.Repo) bool { return false } }, 0, noon, nil},
		{"another kind of job", func(_ *Notes, in *Interest) { in.Kind = job.TriageJob }, 0, noon, nil},
		{"read after hb's own write, before a survey shows it", func(n *Notes, in *Interest) {
			own := change(1, time.Minute, 1)
			n.MarkRead(in.Kind, job.Issue{Item: job.Item{Ref: job.Ref{Repo: shop, Number: 1}, UpdatedAt: own.Updated, Comments: own.Posts}})
			survey(n, *in, own)
		}, 0, noon, []int{2}},
		{"reaching further back", func(n *Notes, in *Interest) {
			*in = following(in.Kind, noon.Add(-24*time.Hour))
			survey(n, *in, change(3, -time.Hour, 0))
		}, 0, noon, []int{3, 1, 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			n, in := NewNotes(), following(job.SummonsJob, noon)
			survey(n, in, change(1, 0, 0), job.Activity{Number: 7, IsPull: true, Branch: "hb/issue-2", Updated: noon.Add(time.Second)})
			c.then(n, &in)
			var only job.Ref
			if c.only != 0 {
				only = job.Ref{Repo: shop, Number: c.only}
			}
			items := n.Unread(in, []job.Repo{shop}, only, c.now)
			if got := numbers(items); !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
			if slices.ContainsFunc(items, func(it job.Item) bool { return it.IsPull }) {
				t.Errorf("an issue is listed as a pull request: %+v", items)
			}
		})
	}
}
