package hub

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func mutate(name, input, selection string) string {
	return "mutation{" + name + "(input:{" + input + "}){" + selection + "}}"
}

func (w *world) issueID(number int) string {
	return w.id(inRepo(fmt.Sprintf("issue(number:%d){id}", number)))
}

func TestMutationsRefuseWhatGitHubRefuses(t *testing.T) {
	w := start(t, shop)
	repo, first, bug := w.id(inRepo("id")), w.issueID(1), w.id(inRepo(`label(name:"BUG"){id}`))
	comment := func(subject, body string) string {
		return mutate("addComment", "subjectId:"+subject+`,body:"`+body+`"`, "commentEdge{node{viewerDidAuthor}}")
	}
	w.expect(comment(first, strings.Repeat("é", maxBody)), "viewerDidAuthor:true")
	w.expect(comment(first, strings.Repeat("x", maxBody+1)), "addComment:null", "maximum is 65536")
	w.expect(comment(repo, "x"), "NOT_FOUND")
	w.act("lock", "1")
	w.expect(comment(first, "x"), "locked")
	w.as("outsider").expect(mutate("addLabelsToLabelable", "labelableId:"+first+",labelIds:["+bug+"]", "clientMutationId"), "FORBIDDEN")
	w.expect(mutate("createLabel", "repositoryId:"+repo+`,name:"Bug",color:"ffffff"`, "label{id}"), "already been taken")
	w.expect(mutate("addSubIssue", "issueId:"+first+",subIssueId:"+w.issueID(3), "issue{id}"), "only have one parent")
	w.expect(mutate("addBlockedBy", "issueId:"+w.issueID(3)+",blockingIssueId:"+first, "issue{id}"), "already been taken")
	if got := w.State().Issues[0]; len(got.Comments) != 1 || len(got.Labels) != 1 {
		t.Errorf("a refused write left %d comments and labels %q", len(got.Comments), got.Labels)
	}
}

func TestSubIssuesAndBlockers(t *testing.T) {
	w := start(t, shop)
	w.expect(mutate("createIssue", "repositoryId:"+w.id(inRepo("id"))+`,title:"Part",parentIssueId:`+w.issueID(2)+",assigneeIds:["+w.id("{viewer{id}}")+"]",
		"issue{number assignees(first:1){nodes{login}}}"), "number:6", "login:owner")
	w.expect(mutate("closeIssue", "issueId:"+w.issueID(3), "issue{stateReason issueDependenciesSummary{blockedBy totalBlockedBy} parent{subIssuesSummary{total completed}}}"),
		"COMPLETED", "blockedBy:1,totalBlockedBy:2", "total:2,completed:1")
	w.act("advance", "2s")
	w.expect(inRepo(`issue(number:3){timelineItems(last:2,itemTypes:[PROJECT_V2_ITEM_STATUS_CHANGED_EVENT]){nodes{...on ProjectV2ItemStatusChangedEvent{status wasAutomated actor{login}}}}}`),
		"{status:Todo,wasAutomated:false,actor:{login:owner}},{status:Done,wasAutomated:false,actor:{login:github-project-automation}}")
}

func TestUpdatedAtAndEdits(t *testing.T) {
	w := start(t, shop)
	query := inRepo("issue(number:2){updatedAt}")
	before := w.ask(query)
	w.act("move", "2", "Todo")
	if after := w.ask(query); after != before {
		t.Errorf("a move changed %s to %s", before, after)
	}
	w.act("edit-comment", "2", "1", "Changed")
	if w.ask(query) == before {
		t.Error("editing a comment left updatedAt alone")
	}
	w.expect(inRepo("issue(number:2){comments(first:1){nodes{body author{login} editor{login}}}}"), "body:Changed,author:{login:teammate},editor:{login:owner}")
}

func TestProjectFromNothing(t *testing.T) {
	w := start(t, "repo: acme/shop\nproject: none\nissues: [{title: A}, {title: B}]")
	w.expect(inProject("id"), "NOT_FOUND")
	project := w.id(mutate("createProjectV2", "ownerId:"+w.id(inRepo("owner{id}"))+`,title:"Work",repositoryId:`+w.id(inRepo("id")), "projectV2{id}"))
	status := `field(name:"Status"){...on ProjectV2SingleSelectField{%s}}`
	field, todo := w.id(inProject(fmt.Sprintf(status, "id"))), w.id(inProject(fmt.Sprintf(status, "options{id}")))
	item := w.id(mutate("addProjectV2ItemById", "projectId:"+project+",contentId:"+w.issueID(1), "item{id}"))
	w.expect(mutate("updateProjectV2ItemFieldValue", "projectId:"+project+",itemId:"+item+",fieldId:"+field+",value:{singleSelectOptionId:"+todo+"}", "projectV2Item{type}"), "ISSUE")
	w.act("move", "2", "Done")
	w.expect(mutate("updateProjectV2Field", "fieldId:"+field+`,singleSelectOptions:[{id:`+todo+`,name:"Ready",color:GRAY,description:""},{name:"Done",color:GRAY,description:""}]`, "projectV2Field{__typename}"), "SingleSelect")
	if got := mapped(w.State().Issues, func(i IssueState) string { return i.Status }); !slices.Equal(got, []string{"Ready", ""}) {
		t.Errorf("only the option sent with its id should keep its items: %q", got)
	}
}

