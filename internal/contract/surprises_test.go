package contract

import (
	"fmt"
	"slices"
	"strings"

	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
)

// A Project's workflows overwrite a column that has just been set, and only their actor gives them away.
func workflows(w *world) {
	project, err := w.gh.SetupProject(w.ctx, w.project.Owner, w.project.Number)
	w.must(err)
	for _, name := range []string{"Pull request linked to issue", "Auto-close issue"} {
		if !slices.Contains(project.Workflows, name) {
			w.Fatalf("turn the workflow %q on; the Project has %q", name, project.Workflows)
		}
	}
	linked := w.card(w.todo, "")
	w.pull(fmt.Sprint("Closes #", linked.Number))
	w.tick()
	w.eventually("after linking a pull request: column, automated", []any{w.doing.Name, true}, func() any {
		move, _ := w.read(linked).LastMove()
		return []any{move.Name, move.Automated}
	})

	finished := w.card(w.todo, "")
	w.edit(finished, github.Edit{Status: w.done.ID})
	w.tick()
	w.eventually("after a move to Done: closed by a workflow", true, func() any {
		closing, _ := w.read(finished).Last(func(c job.Change) bool { return c.Kind == job.Closed })
		return closing.Automated
	})
	w.edit(finished, github.Edit{Reopen: true})
	w.equal("open after reopening", w.read(finished).Open, true)
}

// Asking whether a pull request conflicts starts the test, and a later read has the answer.
func testMerge(w *world) {
	p := w.pull("")
	w.eventually("tested, by id", false, func() any { return w.survey(github.Survey{Pulls: []string{p.ID}}).Pulls[p.ID].Untested })
}

// A reply joins its author's pending review, and a second review is refused.
func pendingReview(w *world) {
	p := w.pull("")
	w.must(w.review(p, job.Commenting, 1))
	thread := w.thread(p)
	w.must(w.wire.byHand(w.token, "addPullRequestReview", map[string]string{"pullRequestId": p.ID, "body": "a draft"}))
	w.equal("the pending review shows", w.read(p.Item).Pull.Drafting, true)
	w.refused("a reply", w.gh.Reply(w.ctx, thread, "a reply"))
	w.refused("another review", w.review(p, job.Commenting))
}

// Without its closing keyword a pull request leaves the issue, and can still be read by its id.
func unlinkedPull(w *world) {
	it := w.issue(github.NewIssue{})
	p := w.pull(fmt.Sprint("Closes #", it.Number))
	w.eventually("linked", 1, func() any { return len(w.read(it).Pulls) })
	w.must(w.wire.byHand(w.token, "updatePullRequest", map[string]string{"pullRequestId": p.ID, "body": fmt.Sprint("Part of #", it.Number)}))
	w.eventually("linked after the edit", 0, func() any { return len(w.read(it).Pulls) })
	w.equal("its number, by id", w.survey(github.Survey{Pulls: []string{p.ID}}).Pulls[p.ID].Number, p.Number)
}

// A field is found only by its exact name. A repository is found in any spelling, and the answer has the true one.
func names(w *world) {
	priority := w.board.Priority
	it := w.card(w.todo, priority.Options[0].ID)
	for name, want := range map[string]string{priority.Name: priority.Options[0].Name, strings.ToUpper(priority.Name): ""} {
		w.equal("the priority, as "+name, w.survey(github.Survey{Cards: []string{it.Card}, Priority: name}).Cards[0].Priority, want)
	}
	loud := w.repo
	loud.Name = strings.ToUpper(loud.Name)
	w.equal("the repository's name", w.survey(github.Survey{Recent: []github.Recent{{Repo: loud, Size: 1}}}).Recent[0].Name, w.repo.String())
}

// With only the scope repo, one field of a Project fails a whole read, and a branch with other workflow files is refused.
func narrowToken(w *world) {
	it, ref := w.issue(github.NewIssue{}), w.namespace("refs/heads")+"/work"
	token := w.narrowToken(w.T)
	if token == "" {
		w.Skip("HB_CONTRACT_NARROW_TOKEN is not set")
	}
	w.Setenv("GH_TOKEN", token)
	w.Setenv("GH_ENTERPRISE_TOKEN", token)
	narrow, err := github.Connect(w.repo.Host)
	w.must(err)
	_, err = narrow.Issue(w.ctx, github.Reading{Ref: it.Ref})
	w.must(err)
	_, err = narrow.Issue(w.ctx, github.Reading{Ref: it.Ref, Project: w.board.ID})
	w.equal("a read with the card lacks a scope", github.Is(err, github.MissingScope), true)

	mirror := git.NewMirror(w.mirror.Dir, w.mirror.URL, narrow.Token)
	local := "refs/made/" + unique()
	stream := fmt.Sprintf("commit %s\ncommitter hb <hb@invalid> 1 +0000\ndata 3\nAdd\nfrom refs/heads/%s^0\nM 644 inline .github/workflows/%s.yml\ndata 0\n",
		local, w.home.DefaultBranch, unique())
	_, err = mirror.Feed(w.ctx, stream, "fast-import", "--quiet")
	w.must(err)
	err = mirror.Push(w.ctx, git.Update{Ref: ref, To: local})
	w.equal("the push is refused for its workflow", err != nil && strings.Contains(err.Error(), "workflow"), true)
}
