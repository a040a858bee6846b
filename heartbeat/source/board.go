package source

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"hb/heartbeat/flow"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
)

// mostChildren is how many sub-issues an issue may have and still be split again.
const mostChildren = 20

// board is the source of the issues on the Project.
type board struct{}

func (board) Kind() job.Kind { return job.BoardJob }

func (board) interest(*config.Config) *survey.Interest { return nil }

// items reads more of the board only when the items so far have led to nothing.
func (b board) items(ctx context.Context, s *Search) iter.Seq2[job.Item, error] {
	return func(yield func(job.Item, error) bool) {
		if s.only.Issue.Number != 0 {
			yield(job.Item{Ref: s.only.Issue}, nil)
			return
		}
		seen := map[string]bool{}
		for {
			for _, it := range s.Pick().Queue {
				if !seen[it.ID] && !yield(it, nil) {
					return
				}
				seen[it.ID] = true
			}
			if s.enough[b.Kind()] || s.survey.Complete() {
				return
			}
			if err := s.survey.More(ctx); err != nil {
				yield(job.Item{}, err)
				return
			}
		}
	}
}

// screen first checks what would keep a session back anyway, which costs no
// request. Then it sees whether the record alone settles the item.
func (b board) screen(ctx context.Context, s *Search, c *Candidate) error {
	it, cfg, f := c.Item, s.machine.Config, s.facts(b.Kind(), job.Issue{Item: c.Item})
	todo := cfg.Status.IsTodo(it.Status)
	mayNeedSession := it.OpenChildren == 0 && (it.Children == 0 || s.notes.Runnable(it, f.Now)) // a parent has chores, whatever holds sessions back
	if mayNeedSession && (todo || s.notes.Runnable(it, f.Now)) {
		// A session that had not ended may have been withdrawn, and then uses up none of the day.
		if s.fetched == nil && slices.ContainsFunc(s.notes.Day(), func(d job.Session) bool { return d.Outcome == "" }) {
			s.Fetch(ctx, job.Repo{})
		}
		// Only its record says whose turn it is on started work.
		c.Job = f.staff(job.Job{Ref: it.Ref, Kind: b.Kind()}, f.PersonaFor(it, job.Record{}), "")
		s.checkStart(c, guess{persona: !todo, day: true})
		if c.Skip != nil && (todo || c.Postponed) {
			return nil
		}
		c.Job, c.Skip = job.Job{}, nil
	}
	var early sync.WaitGroup
	defer early.Wait()
	if s.fetched == nil && todo { // most likely it has no record
		early.Go(func() { _, _ = s.readNew(ctx, it) }) // the full reading meets any error again
	}
	if err := s.loadRecord(ctx, c); err != nil || it.ID == "" {
		return err
	}
	c.Skip = leased(c.Stored.Record, f.Now)
	if c.Stored.Version == 0 {
		c.Skip = survey.ScreenNew(it, cfg)
	}
	return nil
}

func (board) remember(s *Search, c Candidate) {
	noted := s.notes.AsSurveyed(c.Facts.Issue)
	if c.Item.Card == "" && c.Item.ID != "" {
		noted = c.Item // the next survey will show it without a card too, so this is the state to recognise
	}
	switch {
	case c.Skip != nil:
		s.notes.Add(noted, *c.Skip, s.now())
		if is := c.Facts.Issue; is.HasRelatives() {
			s.notes.Follow(noted, is.Parent, flow.Follows(c.Facts.Flow()), s.survey.Snapshot(), s.now())
		}
	case c.Job.NeedsSession():
		s.notes.Add(noted, job.Skip{Standing: job.Runnable}, s.now())
	}
}

func (b board) settle(_ context.Context, s *Search, f Facts, own bool) {
	if !own {
		return
	}
	if f.Issue.HasRelatives() { // the verdict needs their records
		s.notes.ForgetWithFollowers(f.Issue.Item)
	} else if skip := b.Admit(f).Skip; skip != nil {
		s.notes.Add(s.notes.AsSurveyed(f.Issue), *skip, f.Now)
	}
	s.notes.Watch(f.Issue.Card, f.Issue.Open)
}

