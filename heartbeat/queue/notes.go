package queue

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"hb/heartbeat/job"
	"hb/internal/state"
)

const (
	// mostWatched cards are asked for by id in a survey, which keeps its cost at 3 points.
	mostWatched = 20
	// noteLife bounds the harm of a change that no fingerprint shows, such as a person gaining write access.
	noteLife = 24 * time.Hour
)

// Notes are this machine's earlier verdicts. They make an idle beat cost one
// request: an item is read again only when it has changed or its timer is due.
// They are a cache, and losing them loses nothing.
type Notes struct {
	Rules string          `json:"rules"` // the verdicts hold only under these
	Items map[string]Note `json:"items"`
	// Watched are the cards of open issues that this machine has worked on,
	// oldest first. They are followed out of the surveyed columns.
	Watched []string `json:"watched"`
	// Day is all machines' sessions, as of this machine's last look at the records.
	Day []job.Session `json:"day"`
	// Feeds follow each repository's changes, for each source.
	Feeds map[string]*Feed `json:"feeds"`

	changed bool
}

// Note is a verdict on one state of an item.
type Note struct {
	Fingerprint string    `json:"fingerprint"`
	Skip        job.Skip  `json:"skip"`
	Expires     time.Time `json:"expires"`
}

// LoadNotes reads the notes at path, without the verdicts made under other rules.
func LoadNotes(path string, r Rules) Notes {
	notes, _ := state.Load[Notes](path)
	h := fnv.New64a()
	_ = json.NewEncoder(h).Encode(r.Config) // a hash takes any write
	for _, p := range r.Team {
		fmt.Fprint(h, p.Name, p.Label)
	}
	if rules := fmt.Sprintf("%x", h.Sum64()); notes.Rules != rules || notes.Items == nil {
		notes.Rules, notes.Items = rules, map[string]Note{}
	}
	if notes.Feeds == nil {
		notes.Feeds = map[string]*Feed{}
	}
	return notes
}

// Save writes the notes if they have changed.
func (n *Notes) Save(path string, now time.Time) error {
	if !n.changed {
		return nil
	}
	n.changed = false
	maps.DeleteFunc(n.Items, func(_ string, note Note) bool { return now.After(note.Expires) })
	return state.Save(path, n)
}

func (n Notes) recall(it job.Item, now time.Time) (skip *job.Skip, known bool) {
	note, ok := n.Items[it.Key()]
	if !ok || !now.Before(note.Expires) || note.Fingerprint != it.Fingerprint() {
		return nil, false
	}
	if note.Skip.Standing == job.Ready {
		return nil, true
	}
	return &note.Skip, true
}

// Ready reports whether the item needed a session when it was last read, and has not changed since.
func (n Notes) Ready(it job.Item, now time.Time) bool {
	skip, known := n.recall(it, now)
	return known && skip == nil
}

// Add notes a verdict.
func (n *Notes) Add(it job.Item, skip job.Skip, now time.Time) {
	expires := now.Add(noteLife)
	if !skip.Until.IsZero() {
		expires = minTime(expires, skip.Until)
	}
	n.Items[it.Key()], n.changed = Note{it.Fingerprint(), skip, expires}, true
}

// Watch follows a card, or stops following it.
func (n *Notes) Watch(card string, follow bool) {
	if i := slices.Index(n.Watched, card); i >= 0 {
		n.Watched, n.changed = slices.Delete(n.Watched, i, i+1), true
	}
	if follow && card != "" {
		n.Watched, n.changed = append(newest(n.Watched, 10*mostWatched), card), true
	}
}

// SetDay notes the last 24 hours' sessions.
func (n *Notes) SetDay(sessions []job.Session) { n.Day, n.changed = sessions, true }

// Spend brings one run's part in the day up to date from its record.
func (n *Notes) Spend(run string, rec job.Record) {
	day := slices.DeleteFunc(n.Day, func(s job.Session) bool { return s.Run == run })
	if s, counted := rec.Session(run); counted {
		day = append(day, s)
	}
	n.SetDay(day)
}

func newest(cards []string, n int) []string { return cards[max(0, len(cards)-n):] }
