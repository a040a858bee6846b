package queue

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/persona"
)

// Summoned reports whether anyone has given an order on the issue since then. If not, its record need not be read.
func (r Rules) Summoned(is job.Issue, since time.Time) bool {
	return slices.ContainsFunc(is.AllPosts(), func(p job.Post) bool {
		if p.At.Before(since) {
			return false
		}
		o := r.order(p)
		return o.summons() || o.name == again
	})
}

// request is a summons that awaits its answer.
type request struct {
	job.Post
	order
	text string
}

// unanswered finds the oldest summons that has been neither answered nor taken back by `/hb stop`.
func (r Rules) unanswered(f Facts) (oldest request, found bool) {
	rec, posts := f.Record, f.Issue.AllPosts()
	repeatable := len(rec.Sessions) > 0 && rec.Sessions[len(rec.Sessions)-1].Source == job.FromSummons
	var last request
	for _, p := range posts {
		switch o := r.order(p); {
		case o.summons():
			last = request{p, o, p.Text}
		case o.name == again && last.name != "" && (rec.Call(p.ID).Post != "" || repeatable && !p.At.Before(rec.Since())):
			last = request{p, last.order, last.text + "\n\n" + p.Text}
		default:
			found = found && o.name != stop
			continue
		}
		if !found && !p.At.Before(f.Since) && !rec.Call(p.ID).Answered && !f.Issue.Has(job.Summons{Post: p.ID}.Key()) {
			oldest, found = last, true
		}
	}
	return oldest, found
}

// admitSummons is Admit for an issue or pull request that may hold a summons. The board has no say in it.
func (r Rules) admitSummons(j job.Job, f Facts) (job.Job, job.Record, *job.Skip) {
	is, rec := f.Issue, f.Record
	asked, found := r.unanswered(f)
	if !found && (rec.Pending == nil || rec.Pending.Source != job.FromSummons) {
		return j, rec, foreign("nobody has summoned hb")
	}
	if j, skip := r.settle(j, f, held(rec, f.Now)); skip != nil || j.Chore != "" {
		return j, rec, skip
	}
	s := &job.Summons{Post: asked.ID, At: asked.At, Author: asked.Author, Text: asked.text, Subject: is.ID, Thread: asked.Thread}
	onPull := is.IsPull || asked.ID != is.Body.ID && !slices.ContainsFunc(is.Posts, func(p job.Post) bool { return p.ID == asked.ID })
	if onPull {
		s.Subject = is.Pull.ID
	}
	j.Source, j.Reason, j.Summons = job.FromSummons, job.Summoned, s

	p, harness, known := r.cast(asked.name, is.Item)
	rename, _ := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed && !c.Trusted })
	switch {
	case !known:
		s.Note = "That names no persona or harness. Use one of `" + strings.Join(slices.Concat(r.Team.Names(), config.Harnesses()), "`, `") + "`."
	case rec.Call(s.Post).Tries >= r.Limits.Issue.Failures:
		s.Note = fmt.Sprintf("hb gave up, because %s for this were cut short. Ask again to start afresh.", job.Plural(rec.Call(s.Post).Tries, "session"))
	case !is.Body.Trusted && !is.Body.Edited.Before(s.At) || !rename.At.Before(s.At):
		s.Note = "Someone without write access changed the title or description after you asked. Read it, then ask again."
	}
	if s.Note != "" {
		j.Chore = job.Decline
		return j, rec, nil
	}

	j.Persona, j.Harness, j.Model, j.Access = p.Name, harness, p.Models[harness], p.Access
	j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done, job.Progress, job.Blocked}}
	var why string
	if j.Access == job.Write && is.Pull == nil && !rec.Approved && (p.PlanFirst || job.HasName(is.Labels, r.Labels.PlanFirst)) {
		why = "this work needs an approved plan first, which the board's job provides"
	}
	if onPull {
		why = r.onPull(&j, is, asked.name)
	}
	if onPull && asked.verb == "review" {
		j.Choices = job.Choices{Outcomes: []job.Outcome{job.Done}, Review: true}
	} else if why != "" && p.Access == job.Write {
		s.Note = "hb changed nothing, because " + why + "."
	}
	if j.Access == job.Write && (j.Choices.Review || why != "") {
		j.Access = job.Read
	}
	return j, rec, nil
}

// cast finds who answers to a name. A harness works as the labels' persona if that one writes.
func (r Rules) cast(name string, it job.Item) (p persona.Persona, harness string, known bool) {
	if p, known = r.Team.Find(name); known {
		return p, r.HarnessFor(p, it.Repo), true
	}
	if p = r.Team.Route(it.Labels); p.Access != job.Write {
		p = r.Team.Get(persona.Generalist)
	}
	return p, name, slices.Contains(config.Harnesses(), name)
}

// onPull points the job at the issue's pull request, and says why it may not push there, if it may not.
func (r Rules) onPull(j *job.Job, is job.Issue, name string) (why string) {
	pull := is.Pull
	j.Base, j.Branch, j.Pull = pull.Base, pull.Branch, pull.Number
	if pull.Fork || !pull.Open { // its branch is not in the repository, or may be gone
		j.Branch, j.Head = fmt.Sprintf("pull/%d", pull.Number), pullHead(pull.Number)
	}
	switch {
	case pull.Fork:
		j.Access = job.Untrusted
		return "this pull request comes from a fork, whose code it neither runs nor pushes to"
	case !pull.Open:
		return "this pull request is closed"
	case pull.Branch == is.Home.DefaultBranch:
		return "it never pushes to the default branch"
	case !r.Summons.MayPush(name, pull.Branch):
		return "`summons.branches` does not let it push to this branch"
	}
	return ""
}

func pullHead(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }
