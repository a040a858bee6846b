package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/machine"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/persona"
)

// lookBack is how far a machine's first beat looks for summons, so that one that keeps no state between beats misses none.
const lookBack = 24 * time.Hour

// summons is the source of the requests that trusted people make in comments. The board has no say in them.
type summons struct{}

func (summons) Kind() job.Kind { return job.SummonsJob }

func (m summons) interest(cfg *config.Config) *survey.Interest {
	return &survey.Interest{
		Kind:    m.Kind(),
		Covers:  func(job.Repo) bool { return cfg.Summons.Enabled },
		From:    sinceSetUp,
		Ignores: func(a job.Activity, from time.Time) bool { return a.Posts == 0 && a.Created.Before(from) }, // it has no place for a new summons
	}
}

func sinceSetUp(sofar, began, setUp time.Time) time.Time {
	return cmp.Or(sofar, job.Later(cmp.Or(setUp, began), began.Add(-lookBack)))
}

func (m summons) items(_ context.Context, s *Search) iter.Seq2[job.Item, error] { return s.unread(m) }

// screen takes one request to see that a change asks for nothing, as most do.
func (m summons) screen(ctx context.Context, s *Search, c *Candidate) error {
	is, err := s.readNew(ctx, c.Item)
	if err == nil && !isSummoned(s.facts(m.Kind(), is)) {
		c.Skip = notSummoned()
	}
	return err
}

func (m summons) remember(s *Search, c Candidate) { s.settleUnread(m, c) }

func (m summons) settle(_ context.Context, s *Search, f Facts, own bool) {
	if skip := m.Admit(f).Skip; own && skip != nil && skip.Standing == job.Skipped {
		s.notes.MarkRead(m.Kind(), f.Issue)
	}
}

func notSummoned() *job.Skip { return job.Skipped.Because("nobody has summoned hb") }

// counts reports whether a post is new enough to be a summons.
func counts(f Facts, p job.Post) bool {
	return !p.At.Before(job.Later(f.Since, f.Now.Add(-job.SummonsLife)))
}

// isSummoned reports whether anyone has asked for a session on the issue. If not, its record need not be read.
func isSummoned(f Facts) bool {
	return slices.ContainsFunc(f.Issue.AllPosts(), func(p job.Post) bool {
		if !counts(f, p) {
			return false
		}
		c := flow.CommandIn(p, f.Config.Summons)
		return c.IsSummons() || c.IsRetry()
	})
}

// request is a summons that awaits its answer.
type request struct {
	post    job.Post
	command flow.Command
	text    string
}

// unanswered finds the oldest summons that has been neither answered nor taken back by `/hb stop`.
func unanswered(f Facts) (oldest request, found bool) {
	rec := f.Record
	repeatable := rec.LastSession().Kind == job.SummonsJob && rec.Phase != job.PhaseLeft
	var last request
	for _, p := range f.Issue.AllPosts() {
		repeats := last.command.Name != "" && (rec.Call(p.ID).Post != "" || repeatable && !p.At.Before(rec.Since()))
		switch c := flow.CommandIn(p, f.Config.Summons); {
		case c.IsSummons():
			last = request{p, c, p.Text}
		case c.IsRetry() && repeats:
			last = request{p, last.command, last.text + "\n\n" + p.Text}
		default:
			found = found && !c.IsStop()
			continue
		}
		answered := rec.Call(p.ID).Answered || f.Issue.Has(job.Summons{Post: p.ID}.Key())
		if !found && counts(f, p) && !answered {
			oldest, found = last, true
		}
	}
	return oldest, found
}

func (m summons) Admit(f Facts) Decision {
	is, rec := f.Issue, f.Record
	asked, found := unanswered(f)
	if !found && (rec.Pending == nil || rec.Pending.Kind != m.Kind()) {
		return f.skip(notSummoned())
	}
	if d, owed := f.owed(); owed {
		return d
	}
	post := asked.post
	j, rec := f.newJobOnBase(m.Kind())
	j.Reason = job.Summoned
	j.Summons = &job.Summons{Post: post.ID, At: post.At, Author: post.Author, Text: asked.text, Subject: is.ID, Thread: post.Thread}
	onPull := is.IsPull || post.ID != is.Body.ID && !slices.ContainsFunc(is.Posts, func(p job.Post) bool { return p.ID == post.ID })
	if onPull {
		j.Summons.Subject = is.Pull.ID
	}
	p, namedHarness, known := whoAnswers(f, asked.command.Name)
	refusal := whyDecline(f, *j.Summons, known)
	if refusal == "" {
		j = limitAccess(f, f.staff(j, p, namedHarness), p, asked.command, onPull)
		refusal = whyNotHere(f, j)
	}
	if refusal != "" {
		j.Chore, j.Summons.Note = job.Decline, refusal
	}
	return Decision{Job: j, Record: rec}
}

