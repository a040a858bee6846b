// Package queue decides what to work on: Survey reads the board, Pick ranks
// what it shows, and Admit has the last word on one issue, read in full. Pick
// and Admit do no I/O, so a dry run and a real beat cannot disagree.
package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/persona"
)

// Rules are the config, the personas and a beat's flags.
type Rules struct {
	*config.Config
	File    string // the config, as messages name it
	Team    persona.Team
	Persona string  // only this persona's items; with Issue, the persona to use
	Harness string  // instead of the configured one
	Issue   job.Ref // only this issue, even during a back-off
}

// Snapshot is the part of the board that has been surveyed.
type Snapshot struct {
	Board job.Board
	Items []job.Item // in board order within each column and priority
	// Horizon is the last rank known well enough to pick from: an item of a
	// later rank may be behind one that has not been read yet.
	Horizon int
}

// Verdict is an item and what holds it back.
type Verdict struct {
	job.Item
	job.Skip
}

// Decision is the items worth a closer look, best first, and why the others are not.
type Decision struct {
	Queue   []job.Item
	Skipped []Verdict
}

// Pick ranks started work before Todo, then by priority, then by position.
func Pick(s Snapshot, notes Notes, r Rules, now time.Time) Decision {
	d := Decision{Skipped: make([]Verdict, 0, len(s.Items))}
	for _, it := range s.Items {
		skip, noted := notes.recall(it, now)
		if repo, configured := r.Find(it.Repo.String()); !configured {
			skip = foreign("%s is not in the config", it.Repo)
		} else if it.Repo = repo.Repo; !noted && !r.mayHaveRecord(it, notes) { // as the config spells it
			skip = r.screenNew(it)
		}
		switch {
		case skip != nil:
			d.Skipped = append(d.Skipped, Verdict{it, *skip})
		case r.rank(it, s.Board) <= s.Horizon:
			d.Queue = append(d.Queue, it)
		}
	}
	slices.SortStableFunc(d.Queue, func(a, b job.Item) int { return cmp.Compare(r.rank(a, s.Board), r.rank(b, s.Board)) })
	return d
}

// todoRank is the rank of the first priority in Todo. No field has this many options.
const todoRank = 1000

func (r Rules) rank(it job.Item, board job.Board) int {
	rank := job.IndexName(board.Priority.Names(), it.Priority)
	if rank < 0 {
		rank = len(board.Priority.Options)
	}
	if r.Status.IsTodo(it.Status) {
		rank += todoRank
	}
	return rank
}

// mayHaveRecord reports whether the item could need a chore although it is not ready for a session.
func (r Rules) mayHaveRecord(it job.Item, notes Notes) bool {
	return job.HasName(r.Status.Started(), it.Status) || slices.Contains(notes.Watched, it.Card) ||
		r.Status.IsTodo(it.Status) && it.Children > 0
}

// Glance settles an item from its record alone, where it can, which saves reading the issue.
func Glance(it job.Item, rec job.Record, r Rules, now time.Time) *job.Skip {
	if rec.Version == 0 {
		return r.screenNew(it)
	}
	return held(rec, now)
}

func held(rec job.Record, now time.Time) *job.Skip {
	if !rec.Held(now) {
		return nil
	}
	// Look again soon: the end of a session need not show on the board.
	return &job.Skip{Standing: job.Running, Why: "another beat is working on it", Until: minTime(rec.Lease.Expires, now.Add(time.Minute))}
}

// screenNew is screen for an issue that hb has no reason to look for outside Todo and In Progress.
func (r Rules) screenNew(it job.Item) *job.Skip {
	if it.Open && it.Card != "" && !r.workable(it.Status) {
		return r.wrongColumn(it)
	}
	return r.screen(it)
}

// screen checks the conditions that hold whatever the record says.
func (r Rules) screen(it job.Item) *job.Skip {
	switch label := r.Queue.Label; {
	case !it.Open:
		return foreign("it is closed")
	case it.Archived:
		return foreign("it is archived")
	case label != "" && !job.HasName(it.Labels, label):
		return foreign("it lacks the label %s", label)
	case it.Card == "" && label == "":
		return foreign("it is not on the board")
	case it.Card == "":
		return nil
	case it.Blockers > 0:
		return waiting("it is blocked by %s", job.Plural(it.Blockers, "open issue"))
	case it.OpenChildren > 0:
		return waiting("it has %s", job.Plural(it.OpenChildren, "open sub-issue"))
	}
	return nil
}

func (r Rules) workable(column string) bool {
	return r.Status.IsTodo(column) || job.SameName(column, r.Status.InProgress)
}

func (r Rules) wrongColumn(it job.Item) *job.Skip {
	if it.Status == "" {
		return foreign("it has no status")
	}
	return foreign("it is in %s", it.Status)
}

func foreign(format string, args ...any) *job.Skip {
	return &job.Skip{Standing: job.Foreign, Why: fmt.Sprintf(format, args...)}
}

func waiting(format string, args ...any) *job.Skip {
	return &job.Skip{Standing: job.Waiting, Why: fmt.Sprintf(format, args...)}
}

func minTime(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
