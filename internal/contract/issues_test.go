package contract

import (
	"slices"
	"strings"
	"time"

	"hb/internal/github"
	"hb/internal/job"
)

func labels(w *world) {
	name := unique()
	id := w.label(name)
	made := w.gh.Now()
	again, created, err := w.gh.EnsureLabel(w.ctx, w.repo, github.Label{Name: strings.ToUpper(name)})
	w.must(err)
	w.equal("the label in another case", again, id)
	if created {
		w.must(w.wire.byHand(w.token, "deleteLabel", map[string]string{"id": again}))
	}
	at := w.survey(github.Survey{Recent: []github.Recent{{Repo: w.repo, Size: 1, Label: name}}}).Recent[0].Labelled
	if at.Sub(made).Abs() > time.Minute {
		w.Errorf("the label's createdAt is %s, but it was made at %s", at, made)
	}
}

// Mutations in one request run in order, and one that fails neither undoes nor stops the others.
func batch(w *world) {
	names := []string{unique(), unique()}
	kept, dropped := w.label(names[0]), w.label(names[1])
	it := w.card(w.todo, "")
	err := w.gh.Edit(w.ctx, w.board, github.Edit{
		Issue: it.ID, Card: it.Card, Add: []string{kept, dropped}, Remove: []string{dropped}, BlockedBy: []string{it.ID}, Status: w.doing.ID,
	})
	w.refused("an issue that blocks itself", err)
	is := w.read(it)
	w.equal("the labels, from before the failure", is.Labels, names[:1])
	w.equal("the column, from after it", is.Status, w.doing.Name)
	w.edit(it, github.Edit{Add: []string{kept}, Remove: []string{dropped}, Status: w.doing.ID}) // repeating is no error
}

func links(w *world) {
	parent := w.issue(github.NewIssue{})
	first, second := w.issue(github.NewIssue{Parent: parent.ID}), w.issue(github.NewIssue{Parent: parent.ID})
	w.edit(second, github.Edit{BlockedBy: []string{first.ID}})
	// The outbox looks at these lists before it repeats a write, so they must not lag.
	w.equal("the sub-issues", len(w.read(parent).SubIssues), 2)
	if is := w.read(second); is.Parent == nil || is.Parent.ID != parent.ID || len(is.BlockedBy) != 1 || is.BlockedBy[0].ID != first.ID {
		w.Errorf("the parent is %v and the blockers are %v", is.Parent, is.BlockedBy)
	}
	counts := func() any {
		is := w.read(parent)
		return []int{is.Children, is.OpenChildren, w.read(second).Blockers}
	}
	w.eventually("children, open children, open blockers", []int{2, 2, 1}, counts)
	w.must(w.gh.Dismiss(w.ctx, first))
	w.eventually("the same, with one closed as not planned", []int{2, 1, 0}, counts)
}

// only returns an issue's one comment, which must show at once: hb looks for it before it posts again.
func (w *world) only(it job.Item) job.Post {
	w.Helper()
	posts := w.read(it).Posts
	if len(posts) != 1 {
		w.Fatalf("the issue has %d comments, want 1", len(posts))
	}
	return posts[0]
}

func edits(w *world) {
	it := w.issue(github.NewIssue{Body: "before"})
	w.must(w.gh.Comment(w.ctx, it.ID, job.Mark("key", "before")))
	comment := w.only(it)
	w.equal("the comment's marker", comment.Key, "key")
	for _, p := range []job.Post{w.read(it).Body, comment} {
		w.equal("before an edit: editor, no lastEditedAt", []any{p.Editor, p.Edited.IsZero()}, []any{"", true})
	}
	w.tick()
	w.must(w.wire.byHand(w.token, "updateIssue", map[string]string{"id": it.ID, "title": "hb-contract renamed", "body": "after"}))
	w.must(w.wire.byHand(w.token, "updateIssueComment", map[string]string{"id": comment.ID, "body": "after"}))
	for _, p := range []job.Post{w.read(it).Body, w.only(it)} {
		w.equal("after it: text, editor, later", []any{p.Text, p.Editor, p.Edited.After(p.At)}, []any{"after", w.home.Viewer, true})
	}
	w.equal("the new title is in the timeline", slices.ContainsFunc(w.read(it).History, func(c job.Change) bool { return c.Kind == job.Renamed }), true)
}

