package hub

import (
	"net/http"
	"strings"
	"testing"
)

func (w *world) git(arg ...string) string {
	w.Helper()
	return w.runGit(w.RepoDir("acme/shop"), arg...)
}

// onPull sends a mutation whose input names the pull request.
func (w *world) onPull(name, pr, more string) string {
	w.Helper()
	return w.ask("mutation{" + name + "(input:{pullRequestId:" + w.id(inPull(pr, "id")) + " " + more + "}){clientMutationId}}")
}

func (w *world) expectPull(pr, state, base string) {
	w.Helper()
	if got := w.pullState(pr); got.State != state || got.Base != base {
		w.Errorf("#%s is %s into %s, want %s into %s", pr, got.State, got.Base, state, base)
	}
}

func (w *world) expectMergeState(pr, want string) {
	w.Helper()
	w.ask(inPull(pr, "mergeable")) // starts the test merge
	w.expect(inPull(pr, "mergeStateStatus"), want)
}

func TestMergeMethods(t *testing.T) {
	for method, history := range map[string]string{
		"merge":  "owner: Headline\nowner: Change other.txt",
		"squash": "teammate: Headline\nowner: Change other.txt",
		"rebase": "teammate: Change more.txt\nteammate: Change fix.txt\nowner: Change other.txt",
	} {
		t.Run(method, func(t *testing.T) {
			w := start(t, shop)
			pr := w.as("teammate").propose("fix")
			old := w.pullState(pr).HeadCommit
			head := w.as("teammate").act("push", "fix", "more.txt", "more\n")
			w.act("push", "main", "other.txt", "other\n")
			how := "mergeMethod:" + strings.ToUpper(method) + `,commitHeadline:"Headline",commitBody:"Closes #1",expectedHeadOid:`
			w.contains(w.onPull("mergePullRequest", pr, how+`"`+old+`"`), "Head branch was modified")
			w.onPull("mergePullRequest", pr, how+`"`+head+`"`)

			if got := w.git("log", "--first-parent", "--format=%an: %s", "main"); got != history+"\nowner: Start the project" {
				t.Errorf("history:\n%s", got)
			}
			w.contains(w.git("ls-tree", "--name-only", "main"), "fix.txt\nmore.txt\nother.txt")
			if got := w.pullState(pr); got.MergeMethod != method || got.MergedBy != "owner" || got.MergeCommit != w.git("rev-parse", "main") {
				t.Errorf("state is %+v", got)
			}
			if closed := w.State().Issues[0].State == "closed"; closed == (method == "rebase") {
				t.Errorf("the commit's body closed the issue: %v", closed)
			}
		})
	}
}

func TestRebaseMeetsAResolvedConflictAgain(t *testing.T) {
	w := start(t, shop)
	pr := w.propose("fix")
	w.act("push", "main", "fix.txt", "other\n")
	w.expectMergeState(pr, "DIRTY")
	w.act("push", "fix", "fix.txt", "other\n")
	w.expectMergeState(pr, "CLEAN")
	w.contains(w.onPull("mergePullRequest", pr, "mergeMethod:REBASE"), "can't be rebased")
}

func TestRESTMerge(t *testing.T) {
	w := start(t, shop+"merge_methods: [squash]\n")
	pr := w.propose("fix")
	path, squash := "pulls/"+pr+"/merge", `{"merge_method":"squash"}`
	w.expect(inRepo("mergeCommitAllowed squashMergeAllowed"), "mergeCommitAllowed:false,squashMergeAllowed:true")
	w.contains(w.rest("PUT", path, ""), "405", "Merge commits are not allowed")
	w.contains(w.rest("PUT", path, `{"merge_method":"octopus"}`), "422")
	w.contains(w.rest("PUT", path, `{"merge_method":"squash","sha":"abc"}`), "409")
	w.contains(w.as("outsider").rest("PUT", path, squash), "403")
	w.contains(w.rest("PUT", "pulls/1/merge", squash), "404")
	w.act("draft", pr, "on")
	w.contains(w.rest("PUT", path, squash), "405", "still a draft")
	w.contains(w.rest("PUT", path+"-async", squash), "400")
	w.act("draft", pr, "off")

	for _, step := range []struct {
		after bool
		state string
	}{{false, "open"}, {true, "merged"}} {
		w.OnWrite(func(write Write) {
			if write.Name == "merge" && write.After == step.after {
				write.Drop()
			}
		})
		if _, err := w.send(http.MethodPut, "/repos/acme/shop/"+path, squash); err == nil {
			t.Error("a dropped write was answered")
		}
		w.expectPull(pr, step.state, "main")
	}
}

