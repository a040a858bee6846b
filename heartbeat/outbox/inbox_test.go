package outbox

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"hb/internal/job"
	"hb/internal/sim/hub"
	"hb/internal/state"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)

func draft(id string, ref job.Ref, age time.Duration) job.Draft {
	return job.Draft{ID: id, Ref: ref, Stage: job.Undecided, Created: noon.Add(-age)}
}

func inboxOf(t *testing.T, cards ...job.Draft) Inbox {
	t.Helper()
	in := Inbox(t.TempDir())
	for _, card := range cards {
		must(t, in.Save(card))
	}
	return in
}

func wantCards(t *testing.T, in Inbox, ref job.Ref, want string) {
	t.Helper()
	cards, err := in.List(ref)
	must(t, err)
	var ids []string
	for _, card := range cards {
		ids = append(ids, card.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		t.Errorf("the cards on %s are %q, want %q", ref, got, want)
	}
}

func TestInboxListsOldestFirst(t *testing.T) {
	elsewhere := job.Ref{Repo: job.ParseRepo(hub.Host, "acme/other"), Number: 1}
	in := inboxOf(t, draft("1-a", issue(1), 1), draft("1-b", issue(1), 3), draft("1-c", elsewhere, 2), draft("11-a", issue(11), 4))
	for ref, want := range map[job.Ref]string{{}: "11-a 1-b 1-c 1-a", issue(1): "1-b 1-a", elsewhere: "1-c", issue(2): ""} {
		wantCards(t, in, ref, want)
	}
}

func TestInboxKeepsACardUntilItIsSentOrIgnored(t *testing.T) {
	for stage, open := range map[job.Stage]string{job.Undecided: "1-a", job.Sending: "1-a", job.Sent: "", job.Ignored: ""} {
		t.Run(string(stage), func(t *testing.T) {
			card := draft("1-a", issue(1), 0)
			in := inboxOf(t, card)
			card.Stage = stage
			must(t, in.Save(card))
			wantCards(t, in, issue(1), open)
			if got, err := in.Get(card.ID); err != nil || got.Stage != stage {
				t.Errorf("Get: %q, %v", got.Stage, err)
			}
			if _, err := in.Decided(issue(1)); errors.Is(err, ErrNoCard) != (open != "") {
				t.Errorf("Decided: %v", err)
			}
		})
	}
}

func TestInboxHasNoSuchCard(t *testing.T) {
	in := inboxOf(t, draft("1-a", issue(1), 0))
	for _, id := range []string{"", "2-a", "../open/1-a", "1-a\x00", strings.Repeat("1", 300)} {
		if _, err := in.Get(id); !errors.Is(err, ErrNoCard) {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

func TestInboxListsPastAnUnreadableCard(t *testing.T) {
	for text, want := range map[string]string{`{"version": 99}`: "a newer hb", `{"vers`: "damaged"} {
		in := inboxOf(t, draft("2-a", issue(2), 0))
		must(t, state.WriteFile(in.path("open", "1-a.json"), []byte(text)))
		if cards, err := in.List(job.Ref{}); len(cards) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %d cards and %v", text, len(cards), err)
		}
	}
}

func TestInboxDropsAFailedChange(t *testing.T) {
	in, refusal := inboxOf(t, draft("1-a", issue(1), 0)), errors.New("no")
	_, err := in.Change(t.Context(), "1-a", func(d *job.Draft) error {
		d.Stage = job.Sent
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	wantCards(t, in, issue(1), "1-a")
}

func TestInboxMarksOnlyUndecidedCardsStale(t *testing.T) {
	cards := []job.Draft{draft("1-a", issue(1), 0), draft("1-b", issue(1), 0)}
	cards[1].Stage = job.Sending
	in := inboxOf(t, cards...)
	must(t, in.MarkStale(t.Context(), cards, job.Issue{Item: job.Item{ID: "closed"}}))
	for id, want := range map[string]string{"1-a": "it has been closed", "1-b": ""} {
		if got, err := in.Get(id); err != nil || got.Stale != want {
			t.Errorf("%s: got %q and %v, want %q", id, got.Stale, err, want)
		}
	}
}

func TestInboxIsDue(t *testing.T) {
	for _, c := range []struct {
		name string
		then func(Inbox) error
		want bool
	}{
		{"after a card is saved", func(Inbox) error { return nil }, true},
		{"at its time", func(in Inbox) error { return in.Schedule(noon) }, true},
		{"before its time", func(in Inbox) error { return in.Schedule(noon.Add(time.Second)) }, false},
		{"never", func(in Inbox) error { return in.Schedule(time.Time{}) }, false},
		{"if the time is damaged", func(in Inbox) error { return state.WriteFile(in.path("due"), []byte("?")) }, true},
	} {
		in := inboxOf(t, draft("1-a", issue(1), 0))
		must(t, c.then(in))
		if got := in.Due(noon); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}

func TestInboxPrunesOnlyOldDecisions(t *testing.T) {
	cards := []job.Draft{draft("1-open", issue(1), 0), draft("1-old", issue(1), 0), draft("1-new", issue(1), 0)}
	cards[1].Stage, cards[2].Stage = job.Sent, job.Sent
	in, longAgo := inboxOf(t, cards...), time.Now().Add(-decidedLife-time.Hour)
	must(t, os.Chtimes(in.path("open", "1-open.json"), longAgo, longAgo))
	must(t, os.Chtimes(in.path("decided", "1-old.json"), longAgo, longAgo))
	must(t, in.Prune())
	for id, want := range map[string]error{"1-open": nil, "1-old": ErrNoCard, "1-new": nil} {
		if _, err := in.Get(id); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
}

func TestCacheReadsOnlyChangedCards(t *testing.T) {
	kept, edited, sent := draft("1-a", issue(1), 3), draft("2-a", issue(2), 2), draft("3-a", issue(3), 1)
	in := inboxOf(t, kept, edited, sent)
	var cache Cache
	before, err := cache.List(in)
	must(t, err)
	edited.Reply, sent.Stage = "Edited.", job.Sent
	must(t, errors.Join(in.Save(edited), in.Save(sent)))
	after, err := cache.List(in)
	must(t, err)
	if len(after) != 2 || after[0] != before[0] || after[1].Reply != edited.Reply {
		t.Errorf("got %+v, want the first card as it was cached, and the second edited", after)
	}
}