// hb asks about every account but its own, so here it is told that it is somebody else.
func permission(w *world) {
	it := w.issue(github.NewIssue{})
	w.wire.rewrite, w.wire.paths = strings.NewReplacer(`"viewer":{"login":"`, `"viewer":{"login":"not-`), nil
	defer func() { w.wire.rewrite = nil }()
	w.equal("a writer is trusted", w.read(it).Body.Trusted, true)
	if !slices.ContainsFunc(w.wire.paths, func(path string) bool { return strings.HasSuffix(path, "/"+w.home.Viewer+"/permission") }) {
		w.Errorf("the permission endpoint was not asked, only %v", w.wire.paths)
	}
}

func outsider(w *world) {
	if w.outsider == "" {
		w.Skip("HB_CONTRACT_OUTSIDER_TOKEN is not set")
	}
	it := w.issue(github.NewIssue{})
	w.must(w.wire.byHand(w.outsider, "addComment", map[string]string{"subjectId": it.ID, "body": "before"}))
	before := w.only(it)
	w.equal("an outsider is trusted", before.Trusted, false)
	w.must(w.wire.byHand(w.token, "updateIssueComment", map[string]string{"id": before.ID, "body": "after"}))
	after := w.only(it)
	w.equal("after a writer's edit: author, editor, trusted", []any{after.Author, after.Editor, after.Trusted}, []any{before.Author, w.home.Viewer, false})
}

// hb stays within 65,536 bytes. The true limit is reported as that many characters, or four times as many bytes.
func commentSize(w *world) {
	const limit = 65536
	it := w.issue(github.NewIssue{})
	w.must(w.gh.Comment(w.ctx, it.ID, strings.Repeat("x", limit)))
	w.refused("a comment past either limit", w.gh.Comment(w.ctx, it.ID, strings.Repeat("x", 4*limit+1)))
	w.equal("the length that was kept", len(w.only(it).Text), limit)
}

func reactions(w *world) {
	it := w.issue(github.NewIssue{})
	w.must(w.gh.Comment(w.ctx, it.ID, "a summons"))
	for _, post := range []string{it.ID, w.only(it).ID} {
		w.must(w.gh.React(w.ctx, post))
		w.equal("the same reaction again", w.gh.React(w.ctx, post), nil)
	}
}

// lifts checks that write gives it a later updatedAt and one more post, and puts it above rival among the recent changes.
func (w *world) lifts(what string, it, rival job.Item, write func() error) {
	w.Helper()
	var now job.Activity
	order := func() any {
		var found []int
		for _, a := range w.survey(github.Survey{Recent: []github.Recent{{Repo: w.repo, Pulls: it.IsPull, Size: 10}}}).Recent[0].Changes {
			if a.Number == it.Number {
				now = a
			}
			if a.Number == it.Number || a.Number == rival.Number {
				found = append(found, a.Number)
			}
		}
		return found
	}
	w.tick()
	w.must(w.gh.Comment(w.ctx, rival.ID, "ahead"))
	w.eventually("the order before "+what, numbers(rival, it), order)
	before := now
	w.tick()
	w.must(write())
	w.eventually("after "+what+": order, later, posts", []any{numbers(it, rival), true, before.Posts + 1}, func() any {
		found := order()
		return []any{found, now.Updated.After(before.Updated), now.Posts}
	})
}

func issueOrder(w *world) {
	it, rival := w.issue(github.NewIssue{}), w.issue(github.NewIssue{})
	w.lifts("a comment", it, rival, func() error { return w.gh.Comment(w.ctx, it.ID, "a comment") })
}
