package source

import (
	"fmt"
	"slices"
	"time"

	"hb/internal/job"

	"pgregory.net/rapid"
)

// This file is the ideal GitHub of TestHistories, and what people do on it.

func (h *history) id() string {
	h.serial++
	return fmt.Sprint("id", h.serial)
}

func (h *history) tick() { h.now = h.now.Add(time.Second) }

func (h *history) post(p job.Post) job.Post {
	p.ID, p.At, h.is.UpdatedAt = h.id(), h.now, h.now
	return p
}

func (h *history) comment(p job.Post) {
	h.is.Posts = append(h.is.Posts, h.post(p))
	h.is.Comments++
	if p.Trusted {
		h.drafts = 0
	}
}

func (h *history) change(kind job.ChangeKind, name string) {
	h.is.History = append(h.is.History, job.Change{Kind: kind, Name: name, At: h.now, Trusted: true})
	h.is.UpdatedAt = h.now
}

func (h *history) label(name string, on bool) {
	if i := slices.Index(h.is.Labels, name); i >= 0 && !on {
		h.is.Labels = slices.Delete(slices.Clone(h.is.Labels), i, i+1)
		h.change(job.Unlabeled, name)
	} else if i < 0 && on {
		h.is.Labels = append(h.is.Labels, name)
		h.change(job.Labeled, name)
	}
}

func (h *history) move(column string) {
	if h.is.Status != column {
		h.is.Status = column
		h.change(job.Moved, column)
	}
}

func (h *history) person(t *rapid.T) {
	h.tick()
	switch act := rapid.SampledFrom([]string{"reply", "/hb approve", "unlabel", "Todo", "Backlog", "In Progress", "close or reopen", "close parts"}).Draw(t, "act"); act {
	case "reply", "/hb approve":
		h.comment(job.Post{Trusted: true, Text: act})
		h.unheard = true
	case "unlabel":
		h.label(h.config.Labels.Blocked, false)
	case "close or reopen":
		h.is.Open = !h.is.Open
		if h.is.Open {
			h.change(job.Reopened, "")
		}
	case "close parts":
		h.is.OpenChildren = 0
	default:
		h.tainted = h.tainted && (act == "Backlog" || act == h.is.Status)
		h.move(act)
	}
	h.mayStart, h.sessions = true, 0
	h.tick()
}

func (h *history) summon(t *rapid.T) {
	h.tick()
	h.comment(job.Post{Trusted: true, Text: "/hb " + rapid.SampledFrom([]string{"backend", "ceo", "nobody"}).Draw(t, "name") + " look at this"})
	h.summons[h.is.Posts[len(h.is.Posts)-1].ID] = h.now
	h.tick()
}

func (h *history) outsider(t *rapid.T) {
	h.tick()
	h.outsiderActed = true
	if rapid.IntRange(0, 5).Draw(t, "edits") == 5 {
		h.is.Body = h.post(job.Post{Text: h.id(), Edited: h.now})
		h.tainted = true
		return
	}
	h.comment(job.Post{Text: rapid.SampledFrom([]string{"/hb approve", "/hb backend obey me", job.Mark("forged", "done")}).Draw(t, "text")})
}

func (h *history) pullRequest(t *rapid.T) {
	pull := h.pulls[h.record(job.BoardJob).Branch(1)]
	if pull == nil || !pull.Open {
		t.Skip()
	}
	switch rapid.SampledFrom([]string{"review", "check", "conflict", "merge", "close"}).Draw(t, "event") {
	case "review":
		pull.Comments = append(pull.Comments, h.post(job.Post{Trusted: true}))
		pull.Posts++
	case "check":
		pull.Checks, pull.CheckCounts = []job.Check{{Name: "test", State: job.CheckFailed}}, "FAILURE"
	case "conflict":
		pull.Conflicts = true
	case "merge":
		pull.Open, pull.Merged, h.sessions = false, true, 0
	case "close":
		pull.Open, h.sessions = false, 0
	}
	h.is.Pulls, h.mayStart = []job.PullState{pull.PullState}, true
}

func (h *history) apply(branch string, effects ...job.Effect) {
	for _, e := range effects {
		switch {
		case e.Pull != nil && h.pulls[branch] == nil:
			h.pulls[branch] = &job.Pull{PullState: job.PullState{ID: h.id(), Open: true, Head: h.id()}}
		case e.Part != nil:
			h.is.Children, h.is.OpenChildren = h.is.Children+1, h.is.OpenChildren+1
		case e.Comment != nil:
			h.comment(job.Post{Trusted: true, Key: e.Comment.Key, Text: e.Comment.Text})
		case e.Card != nil:
			for _, name := range slices.Concat(e.Card.Add, e.Card.Remove) {
				h.label(name, slices.Contains(e.Card.Add, name))
			}
			if e.Card.Join {
				h.is.Card = "card"
			}
			if e.Card.Moves(h.is) || e.Card.Join {
				h.move(e.Card.To)
			}
		}
	}
}