func (b board) Admit(f Facts) Decision {
	is := f.Issue
	if skip := survey.ScreenNew(is.Item, f.Config); skip != nil && f.Record.Version == 0 {
		return f.skip(skip)
	}
	if d, owed := f.owed(); owed {
		return d
	}
	if skip := cmp.Or(survey.Screen(is.Item, f.Config), screenRelatives(f), screenInFull(f)); skip != nil {
		if flow.MayStrandParts(f.Flow()) {
			skip = skip.LookAgainAt(f.Now)
		}
		return f.skip(skip)
	}
	if skip := screenOutsider(f); skip != nil {
		return holdForEdit(f, skip)
	}
	j, based := f.newJobOnBase(b.Kind())
	accepted := f.Flow()
	accepted.Record = flow.Accept(based, is)
	if is.Card == "" {
		j.Chore = job.Enqueue
		return Decision{Job: j, Record: accepted.Record}
	}
	rec, skip := flow.Wake(accepted)
	switch {
	case skip != nil:
		return f.skip(skip)
	case f.Config.Limits.Issue.Reached(rec.Tally) != "":
		j.Chore = job.Park
		return Decision{Job: j, Record: rec}
	}
	j = assign(j, f, rec)
	if skip := cmp.Or(screenRival(f), screenBase(f, j)); skip != nil && f.Only.Issue.Number == 0 {
		return f.skip(skip)
	}
	return Decision{Job: j, Record: rec}
}

// holdForEdit has people told, once, when an outsider's edit is all that holds up work that hb has begun.
func holdForEdit(f Facts, skip *job.Skip) Decision {
	if _, waits := flow.Wake(f.Flow()); waits != nil {
		return f.skip(skip.LookAgainAt(waits.Until))
	}
	if f.Record.Beats == 0 || f.Record.Phase == "" || f.Issue.Has(flow.EditKey(f.Record)) {
		return f.skip(skip)
	}
	return f.chore(job.Distrust)
}

// screenRival passes over an issue that a trusted person's pull request is about to close.
func screenRival(f Facts) *job.Skip {
	for _, p := range f.Issue.Pulls {
		if p.Open && p.Trusted && !strings.HasPrefix(p.Branch, job.BranchPrefix) && p.Branch != "" && f.Record.Proposal == nil {
			return job.Waiting.Because("%s's pull request #%d already closes it", p.Author, p.Number)
		}
	}
	return nil
}

// screenBase holds new work back from a base that fails verify. The top priority may be what mends it.
func screenBase(f Facts, j job.Job) *job.Skip {
	isNew := j.Access == job.Write && slices.Contains([]job.Reason{job.New, job.Approved, job.Continue, job.Answered, job.PartsClosed}, j.Reason)
	isTop := job.IndexName(f.Board.Priority.Names(), f.Issue.Priority) == 0
	if isNew && !isTop && f.Flow().BaseState(j.Base).Failing {
		return job.Waiting.Because("`verify` fails on its base, %s", j.Base)
	}
	return nil
}

// screenRelatives lets an issue onto the board whatever blocks it.
func screenRelatives(f Facts) *job.Skip {
	if f.Issue.Card == "" {
		return nil
	}
	return flow.Blocked(f.Flow())
}

// screenInFull holds the conditions that the survey cannot see.
func screenInFull(f Facts) *job.Skip {
	is := f.Issue
	run, isPart := is.SplitBy()
	base, _ := flow.BaseOf(f.Flow())
	switch assignee := f.Config.Queue.Assignee; {
	case assignee != "" && !job.HasName(is.Assignees, assignee):
		return job.Skipped.Because("it is not assigned to %s", assignee)
	case is.Locked:
		return job.Skipped.Because("its conversation is locked")
	case is.Home.DefaultBranch == "":
		return job.NeedsPerson.Because("the repository has no commits; push one").LookAgainAt(f.Now)
	case !job.IsBranchName(base):
		return job.NeedsPerson.Because("%q is not a branch's name; say `/hb base BRANCH` again", base)
	case isPart && is.Parent.Record.Pending != nil && is.Parent.Record.Pending.Run == run:
		return job.Waiting.Because("the split that made it is not finished").LookAgainAt(f.Now)
	}
	return nil
}