func TestPullRequestLife(t *testing.T) {
	w := start(t, shop+"workflows: [closed, linked]\n")
	open := func(head string) string {
		return mutate("createPullRequest", "repositoryId:"+w.id(inRepo("id"))+`,baseRefName:"main",headRefName:"`+head+`",title:"Fix",body:"Closes #1"`, "pullRequest{number}")
	}
	pr := func(selection string) string { return inRepo("pullRequest(number:6){" + selection + "}") }
	w.expect(open("fix"), "Head ref must be a branch")
	w.expect(open("main"), "No commits between")
	w.act("push", "fix", "a.txt", "one\ntwo\n")
	w.expect(open("fix"), "number:6")
	w.expect(open("fix"), "already exists")
	w.numbers(itemsMatching(`status:"In Progress"`), 1, 2)
	w.numbers(inRepo("issue(number:1){closedByPullRequestsReferences(first:5){nodes{number}}}"), 6)

	w.as("teammate").act("review", "6", "changes", "No", "a.txt", "2", "Why two?")
	job := w.act("check", "6", "unit", "failure", "FAIL: TestTwo")
	w.expect(pr("mergeable"), "UNKNOWN")
	w.expect(pr("mergeable reviewDecision reviews(last:1){nodes{comments(first:1){nodes{line diffHunk}}}} statusCheckRollup{state contexts(first:9){nodes{...on CheckRun{databaseId conclusion}}}}"),
		"MERGEABLE", "reviewDecision:null", `line:2,diffHunk:@@ -0,0 +1,2 @@\n+one\n+two`, "state:FAILURE", "databaseId:"+job)
	w.contains(w.get("/repos/acme/shop/actions/jobs/"+job+"/logs"), "FAIL: TestTwo")

	w.act("push", "main", "a.txt", "other\n")
	w.expect(pr("mergeable"), "UNKNOWN")
	w.expect(pr("mergeable"), "CONFLICTING")
	if _, err := w.Act("owner", "merge", "6"); err == nil {
		t.Error("merged a conflict")
	}
	head := w.act("push", "fix", "a.txt", "other\n")
	w.expect(pr("headRefOid statusCheckRollup{state}"), head, "statusCheckRollup:null")
	w.act("merge", "6")
	if s := w.State(); s.Pulls[0].State != "merged" || s.Issues[0].State != "closed" || s.Issues[0].Status != "Done" {
		t.Errorf("after the merge: %+v, %+v", s.Pulls[0], s.Issues[0])
	}
	w.contains(w.runGit(w.RepoDir("acme/shop"), "rev-parse", "main^2"), head)
}

func TestPullRequestFromAFork(t *testing.T) {
	w := start(t, shop)
	outsider, dir := w.as("outsider"), w.RepoDir("acme/shop")
	outsider.act("push", "outsider:idea", "a.txt", "one")
	outsider.act("pull", "outsider:idea", "An idea")
	head := outsider.act("push", "outsider:idea", "a.txt", "two")
	w.expect(inRepo("pullRequest(number:6){isCrossRepository headRepository{nameWithOwner} authorAssociation}"), "true", "outsider/shop", "NONE")
	w.contains(w.runGit(dir, "rev-parse", "refs/pull/6/head"), head)
	w.act("merge", "6", "squash")
	if got := w.runGit(dir, "log", "--format=%s", "main"); got != "An idea (#6)\nStart the project" {
		t.Errorf("history after a squash:\n%s", got)
	}
}

func TestActExplainsMistakes(t *testing.T) {
	w := start(t, shop)
	for words, want := range map[string]string{
		"":                   "the verbs are",
		"comment 1":          "usage: comment ISSUE TEXT",
		"close 9":            `no issue or pull request "9"`,
		"merge 1":            "no pull request",
		"lag maybe":          "use one of on, off",
		"faults 1 30":        "from 0 to 1",
		"delete-comment 2 0": "counted from 1",
		"move 1 Done":        "permissions",
	} {
		if _, err := w.Act("outsider", strings.Fields(words)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", words, err, want)
		}
	}
}
