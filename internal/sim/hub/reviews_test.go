package hub

import (
	"strings"
	"testing"
)

func TestReviewOfFork(t *testing.T) {
	w := start(t, `{repo: acme/shop, users: {teammate: write}, files: {a b.txt: "1\n2\n3\n4\n5\n6\n7\n8\n"}}`)
	guest := w.as("guest")
	old := guest.act("push", "guest:fix", "a b.txt", "one\n2\n3\n4\n5\n6\n7\n8\n")
	guest.act("pull", "guest:fix", "Fix")
	tip := guest.act("push", "guest:fix", "new.txt", "new\n")
	w.contains(w.runGit(t.TempDir(), "ls-remote", webURL+"acme/shop.git"), tip+"\trefs/pull/1/head")
	pr := w.id(inRepo(`pullRequest(number:1){id}`))
	review := func(rest string) string {
		return `mutation{addPullRequestReview(input:{pullRequestId:` + pr + `,` + rest + `}){pullRequestReview{state commit{oid}}}}`
	}
	const note = `{path:"a b.txt",line:4,side:RIGHT,body:"Why?"}`
	w.expect(review(`event:COMMENT,threads:[`+note+`,{path:"a b.txt",line:5,body:"No"}]`), "part of the diff")
	w.expect(review(`event:COMMENT,commitOID:"`+old+`",threads:[{path:"new.txt",line:1,body:"No"}]`), "part of the diff")
	w.expect(review(`event:REQUEST_CHANGES`), "leave a comment")
	guest.expect(review(`event:APPROVE`), "your own pull request")
	w.expect(review(`event:COMMENT,commitOID:"`+old+`",threads:[`+note+`]`), "state:COMMENTED,commit:{oid:"+old)

	thread := w.id(inRepo(`pullRequest(number:1){reviewThreads(first:1){nodes{id}}}`))
	guest.act("reply", "1", "1", "Because")
	reply := w.id(`mutation{addPullRequestReviewThreadReply(input:{pullRequestReviewThreadId:` + thread + `,body:"Fine"}){comment{id}}}`)
	w.act("resolve", "1", "1")
	for _, id := range []string{reply, reply, pr} {
		w.expect(`mutation{addReaction(input:{subjectId:`+id+`,content:EYES}){reaction{content}}}`, "content:EYES")
	}
	w.expect(inRepo(`pullRequest(number:1){reviews(first:9){nodes{state body}} reviewThreads(first:9){nodes{isResolved comments(first:9){nodes{body}}}}}`),
		"nodes:[{state:COMMENTED,body:},{state:COMMENTED,body:},{state:COMMENTED,body:}]",
		"[{isResolved:true,comments:{nodes:[{body:Why?},{body:Because},{body:Fine}]}}]")
	w.expect(`mutation{closePullRequest(input:{pullRequestId:`+pr+`}){pullRequest{state}}}`, "state:CLOSED")
	got := w.State().Pulls[0]
	if last := got.Reviews[2].Inline[0]; strings.Join(last.Reactions, ",") != "EYES" || last.Line != 4 || len(got.Reactions) != 1 {
		t.Errorf("state is %+v", got)
	}
}

func TestReviewRequestsAndRanges(t *testing.T) {
	w := start(t, shop)
	pr := w.propose("fix")
	request := func(login string) string {
		return w.onPull("requestReviews", pr, "union:true,userIds:["+w.id(`{user(login:"`+login+`"){id}}`)+"]")
	}
	w.contains(request("owner"), "from pull request author")
	w.contains(request("outsider"), "only be requested from collaborators")
	request("teammate")
	w.act("request-review", pr, "teammate")
	w.expect(inPull(pr, "reviewRequests(first:9){nodes{requestedReviewer{...on User{login}}}}"), "[{requestedReviewer:{login:teammate}}]")
	w.contains(strings.Join(w.pullState(pr).RequestedReviewers, ","), "teammate")

	w.as("teammate").act("review", pr, "comment", "", "fix.txt", "1-3", "All of this")
	w.act("review", pr, "comment", "", "fix.txt", "2", "One line")
	w.expect(inPull(pr, "reviewRequests{totalCount} reviewThreads(first:9){nodes{startLine line}}"), "totalCount:0", "{startLine:1,line:3},{startLine:null,line:2}")
}

func TestActivityOrdersPulls(t *testing.T) {
	w := start(t, `{repo: acme/shop, labels: [hb], issues: [{kind: pull, title: A}, {kind: pull, title: B}]}`)
	w.contains(w.ask(inRepo(`label(name:"hb"){createdAt}`)), "createdAt:"+w.repos[0].pulls[1].updatedAt.Format("2006-01-02T15:04:05Z"))
	for _, words := range [][]string{
		{"review", "1", "comment", "", "change-1", "1", "Hm"}, {"comment", "2", "Hi"}, {"reply", "1", "1", "So"},
		{"edit", "2", "New"}, {"push", "change-1", "x", "y"}, {"edit-comment", "2", "1", "Ho"},
	} {
		w.act(words...)
		w.expect(inRepo(`pullRequests(first:1,orderBy:{field:UPDATED_AT,direction:DESC}){nodes{number}}`), "number:"+strings.TrimPrefix(words[1], "change-"))
		w.act("advance", "1m")
	}
}

func TestSearchWords(t *testing.T) {
	w := start(t, `{repo: acme/shop, issues: [{title: Cart crashes, body: On login.}, {title: Cartoon}, {title: Slow, body: The LOGIN page}]}`)
	for words, want := range map[string]string{
		"cart OR login":                   "[{number:1},{number:3}]",
		"cart login":                      "[{number:1}]",
		"in:title login OR slow":          "[{number:3}]",
		"a OR b OR c OR d OR e OR f OR g": "More than five",
	} {
		w.expect(`{search(query:"repo:acme/shop is:issue `+words+`",type:ISSUE,first:9){nodes{...on Issue{number}}}}`, want)
	}
}

func BenchmarkRecentIssues(b *testing.B) {
	w := start(b, `{repo: acme/shop, issues: [{title: Old, count: 50000}]}`)
	w.act("comment", "7", "Hi")
	for b.Loop() {
		w.expect(inRepo(`issues(first:10,orderBy:{field:UPDATED_AT,direction:DESC}){nodes{number}}`), "[{number:7},{number:50000},")
	}
}
