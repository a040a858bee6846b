package contract

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
)

// pull is a pull request that adds one file.
type pull struct {
	job.Item
	ref, head, file string
}

func (w *world) pull(body string) pull {
	p := pull{ref: w.namespace("refs/heads") + "/work", file: unique()}
	p.head = w.commit(w.home.DefaultBranch, p.file)
	w.wire.wait()
	w.must(w.mirror.Push(w.ctx, git.Update{Ref: p.ref, To: p.head}))
	opened, err := w.gh.OpenPull(w.ctx, w.home.ID, strings.TrimPrefix(p.ref, "refs/heads/"), job.PullEffect{Base: w.home.DefaultBranch, Title: "hb-contract", Body: body})
	w.must(err)
	p.Repo, p.IsPull = w.repo, true
	p.Number, err = strconv.Atoi(path.Base(opened.URL))
	w.must(err)
	p.ID = w.read(p.Item).ID
	w.afterwards(opened.URL, func(ctx context.Context) error { return w.gh.Dismiss(ctx, p.Item) })
	return p
}

func (w *world) review(p pull, stance job.Stance, lines ...int) error {
	r := job.ReviewEffect{Commit: p.head, Stance: stance, Body: "a review"}
	for _, line := range lines {
		r.Inline = append(r.Inline, job.Remark{Path: p.file, Line: line, Text: "a remark"})
	}
	return w.gh.Review(w.ctx, p.ID, r)
}

func (w *world) thread(p pull) string {
	w.Helper()
	reviews := w.read(p.Item).Pull.Reviews
	if len(reviews) != 1 || len(reviews[0].Remarks) != 1 {
		w.Fatalf("got %+v, want one review with one remark", reviews)
	}
	return reviews[0].Remarks[0].Thread
}

// refs/pull/N/head follows the branch, and the issue that the pull request closes shows it.
func pullHead(w *world) {
	it := w.issue(github.NewIssue{})
	p := w.pull(fmt.Sprint("Closes #", it.Number))
	ref := fmt.Sprintf("refs/pull/%d/head", p.Number)
	w.eventually(ref, p.head, func() any { return w.tip(ref) })
	p.head = w.commit(p.head, unique())
	w.wire.wait()
	w.must(w.mirror.Push(w.ctx, git.Update{Ref: p.ref, To: p.head}))
	other := w.newMirror()
	w.eventually(ref+", fetched after a push", p.head, func() any {
		w.must(other.Fetch(w.ctx, ref))
		id, err := other.Run(w.ctx, "rev-parse", ref)
		w.must(err)
		return id
	})
	w.eventually("the issue's pull requests: number, head", []any{p.Number, p.head}, func() any {
		var found []any
		for _, state := range w.read(it).Pulls {
			found = append(found, state.Number, state.Head)
		}
		return found
	})
}

func reviews(w *world) {
	p := w.pull("")
	w.refused("approving one's own pull request", w.review(p, job.Approving))
	w.refused("requesting changes on it", w.review(p, job.Objecting))
	w.refused("a review with one line outside the diff", w.review(p, job.Commenting, 1, 500))
	// Posts counts a pending review too, which would block the next one.
	if left := w.read(p.Item).Pull; left.Posts+len(left.Threads) > 0 {
		w.Fatalf("the refused reviews left %d reviews or comments and %d threads", left.Posts, len(left.Threads))
	}
	w.must(w.review(p, job.Commenting, 2))
	thread := w.thread(p)
	w.tick()
	w.must(w.gh.Reply(w.ctx, thread, "a reply"))
	reviews := w.read(p.Item).Pull.Reviews
	if len(reviews) != 2 || len(reviews[1].Remarks) != 1 {
		w.Fatalf("got %+v, want the reply in a submitted review of its own", reviews)
	}
	wrapper, reply := reviews[1], reviews[1].Remarks[0]
	w.equal("the reply's review: body, comments", []any{wrapper.Text, wrapper.Inline}, []any{"", 1})
	w.equal("the reply: text, thread", []string{reply.Text, reply.Thread}, []string{"a reply", thread})
}

func pullOrder(w *world) {
	p, rival := w.pull(""), w.pull("")
	w.lifts("a comment", p.Item, rival.Item, func() error { return w.gh.Comment(w.ctx, p.ID, "a comment") })
	w.lifts("a review", p.Item, rival.Item, func() error { return w.review(p, job.Commenting, 1) })
	w.lifts("a thread reply", p.Item, rival.Item, func() error { return w.gh.Reply(w.ctx, w.thread(p), "a reply") })
}