// whoAnswers finds the persona for a name. A harness works as the labels' persona if that one writes.
func whoAnswers(f Facts, name string) (p persona.Persona, namedHarness string, known bool) {
	if p, found := f.Team.Find(name); found {
		return p, "", true
	}
	p = f.Team.Route(f.Issue.Labels)
	if p.Access != job.Write {
		p = f.Team.Get(persona.Generalist)
	}
	return p, name, slices.Contains(harness.Names(), name)
}

func whyDecline(f Facts, s job.Summons, known bool) string {
	is, tries := f.Issue, f.Record.Call(s.Post).Tries
	rename, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed && !c.Trusted })
	base, _ := flow.BaseOf(f.Flow())
	switch {
	case !known:
		return "That names no persona or harness. Use one of `" + strings.Join(slices.Concat(f.Team.Names(), harness.Names()), "`, `") + "`."
	case tries >= f.Config.Limits.Issue.Failures:
		return fmt.Sprintf("hb gave up, because %s for this were cut short. Ask again to start afresh.", job.Plural(tries, "session"))
	case !job.IsBranchName(base):
		return "The last `/hb base` names no branch. Say it again, then ask again."
	case !is.Body.Trusted && !is.Body.Edited.Before(s.At) || !rename.At.Before(s.At):
		return "Someone without write access changed the title or description after you asked. Read it, then ask again."
	}
	return ""
}

// whyNotHere declines what this machine cannot do at all, since a person waits for the answer.
func whyNotHere(f Facts, j job.Job) string {
	switch err := f.Lacks(j); {
	case errors.Is(err, machine.ErrRunsOutsidersCode):
		return "This pull request comes from a fork, and `" + j.Harness + "` cannot read code without running what is in it. Ask `claude` instead."
	case err != nil:
		return "The machine that took this lacks `" + j.Harness + "`, or a tool that `" + j.Persona + "` needs. `hb doctor` there says which."
	}
	return ""
}

// limitAccess points the job at its branch, and takes write access away where it may not push.
func limitAccess(f Facts, j job.Job, p persona.Persona, c flow.Command, onPull bool) job.Job {
	j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done, job.Progress, job.Blocked}}
	var why string
	if onPull {
		j, why = aimAtPull(f, j, c.Name)
	} else if f.Issue.Pull == nil && f.needsPlan(p, f.Record) {
		why = "this work needs an approved plan first, which the board's job provides"
	}
	if onPull && c.Verb == "review" {
		j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done}, Review: true}
	} else if why != "" && p.Access == job.Write {
		j.Summons.Note = "hb changed nothing, because " + why + "."
	}
	if j.Access == job.Write && (j.Choices.Review || why != "") {
		j.Access = job.Read
	}
	return j
}

// aimAtPull points the job at the issue's pull request, and says why it may not push there, if it may not.
func aimAtPull(f Facts, j job.Job, name string) (_ job.Job, why string) {
	pull := f.Issue.Pull
	j.Base, j.Branch, j.Pull = pull.Base, pull.Branch, pull.Number
	if pull.Fork || !pull.Open { // its branch is not in the repository, or may be gone
		j.Branch, j.Head = fmt.Sprintf("pull/%d", pull.Number), pullHead(pull.Number)
	}
	switch {
	case pull.Fork:
		j.Access = job.Untrusted
		return j, "this pull request comes from a fork, whose code it neither runs nor pushes to"
	case !pull.Open:
		return j, "this pull request is closed"
	case pull.Branch == f.Issue.Home.DefaultBranch:
		return j, "it never pushes to the default branch"
	case !f.Config.Summons.MayPush(name, pull.Branch):
		return j, "`summons.branches` does not let it push to this branch"
	}
	return j, ""
}

func pullHead(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }
