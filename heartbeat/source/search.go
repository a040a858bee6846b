package source

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"hb/heartbeat/flow"
	"hb/heartbeat/lease"
	"hb/heartbeat/machine"
	"hb/heartbeat/pause"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// Search is one survey of GitHub, and the closer looks that follow from it.
type Search struct {
	machine *machine.Machine
	only    Only
	survey  *survey.Survey
	board   job.Board
	notes   *survey.Notes
	pauses  []pause.Pause
	bases   []job.BaseState

	mu   sync.Mutex // guards read
	read map[github.Reading]job.Issue

	fetched map[job.Repo]error // nil until the records have been fetched
	enough  map[job.Kind]bool  // no more items of this kind need be asked for
	assumed []assumption
}

// Candidate is an item and the job that it needs, or why it gets none.
type Candidate struct {
	Source Source
	Item   job.Item // as its source named it
	Looked bool     // into it. If not, only the item is known
	Facts  Facts
	Stored lease.Stored // its record, as it was read

	Job    job.Job    // zero if the item was not read, or needs none
	Record job.Record // as it is to stand when the job starts
	Budget float64

	Skip *job.Skip
	// Postponed means that the skip is this machine's or today's, and not the issue's.
	Postponed bool
	Lacks     error // the skip is something that a person must install
	Missing   bool  // GitHub has no such issue
}

// IsNews reports whether people would want to hear of the candidate. Most
// changes in a repository ask for nothing, but every item on the board has a standing.
func (c Candidate) IsNews() bool {
	surveyed := c.Item.Activity.Number == 0
	return surveyed || c.Looked && (c.Skip == nil || c.Skip.Standing != job.Skipped)
}

// Options say how to search.
type Options struct {
	Only   Only
	Pauses []pause.Pause
	// Explain also reads some of the items that the board's filter keeps out, to be able to say why.
	Explain bool
}

func newSearch(ctx context.Context, m *machine.Machine, o Options) *Search {
	return &Search{machine: m, only: o.Only, pauses: o.Pauses, bases: m.Bases(ctx), notes: m.Notes(ctx), read: map[github.Reading]job.Issue{}, enough: map[job.Kind]bool{}}
}

// Open makes the survey, which is one request. Close keeps what the search has learnt.
func Open(ctx context.Context, m *machine.Machine, o Options) (s *Search, err error) {
	cfg := m.Config
	if cfg.Project == nil && !cfg.Summons.Enabled && !cfg.Triage.Enabled {
		return nil, &config.Error{File: cfg.File, Key: "project", Problem: "is missing and summons are off, so there is no work to find", Remedy: "add `project: OWNER/NUMBER`"}
	}
	s = newSearch(ctx, m, o)
	var interests []survey.Interest
	for _, src := range All(nil) {
		if in := src.interest(cfg); in != nil {
			interests = append(interests, *in)
		}
	}
	s.survey, err = survey.Open(ctx, m.GitHub, cfg, s.notes, interests, o.Explain)
	if err != nil {
		return nil, err
	}
	s.board = s.survey.Board()
	return s, nil
}

// Close saves the notes.
func (s *Search) Close(ctx context.Context) { s.machine.SaveNotes(ctx, s.notes) }

// Board is the Project, or zero without one.
func (s *Search) Board() job.Board { return s.board }

// Notes are what this machine remembers.
func (s *Search) Notes() *survey.Notes { return s.notes }

// Survey is what has been read of the board.
func (s *Search) Survey() *survey.Survey { return s.survey }

// Only is what the search is narrowed to.
func (s *Search) Only() Only { return s.only }

// PassedOver is an item of the board that Pick has ruled out.
func (s *Search) PassedOver(p survey.Passed) Candidate {
	return Candidate{Source: board{}, Item: p.Item, Facts: s.facts(job.BoardJob, job.Issue{Item: p.Item}), Skip: &p.Skip}
}

// Enough keeps the search from asking GitHub for more items of a kind.
func (s *Search) Enough(kind job.Kind) { s.enough[kind] = true }

func (s *Search) now() time.Time { return s.machine.GitHub.Now() }

// Pick ranks the board's items.
func (s *Search) Pick() survey.Decision {
	return survey.Pick(s.withAssumptions(s.survey.Snapshot()), s.notes, s.machine.Config, s.now())
}

// Candidates is the one loop that chooses work. It yields the items of each
// source in turn, best first. It looks into those for which look holds, and
// yields the others as they are. An error that comes with a candidate is about that item alone.
func (s *Search) Candidates(ctx context.Context, look func(job.Kind, job.Item) bool) iter.Seq2[Candidate, error] {
	return func(yield func(Candidate, error) bool) {
		clear(s.enough)
		for _, src := range All(s.notes.Day()) {
			for it, err := range src.items(ctx, s) {
				c := Candidate{Source: src, Item: it, Facts: s.facts(src.Kind(), job.Issue{Item: it})}
				if err == nil && look(src.Kind(), it) {
					c.Looked = true
					err = s.consider(withIssue(ctx, it.Ref), &c)
				}
				if !yield(c, err) {
					return
				}
			}
		}
	}
}