// mergeLater asks merge-async for a merge, and returns the path to poll.
func (w *world) mergeLater(pr, body string) string {
	w.Helper()
	path := "pulls/" + pr + "/merge-async"
	answer := w.rest("PUT", path, body)
	w.contains(answer, "202", "status:pending")
	_, rest, _ := strings.Cut(answer, "uuid:")
	uuid, _, _ := strings.Cut(rest, "}")
	return path + "/" + uuid
}

func (w *world) outcome(poll string) string {
	w.Helper()
	w.contains(w.rest("GET", poll, ""), "status:pending")
	return w.rest("GET", poll, "")
}

func TestAsyncMerge(t *testing.T) {
	w := start(t, shop+"rules: {main: {approvals: 1}}\n")
	pr := w.propose("fix")
	poll := w.mergeLater(pr, "")
	w.contains(w.rest("PUT", "pulls/"+pr+"/merge-async", ""), "409", poll[strings.LastIndex(poll, "/")+1:])
	w.contains(w.outcome(poll), "status:failed", "approving review")
	teammate := w.as("teammate")
	w.contains(teammate.outcome(teammate.mergeLater(pr, `{"bypass_rules":true}`)), "status:failed")

	w.act("async-merges", "hold")
	poll = w.mergeLater(pr, `{"bypass_rules":true}`)
	w.act("push", "fix", "late.txt", "late\n")
	w.act("async-merges", "run")
	w.contains(w.rest("GET", poll, ""), "status:failed", "Head branch was modified")

	poll = w.mergeLater(pr, `{"bypass_rules":true,"merge_method":"rebase"}`)
	w.contains(w.outcome(poll), "status:merged", w.git("rev-parse", "main"))
	w.contains(w.rest("PUT", "pulls/"+pr+"/merge-async", ""), "200", "status:merged")
	w.act("advance", "25h")
	w.contains(w.rest("GET", poll, ""), "404")
}

func TestBranchRules(t *testing.T) {
	w := start(t, shop)
	teammate, pr := w.as("teammate"), w.propose("fix")
	w.expect(inPull(pr, "mergeStateStatus reviewDecision"), "UNKNOWN", "reviewDecision:null")
	w.contains(w.rest("GET", "rules/branches/main", ""), "200 []")
	w.act("rules", "main", "checks=test", "approvals=1", "dismiss_stale", "up_to_date", "methods=squash")
	w.contains(w.rest("GET", "rules/branches/main", ""), "allowed_merge_methods:[squash]", "required_approving_review_count:1",
		"required_status_checks:[{context:test}]", "strict_required_status_checks_policy:true")
	refused := func(why string) {
		t.Helper()
		w.contains(teammate.onPull("mergePullRequest", pr, "mergeMethod:SQUASH"), why)
	}

	w.as("outsider").act("review", pr, "approve", "")
	w.expect(inPull(pr, "mergeStateStatus reviewDecision"), "BLOCKED", "REVIEW_REQUIRED")
	teammate.act("review", pr, "changes", "No")
	refused("Changes were requested")
	teammate.act("review", pr, "approve", "")
	refused("is expected")
	w.act("check", pr, "test", "cancelled")
	refused("is failing")
	w.act("check", pr, "test", "skipped")
	w.expect(inPull(pr, "mergeStateStatus reviewDecision"), "CLEAN", "APPROVED")
	w.act("check", pr, "lint", "failure")
	w.expect(inPull(pr, "mergeStateStatus statusCheckRollup{contexts(first:9){nodes{...on CheckRun{name isRequired(pullRequestNumber:6)}}}}"),
		"UNSTABLE", "{name:test,isRequired:true},{name:lint,isRequired:false}")
	w.contains(teammate.onPull("mergePullRequest", pr, ""), "method is not allowed")

	w.act("push", "fix", "more.txt", "more\n")
	w.expect(inPull(pr, "reviewDecision reviews(last:1){nodes{state}}"), "REVIEW_REQUIRED", "DISMISSED")
	w.act("push", "main", "other.txt", "other\n")
	w.expectMergeState(pr, "BEHIND")
	refused("not up to date")

	w.onPull("mergePullRequest", pr, "") // An administrator is not asked.
	w.expectPull(pr, "merged", "main")
	w.contains(w.rest("PUT", "pulls/"+w.propose("other")+"/merge", ""), "200")
}

