// Package status is what people read: where the items stand, the sessions on
// this machine, its history, and the open pull requests.
package status

import (
	"cmp"
	"context"
	"slices"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/internal/job"
)

// mostLooks is how many new or changed items an overview reads one by one. The survey speaks for the others.
const mostLooks = 20

// Overview is the board as a beat would see it.
type Overview struct {
	Project string // its address
	Items   []Line // the queue in its order, then the rest
	More    bool   // Todo has more than is listed
}

// Line is one item, and where it stands.
type Line struct {
	Repo     string         `json:"repo"`
	Issue    int            `json:"issue"`
	Title    string         `json:"title"`
	Status   string         `json:"status"`
	Priority string         `json:"priority,omitempty"`
	Persona  string         `json:"persona"`
	Source   journal.Source `json:"source,omitempty"`
	Chore    job.Chore      `json:"chore,omitempty"`
	job.Skip
}

// ReadOverview says where the items stand. It reads no more than an idle beat would, unless items have changed.
func ReadOverview(ctx context.Context, m *machine.Machine) (Overview, error) {
	pauses, _ := m.Pauses().Active() // StandingsOn reports a damaged file
	s, err := source.Open(ctx, m, source.Options{Pauses: pauses})
	if err != nil {
		return Overview{}, err
	}
	defer s.Close(ctx)
	if !m.Mirror(m.Config.Repos[0].Repo).Exists() {
		s.Fetch(ctx, job.Repo{}) // for what other machines have spent
	}
	return (&lister{machine: m, search: s}).list(ctx)
}

// Explain is an overview that also reads the items in line, at least as far as the first that would get a session.
func Explain(ctx context.Context, m *machine.Machine, s *source.Search) (Overview, error) {
	return (&lister{machine: m, search: s, closely: true}).list(ctx)
}

// lister turns a search's candidates into lines.
type lister struct {
	machine *machine.Machine
	search  *source.Search
	closely bool

	long         bool // Todo has more than the survey has read
	looks        int
	foundSession bool
}

func (l *lister) list(ctx context.Context) (Overview, error) {
	s := l.search
	wholeBoard := s.Only().Issue.Number == 0
	if wholeBoard && !s.Survey().Complete() {
		if err := s.Survey().More(ctx); err != nil {
			return Overview{}, err
		}
	}
	picked := s.Pick()
	l.long = !s.Survey().Complete()
	if l.closely && wholeBoard && !l.long {
		first := slices.Clone(picked.Queue[:min(len(picked.Queue), mostLooks)])
		s.ReadAhead(ctx, slices.DeleteFunc(first, func(it job.Item) bool { return !l.inTodo(it) }))
	}

	var queue, others []Line
	listed := map[job.Ref]bool{}
	for c, err := range s.Candidates(ctx, l.looksInto) {
		if err != nil {
			return Overview{}, err
		}
		if !c.IsNews() {
			continue
		}
		listed[c.Item.Ref] = true
		if c.Skip != nil && c.Skip.Standing != job.Runnable {
			others = append(others, lineOf(c))
			continue
		}
		queue = append(queue, lineOf(c))
		l.foundSession = l.foundSession || c.Looked && c.Skip == nil && c.Job.NeedsSession()
		if !l.closely || l.foundSession {
			s.Enough(job.BoardJob) // the rest of Todo is not needed
		}
	}
	for _, passed := range picked.Skipped {
		if wholeBoard && !listed[passed.Item.Ref] {
			others = append(others, lineOf(s.PassedOver(passed)))
		}
	}
	return Overview{Project: s.Board().URL, Items: slices.Concat(queue, others), More: !s.Survey().Complete()}, nil
}

func (l *lister) inTodo(it job.Item) bool { return l.machine.Config.Status.IsTodo(it.Status) }

// looksInto reports whether an item is worth a request. Behind the first of a long Todo column, the survey alone speaks for the rest.
func (l *lister) looksInto(kind job.Kind, it job.Item) bool {
	switch {
	case l.inTodo(it) && (it.Children > 0 || it.Blockers > 0):
		return true // only its relatives say whether it waits
	case !l.closely && (l.inTodo(it) || l.search.Notes().Runnable(it, l.machine.GitHub.Now())):
		return false
	case kind.MovesCard() && job.HasName(l.machine.Config.Status.Started(), it.Status):
		return true // only its record says whether it waits for a person
	case l.closely && !l.foundSession, l.looks < mostLooks && (!l.long || !l.inTodo(it)):
		l.looks++
		return true
	}
	return false
}

func lineOf(c source.Candidate) Line {
	it := c.Facts.Issue.Item
	line := Line{
		Repo: it.Repo.String(), Issue: it.Number, Title: it.Title, Status: it.Status, Priority: it.Priority,
		Persona: cmp.Or(c.Job.Persona, c.Facts.PersonaFor(it, c.Facts.Record).Name), Chore: c.Job.Chore,
		Source: cmp.Or(journal.SourceOf(c.Job), journal.Source(c.Source.Kind())),
		Skip:   job.Skip{Standing: job.Runnable},
	}
	if c.Skip != nil {
		line.Skip = *c.Skip
	}
	return line
}