// consider finds an item's job: it screens the item, reads it in full, asks its
// source, and checks that the session can start here and now.
func (s *Search) consider(ctx context.Context, c *Candidate) error {
	err := c.Source.screen(ctx, s, c)
	if err == nil && c.Skip == nil {
		err = s.admit(ctx, c)
	}
	switch {
	case errors.Is(err, lease.ErrUnreadable):
		c.Skip = job.NeedsPerson.Because("%v", err).LookAgainAt(s.now())
	case github.Is(err, github.NotFound):
		c.Skip, c.Missing = noSuchIssue(), true
	case err != nil:
		return err
	}
	if c.Skip == nil || c.Skip.Standing != job.Runnable {
		c.Source.remember(s, *c)
	}
	if c.Skip == nil && c.Job.NeedsSession() {
		s.checkStart(c, guess{})
	}
	if c.Skip != nil {
		LogSkip(zerolog.Ctx(ctx).With().Str("phase", string(flow.PhaseOf(c.Stored.Record))).Logger().WithContext(ctx), *c)
	}
	return nil
}

func noSuchIssue() *job.Skip { return job.Skipped.Because("there is no such issue") }

// withIssue names an issue in each line that is logged under the returned context.
func withIssue(ctx context.Context, ref job.Ref) context.Context {
	return zerolog.Ctx(ctx).With().Stringer("issue", ref).Logger().WithContext(ctx)
}

// LogSkip says why a candidate is passed over.
func LogSkip(ctx context.Context, c Candidate) {
	zerolog.Ctx(ctx).Debug().Str("source", string(c.Source.Kind())).Str("why", c.Skip.Why).Msg("skip")
}

func (s *Search) facts(kind job.Kind, is job.Issue) Facts {
	m, now := s.machine, s.now()
	return Facts{Config: m.Config, Team: m.Team, Only: s.only, Now: now, Issue: is, Board: s.board, Bases: s.bases, Since: s.notes.Since(kind, is.Repo, now), Lacks: m.Lacks}
}

// admit reads the record and the issue, and gives the source the last word.
func (s *Search) admit(ctx context.Context, c *Candidate) error {
	if err := s.loadRecord(ctx, c); err != nil {
		return err
	}
	kind, rec := c.Source.Kind(), c.Stored.Record
	var is job.Issue
	for usedUp := true; usedUp; {
		var err error
		is, err = s.readOnce(ctx, s.Reading(c.Item, rec))
		if err != nil {
			return err
		}
		rec, usedUp = flow.BranchUsedUp(rec, is)
	}
	is, err := s.machine.Records(job.BoardJob, is.Repo).WithRelatives(ctx, is)
	if err != nil {
		return err
	}
	c.Facts = s.facts(kind, is)
	c.Facts.Record = rec
	c.decide()
	return nil
}

func (c *Candidate) decide() {
	d := c.Source.Admit(c.Facts)
	c.Job, c.Record, c.Skip = d.Job, d.Record, d.Skip
}

// unread yields the changed items that a source follows.
func (s *Search) unread(src Source) iter.Seq2[job.Item, error] {
	var repos []job.Repo
	for _, repo := range s.machine.Config.Repos {
		repos = append(repos, repo.Repo)
	}
	items := s.notes.Unread(*src.interest(s.machine.Config), repos, s.only.Issue, s.now())
	return func(yield func(job.Item, error) bool) {
		for it := range slices.Values(items) {
			if !yield(it, nil) {
				return
			}
		}
	}
}

// settleUnread is remember for such a source. A change stays unread until it has no more jobs to give.
func (s *Search) settleUnread(src Source, c Candidate) {
	if c.Skip != nil {
		s.notes.Settle(src.Kind(), c.Item, *c.Skip)
	}
}

// Settle notes what an issue waits for once a job has written to it, so that the next idle beat need not read it.
func Settle(ctx context.Context, m *machine.Machine, run job.Run, board job.Board, is job.Issue, rec job.Record) {
	s := newSearch(ctx, m, Options{})
	defer s.Close(ctx)
	s.board = board
	for _, src := range All(nil) {
		f, own := s.facts(src.Kind(), is), src.Kind().Private() == run.Job.Kind.Private()
		if own {
			f.Record = rec
		}
		src.settle(ctx, s, f, own)
	}
	s.notes.Spend(run.ID, rec)
}