func TestMergeQueue(t *testing.T) {
	w := start(t, shop+"rules: {main: {queue: squash}}\n").as("teammate")
	first, second, third := w.propose("a"), w.propose("b"), w.propose("c")
	w.act("push", "b", "a.txt", "a conflict\n")
	w.contains(w.onPull("mergePullRequest", first, ""), "through the merge queue")
	w.contains(w.rest("PUT", "pulls/"+first+"/merge", ""), "405")
	poll := w.mergeLater(first, "")
	w.contains(w.outcome(poll), "status:enqueued")
	w.onPull("enqueuePullRequest", second, "")
	w.act("enqueue", third)
	w.expect(inPull(third, "isMergeQueueEnabled mergeQueueEntry{position}"), "true", "position:3")

	w.act("push", "c", "more.txt", "more\n")
	w.expect(inPull(third, "mergeQueueEntry{position}"), "mergeQueueEntry:null")
	w.act("enqueue", third)
	w.expect("mutation{dequeuePullRequest(input:{id:"+w.id(inPull(third, "id"))+"}){mergeQueueEntry{pullRequest{isInMergeQueue}}}}", "isInMergeQueue:false")
	w.act("enqueue", third)
	w.act("eject", third)
	w.act("enqueue", third)

	w.act("land", third)
	w.contains(w.git("log", "--format=%s", "main"), "Add c (#8)\nAdd a (#6)\nStart")
	if got := w.pullState(second); got.State != "open" || got.QueuePosition != 0 {
		t.Errorf("the entry that conflicts is %+v", got)
	}
	w.contains(w.rest("GET", poll, ""), "status:enqueued")
}

func TestDeletingABase(t *testing.T) {
	stack := func(board string) (*world, string) {
		w := start(t, board)
		lower, upper := w.propose("hb/lower"), w.propose("upper")
		w.act("retarget", upper, "hb/lower")
		w.act("merge", lower, "squash")
		return w, upper
	}
	w, upper := stack(shop + "delete_branch_on_merge: true\n")
	w.expectPull(upper, "open", "main")
	w.contains(w.rest("DELETE", "git/refs/heads/hb/lower", ""), "422", "does not exist")
	w.contains(w.rest("DELETE", "git/refs/heads/main", ""), "422")

	w, upper = stack(shop)
	w.contains(w.rest("DELETE", "git/refs/heads/hb/lower", ""), "204")
	w.expectPull(upper, "closed", "hb/lower")
	w.contains(w.onPull("reopenPullRequest", upper, ""), "Could not open")
}

func TestAPushMerges(t *testing.T) {
	w := start(t, shop+"rules: {main: {approvals: 1}}\n")
	pr, other, dir := w.propose("fix"), w.propose("other"), t.TempDir()
	w.act("edit", pr, "Closes #1")
	remote := func(login string) string { return "http://x:" + w.Token(login) + "@" + Host + "/acme/shop.git" }
	w.runGit(dir, "clone", "-q", "--branch", "fix", remote("owner"), ".")
	out, _ := w.try(dir, "git", "push", remote("teammate"), "fix:main")
	w.contains(out, "Protected branch")
	w.runGit(dir, "push", "origin", "fix:main")
	if got := w.pullState(pr); got.State != "merged" || got.MergeMethod != "push" || w.State().Issues[0].State != "closed" {
		t.Errorf("after the push: %+v", got)
	}
	w.expectPull(other, "open", "main")
}
