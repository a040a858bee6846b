package survey

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"hb/internal/config"
	"hb/internal/job"
)

// Snapshot is the part of the board that has been surveyed.
type Snapshot struct {
	Board job.Board
	Items []job.Item // in board order within each column and priority
	// Horizon is the last rank known well enough to pick from: an item of a
	// later rank may be behind one that has not been read yet.
	Horizon int

	signatures func() Signatures
}

// Passed is an item that is passed over, and why.
type Passed struct {
	Item job.Item
	Skip job.Skip
}

// Decision is the items worth a closer look, best first, and why the others are not.
type Decision struct {
	Queue   []job.Item
	Skipped []Passed
}

// Pick ranks started work before Todo, then by priority, then by position. It does no I/O.
func Pick(s Snapshot, notes *Notes, cfg *config.Config, now time.Time) Decision {
	s.signatures = sync.OnceValue(s.Signatures)
	d := Decision{Skipped: make([]Passed, 0, len(s.Items))}
	for _, it := range s.Items {
		skip, noted := notes.recallWith(it, now, s.signatures)
		repo, configured := cfg.Find(it.Repo.String())
		if configured {
			it.Repo = repo.Repo // as the config spells it
		}
		switch {
		case !configured:
			skip = job.Skipped.Because("%s is not in the config", it.Repo)
		case !noted && !mayHaveRecord(it, notes, cfg):
			skip = ScreenNew(it, cfg)
		}
		switch {
		case skip != nil:
			d.Skipped = append(d.Skipped, Passed{it, *skip})
		case rank(it, s.Board, cfg) <= s.Horizon:
			d.Queue = append(d.Queue, it)
		}
	}
	slices.SortStableFunc(d.Queue, func(a, b job.Item) int { return cmp.Compare(rank(a, s.Board, cfg), rank(b, s.Board, cfg)) })
	return d
}

// todoRank is the rank of the first priority in Todo. No field has this many options.
const todoRank = 1000

func rank(it job.Item, board job.Board, cfg *config.Config) int {
	rank := job.IndexName(board.Priority.Names(), it.Priority)
	if rank < 0 {
		rank = len(board.Priority.Options)
	}
	if it.OpenChildren > 0 { // it needs no session, and what is said on it steers its parts
		return -1
	}
	if cfg.Status.IsTodo(it.Status) {
		rank += todoRank
	}
	return rank
}

// mayHaveRecord reports whether the item could need a chore although it is not ready for a session.
func mayHaveRecord(it job.Item, notes *Notes, cfg *config.Config) bool {
	return job.HasName(cfg.Status.Started(), it.Status) || notes.Watches(it.Card) || cfg.Status.IsTodo(it.Status) && it.Children > 0
}

// ScreenNew is Screen for an issue without a record, which hb has no reason to look for outside Todo and In Progress.
func ScreenNew(it job.Item, cfg *config.Config) *job.Skip {
	if it.Open && it.Card != "" && !cfg.Status.Workable(it.Status) {
		return job.InWrongColumn(it)
	}
	return Screen(it, cfg)
}

// Screen says why an item gets no session, whatever its record holds.
func Screen(it job.Item, cfg *config.Config) *job.Skip {
	switch label := cfg.Queue.Label; {
	case !it.Open:
		return job.Skipped.Because("it is closed")
	case it.Archived:
		return job.Skipped.Because("it is archived")
	case label != "" && !job.HasName(it.Labels, label):
		return job.Skipped.Because("it lacks the label %s", label)
	case it.Card == "" && label == "":
		return job.Skipped.Because("it is not on the board")
	case it.Card == "":
		return nil
	case it.Blockers > 0 && it.ParentID == "": // a sub-issue may be stacked on its blockers
		return job.Waiting.Because("it is blocked by %s", job.Plural(it.Blockers, "open issue"))
	}
	return nil
}