// screenOutsider lets an outsider's words through only if a trusted person
// queued the issue after they were last changed.
func screenOutsider(f Facts) *job.Skip {
	is, rec := f.Issue, f.Record
	rename, renamed := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed })
	if is.Body.Trusted && (!renamed || rename.Trusted) || rec.Accepted == is.Digest() {
		return nil
	}
	// hb often shares a trusted login, so its own labels and moves must not
	// count: nothing does that is older than its last write.
	_, queued := is.Last(func(c job.Change) bool {
		return flow.Queues(f.Flow(), c) && c.At.After(is.Body.Edited) && c.At.After(rename.At) && c.At.After(rec.Touched)
	})
	if queued {
		return nil
	}
	return job.NeedsPerson.Because("someone without write access wrote or changed it; read it, then queue it again by its label, assignee or column")
}

// assign gives a session its persona, its access and the outcomes that it may end with.
func assign(j job.Job, f Facts, rec job.Record) job.Job {
	is := f.Issue
	p := f.PersonaFor(is.Item, rec)
	j = f.staff(j, p, "")
	j.Reason, j.Below = rec.Reason, flow.BelowOf(f.Flow())
	if isReview(f, rec) {
		j.Access, j.MayRun, j.Pull = job.Read, true, is.Pull.Number
		j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done}, Review: true}
		return j
	}
	j.Choices = job.Choices{
		Outcomes: []job.Outcome{job.Done, job.Progress, job.Blocked, job.Plan, job.Route, job.Escalate, job.Split},
		Personas: f.workers(), Priorities: f.Board.Priority.Names(),
	}
	j.Choices = flow.WithThreads(j.Choices, f.Flow())
	forbid := func(outcomes ...job.Outcome) {
		j.Choices.Outcomes = slices.DeleteFunc(j.Choices.Outcomes, func(o job.Outcome) bool { return slices.Contains(outcomes, o) })
	}
	revises := p.Access == job.Write && !rec.PlanApproved && rec.Reason == job.Revise
	switch {
	case rec.Consultation != nil && rec.Consultation.To == p.Name:
		j.Reason, j.Access = job.Consulted, job.Read
		forbid(job.Progress, job.Plan, job.Route, job.Split)
	case rec.Proposal == nil && (f.needsPlan(p, rec) || revises):
		j.Access = job.Read
		forbid(job.Done, job.Progress)
	}
	if is.Depth >= f.Config.Limits.Issue.Depth || is.Children >= mostChildren {
		forbid(job.Split)
	}
	return j
}

// workers are the personas that an issue can be handed to. One that is there only to review is not.
func (f Facts) workers() []string {
	reviewer, _ := f.Team.Find(f.Config.Review)
	onlyReviews := reviewer.Access != job.Write && !reviewer.Default
	return slices.DeleteFunc(f.Team.Names(), func(name string) bool { return onlyReviews && name == reviewer.Name })
}

func isReview(f Facts, rec job.Record) bool {
	return rec.Reason == job.Reviewing && f.Config.Review != "" && f.Issue.Pull != nil
}

// PersonaFor is the persona that the labels name, unless the record or a flag says otherwise.
func (f Facts) PersonaFor(it job.Item, rec job.Record) persona.Persona {
	routed := f.Team.Route(it.Labels)
	var name string
	switch {
	case isReview(f, rec):
		name = f.Config.Review
	case f.Only.Persona != "" && f.Only.Issue.Number != 0:
		name = f.Only.Persona
	case rec.Consultation != nil:
		name = rec.Consultation.To
	case rec.Proposal != nil && routed.Access != job.Write:
		name = rec.Proposal.Author
	}
	if p, ok := f.Team.Find(name); ok {
		return p
	}
	return routed
}
