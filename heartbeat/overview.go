package heartbeat

import (
	"cmp"
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"hb/heartbeat/harness"
	"hb/heartbeat/job"
	"hb/heartbeat/queue"
	"hb/internal/state"
)

// mostLooks is how many issues an overview reads one by one. The survey speaks for the others.
const mostLooks = 20

// Overview is the board as a beat would see it.
type Overview struct {
	Project string // its address
	Next    *Next  // in a dry run
	Items   []Line // the queue in its order, then the rest
	More    bool   // Todo has more than is listed
}

// Next is the job that a beat would start with.
type Next struct {
	job.Job
	Limits harness.Limits
	Prompt string // exactly what the agent would get, but for what only its workspace can tell
}

// Line is one item, and where it stands.
type Line struct {
	Repo     string     `json:"repo"`
	Issue    int        `json:"issue"`
	Title    string     `json:"title"`
	Status   string     `json:"status"`
	Priority string     `json:"priority,omitempty"`
	Persona  string     `json:"persona"`
	Source   job.Source `json:"source,omitempty"`
	Chore    job.Chore  `json:"chore,omitempty"`
	job.Skip
}

// DryRun finds the job that a beat would do, and says why it passes over the
// other items. It writes nothing, here or on GitHub.
func (r *Runner) DryRun(ctx context.Context) (Overview, error) {
	pauses, err := r.Pauses().Active()
	if err != nil {
		return Overview{}, err
	}
	scratch, err := os.MkdirTemp("", "hb-dry-run-")
	if err != nil {
		return Overview{}, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // it holds only copies of records
	dry, notes := *r, r.loadNotes()
	dry.State = state.Dir(scratch)
	s, err := dry.openSearch(ctx, notes, pauses, true)
	if err != nil {
		return Overview{}, err
	}
	return s.list(ctx, true)
}

// Overview says where the items stand. It reads no more than an idle beat would, unless items have changed.
func (r *Runner) Overview(ctx context.Context) (Overview, error) {
	pauses, _ := r.Pauses().Active() // StandingsOn reports a damaged file
	s, err := r.openSearch(ctx, r.loadNotes(), pauses, false)
	if err != nil {
		return Overview{}, err
	}
	defer r.saveNotes(&s.notes)
	if !r.records(r.Repos[0].Repo).Mirror.Exists() {
		s.fetch(ctx, job.Repo{}) // for what other machines have spent
	}
	return s.list(ctx, false)
}

func (s *search) list(ctx context.Context, dry bool) (Overview, error) {
	o := Overview{Project: s.board.URL}
	skipped := s.pick().Skipped
	if !s.survey.Complete() && s.Issue.Number == 0 {
		if err := s.survey.More(ctx); err != nil {
			return o, err
		}
		skipped = s.pick().Skipped
	}
	// Behind a long Todo column's first, the survey alone speaks for the rest.
	long := !s.survey.Complete()
	if dry && !long && s.Issue.Number == 0 {
		s.readAhead(ctx)
	}
	var others []Line
	looks, listed := 0, map[job.Ref]bool{}
	for it, err := range s.candidates(ctx) {
		if err != nil {
			return o, err
		}
		c := candidate{Facts: queue.Facts{Issue: job.Issue{Item: it}}}
		settled := !dry && (s.Status.IsTodo(it.Status) || s.notes.Ready(it, s.GitHub.Now()))
		if !settled && (looks < mostLooks && (!long || !s.Status.IsTodo(it.Status)) || dry && o.Next == nil) {
			looks++
			if c, err = s.consider(ctx, it); err != nil {
				return o, err
			}
		}
		if it.Source != "" && (c.job.Source == "" || c.skip != nil && c.skip.Standing == job.Foreign) {
			continue // a change that asks for nothing, or was not read
		}
		line := s.line(c)
		if listed[it.Ref] = true; c.skip != nil && c.skip.Standing != job.Ready {
			others = append(others, line)
			continue
		}
		o.Items = append(o.Items, line)
		if dry && o.Next == nil && c.skip == nil && c.job.Chore == "" {
			if o.Next, err = s.preview(ctx, c); err != nil {
				return o, err
			}
		}
		s.held = s.held || it.Source == "" && (!dry || o.Next != nil) // the rest of Todo is not needed
	}
	for _, v := range skipped {
		if !listed[v.Ref] && s.Issue.Number == 0 {
			others = append(others, s.line(candidate{Facts: queue.Facts{Issue: job.Issue{Item: v.Item}}, skip: &v.Skip}))
		}
	}
	o.Items, o.More = slices.Concat(o.Items, others), !s.survey.Complete()
	return o, nil
}

// readAhead reads side by side the Todo items that list is about to look at.
func (s *search) readAhead(ctx context.Context) {
	var group errgroup.Group
	group.SetLimit(5)
	items := s.pick().Queue
	for _, it := range items[:min(len(items), mostLooks)] {
		if s.Status.IsTodo(it.Status) {
			group.Go(func() error { _, err := s.readNew(ctx, it); return err })
		}
	}
	_ = group.Wait() // the look itself meets any error again
}

func (s *search) line(c candidate) Line {
	it := c.Issue.Item
	line := Line{
		Repo: it.Repo.String(), Issue: it.Number, Title: it.Title, Status: it.Status, Priority: it.Priority,
		Persona: cmp.Or(c.job.Persona, s.PersonaFor(it, c.Record).Name), Source: cmp.Or(c.job.Source, job.FromBoard), Chore: c.job.Chore, Skip: job.Skip{Standing: job.Ready},
	}
	if c.skip != nil {
		line.Skip = *c.skip
	}
	return line
}

func (s *search) preview(ctx context.Context, c candidate) (*Next, error) {
	err := s.readLogs(ctx, c.Issue)
	req := s.request(s.promptFacts(c.job, c.Issue, c.Record), c.budget)
	return &Next{Job: c.job, Limits: req.Limits, Prompt: harness.Input(req)}, err
}
