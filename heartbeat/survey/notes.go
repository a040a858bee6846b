package survey

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/state"
	"hb/persona"
)

const (
	// mostWatched cards are asked for by id in a survey, which keeps its cost at 3 points.
	mostWatched = 20
	// noteLife bounds the harm of a change that no fingerprint shows, such as a person gaining write access.
	noteLife = 24 * time.Hour
)

// Notes are what this machine remembers from one survey to the next.
type Notes struct {
	cache   cache
	cursors cursors

	cacheChanged, cursorsChanged bool
}

// The cache makes an idle beat cost one request: an item is read again only when
// it has changed or its timer is due. Losing it loses nothing.
type cache struct {
	Rules string          `json:"rules"` // the verdicts hold only under these
	Items map[string]note `json:"items"`
	// Pulls are the ids of open pull requests that GitHub does not link to their issues, by the key of the issue's note.
	Pulls map[string]string `json:"pulls,omitempty"`
	// Priority is how the Project spells that field, if that is not as usual.
	Priority string `json:"priority,omitempty"`
	// Day is all machines' sessions, as of this machine's last look at the records.
	Day []job.Session `json:"day"`
}

// The cursors say what this machine has yet to look at. They cannot be worked out again.
type cursors struct {
	// Watched are the cards of open issues that this machine has worked on,
	// oldest first. They are followed out of the surveyed columns.
	Watched []string         `json:"watched"`
	Feeds   map[string]*feed `json:"feeds"` // by kind of job and repository
}

// A note is a verdict on one state of an item.
type note struct {
	Fingerprint string    `json:"fingerprint"`
	Skip        job.Skip  `json:"skip"`
	Expires     time.Time `json:"expires"`
	// Follows holds the state of the related issues that the verdict also depends on.
	Follows Signatures `json:"follows,omitempty"`
}

const cacheFile, cursorsFile = "notes.json", "cursors.json"

// NewNotes returns those of a machine that has seen nothing.
func NewNotes() *Notes {
	return &Notes{cache: cache{Items: map[string]note{}}, cursors: cursors{Feeds: map[string]*feed{}}}
}

// LoadNotes reads the notes in a folder, without the verdicts made under another
// config, team or set of failing bases. What cannot be read starts afresh, and the error says so.
func LoadNotes(dir string, cfg *config.Config, team persona.Team, bases ...job.BaseState) (*Notes, error) {
	n := NewNotes()
	cached, cacheErr := state.Load[cache](filepath.Join(dir, cacheFile))
	n.cache.Rules, n.cache.Day, n.cache.Priority = digest(cfg, team, bases), cached.Day, cached.Priority
	if cached.Rules == n.cache.Rules && cached.Items != nil {
		n.cache.Items, n.cache.Pulls = cached.Items, cached.Pulls
	}
	from := filepath.Join(dir, cursorsFile)
	if paths.Missing(from) { // they used to be kept with the cache, under the same names
		from = filepath.Join(dir, cacheFile)
		n.cursorsChanged = !paths.Missing(from)
	}
	stored, cursorsErr := state.Load[cursors](from)
	n.cursors.Watched = stored.Watched
	maps.Copy(n.cursors.Feeds, stored.Feeds)
	return n, errors.Join(cacheErr, cursorsErr)
}

func digest(cfg *config.Config, team persona.Team, bases []job.BaseState) string {
	h := fnv.New64a()
	_ = json.NewEncoder(h).Encode(cfg) // a hash takes any write
	for _, p := range team {
		fmt.Fprint(h, p.Name, p.Label)
	}
	for _, b := range bases {
		fmt.Fprint(h, b.Repo, b.Branch, b.Failing)
	}
	return fmt.Sprintf("%x", h.Sum64())
}

// Save writes what has changed.
func (n *Notes) Save(dir string, now time.Time) error {
	if n.cursorsChanged {
		if err := state.Save(filepath.Join(dir, cursorsFile), n.cursors); err != nil {
			return err
		}
		n.cursorsChanged = false
	}
	if !n.cacheChanged {
		return nil
	}
	n.cacheChanged = false
	maps.DeleteFunc(n.cache.Items, func(_ string, old note) bool { return now.After(old.Expires) })
	maps.DeleteFunc(n.cache.Pulls, func(key, _ string) bool { return n.cache.Items[key].Expires.IsZero() })
	return state.Save(filepath.Join(dir, cacheFile), n.cache)
}

func (n *Notes) recall(it job.Item, now time.Time) (skip *job.Skip, known bool) {
	noted, ok := n.cache.Items[it.Key()]
	if !ok || !now.Before(noted.Expires) || noted.Fingerprint != it.Fingerprint() {
		return nil, false
	}
	if noted.Skip.Standing == job.Runnable {
		return nil, true
	}
	return &noted.Skip, true
}

// Runnable reports whether the item needed a session when it was last read, and has not changed since.
func (n *Notes) Runnable(it job.Item, now time.Time) bool {
	skip, known := n.recall(it, now)
	return known && skip == nil
}

// Add notes a verdict.
func (n *Notes) Add(it job.Item, skip job.Skip, now time.Time) {
	expires := now.Add(noteLife)
	if !skip.Until.IsZero() {
		expires = job.Earlier(expires, skip.Until)
	}
	n.cache.Items[it.Key()] = note{Fingerprint: it.Fingerprint(), Skip: skip, Expires: expires}
	n.cacheChanged = true
}

// AsSurveyed returns an issue as a survey will show it. GitHub links only a pull request
// to the default branch with its issue, so from now on the survey asks for any other by its id.
func (n *Notes) AsSurveyed(is job.Issue) job.Item {
	it, pull := is.Item, is.Pull
	if is.Home.ID == "" { // it was not read, so it is as the survey showed it
		return it
	}
	delete(n.cache.Pulls, it.Key())
	if pull == nil || !pull.Open || is.IsPull || it.Links(pull.PullState) {
		return it
	}
	if n.cache.Pulls == nil {
		n.cache.Pulls = map[string]string{}
	}
	n.cache.Pulls[it.Key()] = pull.ID
	it.Pulls = append(slices.Clip(it.Pulls), pull.PullState)
	return it
}

// Forget drops the verdict on an item.
func (n *Notes) Forget(it job.Item) {
	delete(n.cache.Items, it.Key())
	n.cacheChanged = true
}

// Watches reports whether a card is followed.
func (n *Notes) Watches(card string) bool { return slices.Contains(n.cursors.Watched, card) }

// Watch follows a card, or stops following it.
func (n *Notes) Watch(card string, follow bool) {
	watched := slices.DeleteFunc(slices.Clone(n.cursors.Watched), func(old string) bool { return old == card })
	if follow && card != "" {
		watched = append(newest(watched, 10*mostWatched), card)
	}
	n.cursorsChanged = n.cursorsChanged || !slices.Equal(watched, n.cursors.Watched)
	n.cursors.Watched = watched
}

// Day is the sessions of the last 24 hours on all machines, as of this one's last look at the records.
func (n *Notes) Day() []job.Session { return n.cache.Day }

// SetDay notes them.
func (n *Notes) SetDay(sessions []job.Session) { n.cache.Day, n.cacheChanged = sessions, true }

// Spend brings one run's part in the day up to date from its record.
func (n *Notes) Spend(run string, rec job.Record) {
	day := slices.DeleteFunc(n.cache.Day, func(s job.Session) bool { return s.Run == run })
	if s, counted := rec.Session(run); counted {
		day = append(day, s)
	}
	n.SetDay(day)
}

func newest(cards []string, n int) []string { return cards[max(0, len(cards)-n):] }
