package hub

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestExecutorReturnsExactlyWhatIsSelected(t *testing.T) {
	w := start(t, shop)
	answer, err := w.post(`query($n:Int=2,$on:Boolean!){r:repository(owner:"ACME",name:"shop"){
		issueOrPullRequest(number:$n){__typename ...on PullRequest{merged} ...on Comment{author{login}} ...more}
		issue(number:99){id}}}
		fragment more on Issue{title @include(if:$on) body @skip(if:$on) author{__typename} lastEditedAt}`, map[string]any{"on": true})
	if err != nil {
		t.Fatal(err)
	}
	want := `{"data":{"r":{"issueOrPullRequest":{"__typename":"Issue","author":{"login":"owner","__typename":"User"},"title":"Second","lastEditedAt":null},"issue":null}},` +
		`"errors":[{"type":"NOT_FOUND","path":["r","issue"],"message":"Could not resolve to an Issue with the number of 99."}]}`
	if string(answer.body) != want {
		t.Errorf("got  %s\nwant %s", answer.body, want)
	}
	w.expect(`{nodes(ids:["gone",`+w.id(inRepo("id"))+`]){__typename}}`, "nodes:[null,{__typename:Repository}]", "path:[nodes,0]")
}

func TestQueriesRefusedAsAWhole(t *testing.T) {
	w := start(t, shop)
	for selection, want := range map[string]string{
		`pullRequests(first:1){nodes{colour}}`: "Field 'colour' doesn't exist on type 'PullRequest'",
		`issue(digit:1){id}`:                   "doesn't accept argument 'digit'",
		`issues{nodes{id}}`:                    "MISSING_PAGINATION_BOUNDARIES",
		`issues(first:101){totalCount}`:        "EXCESSIVE_PAGINATION",
		`issues(first:100){nodes{subIssues(first:100){nodes{labels(first:100){totalCount}}}}}`: "MAX_NODE_LIMIT_EXCEEDED",
		`owner`:      "must have selections",
		`...missing`: "not defined",
	} {
		got := w.ask(inRepo(selection))
		w.contains(got, want)
		if strings.Contains(got, "data:") {
			t.Errorf("%s returned data: %s", selection, got)
		}
	}
	w.violations = nil
}

func TestPagingAndPoints(t *testing.T) {
	w := start(t, shop)
	w.expect(inRepo(`issues(first:2,after:"`+cursor(1)+`"){nodes{number} pageInfo{hasNextPage endCursor} totalCount}`),
		"nodes:[{number:3},{number:4}],pageInfo:{hasNextPage:true,endCursor:"+cursor(3)+"},totalCount:5")
	w.expect(inRepo(`issues(last:1,before:"`+cursor(4)+`"){edges{node{number}}}`), "edges:[{node:{number:4}}]")
	w.expect(inRepo(`a:issues(first:0){nodes{id}} b:issues(states:CLOSED){totalCount}`), "a:{nodes:[]},b:{totalCount:1}")
	w.expect(`{rateLimit{cost nodeCount remaining}`+inRepo(`issues(first:100){nodes{labels(first:5){totalCount} comments(last:5){totalCount}}}`)[1:],
		"cost:2,nodeCount:1100,remaining:4995")
	w.expect(`{rateLimit(dryRun:true){remaining} viewer{login}}`, "{data:{rateLimit:{remaining:4995}}}")
	if got := w.State().Counts; got != (Counts{Requests: 5, Points: 5}) {
		t.Errorf("counts: %+v", got)
	}
}

func (w *world) numbers(query string, want ...int) {
	w.Helper()
	var got []int
	answer := w.ask(query)
	for _, part := range strings.Split(answer, "number:")[1:] {
		var n int
		_, _ = fmt.Sscanf(part, "%d", &n)
		got = append(got, n)
	}
	if !slices.Equal(got, want) || strings.Contains(answer, "errors") {
		w.Errorf("%s: want %v in %s", query, want, answer)
	}
}

func itemsMatching(filter string) string {
	return inProject(fmt.Sprintf(`items(first:100,query:%q){nodes{content{...on Issue{number}}}}`, filter))
}

func searchFor(query string) string {
	return fmt.Sprintf(`{search(type:ISSUE,first:100,query:%q){nodes{...on Issue{number}}}}`, query)
}

func TestFilters(t *testing.T) {
	w := start(t, shop)
	for filter, want := range map[string][]int{
		``: {1, 2, 3, 4},
		`is:issue is:open status:"in progress",Todo`: {1, 2, 3},
		`-status:Done,Todo`:                          {2},
		`label:backend -label:bug`:                   {1},
		`has:priority no:label`:                      {3},
		`no:priority repo:acme/shop`:                 {2, 4},
		`assignee:teammate`:                          {2},
		`status:Nowhere`:                             nil,
	} {
		w.numbers(itemsMatching(filter), want...)
	}
	w.numbers(searchFor("(repo:acme/shop OR repo:acme/other) is:open label:bug"), 5, 2)
	w.numbers(searchFor("repo:acme/shop repo:acme/other is:open label:bug"))
	w.numbers(searchFor("repo:acme/shop label:bug -project:acme/1"), 5)
}

func TestLagFreezesOnlyTheIndex(t *testing.T) {
	w := start(t, shop)
	w.act("lag", "on")
	w.act("move", "5", "Todo")
	w.act("move", "1", "Done")
	w.act("delete", "3")
	w.numbers(itemsMatching("status:Todo"), 1)
	w.numbers(searchFor("-project:acme/1"), 5)
	w.expect(inRepo(`issue(number:5){projectItems(first:1){totalCount}}`), "totalCount:1")
	w.act("lag", "off")
	w.numbers(itemsMatching("status:Todo"), 5)
}

func TestBoardOptions(t *testing.T) {
	w := start(t, `
repo: acme/shop
repos: [acme/api]
default_branch: trunk
fields: {Priority: [High]}
issue_fields: [Priority]
issues:
  - {kind: draft, title: Idea}
  - {kind: redacted}
  - {kind: pull, title: Change}
  - {title: Old, archived: true}
  - {repo: acme/api, number: 10, count: 2, title: Many, author: "helper[bot]", priority: High, blocked_by: ["acme/shop#2"]}
`)
	w.expect(inProject(`items(first:9){nodes{type content{...on Issue{number author{__typename login}}}}}`),
		"[{type:DRAFT_ISSUE,content:{}},{type:REDACTED,content:null},{type:PULL_REQUEST,content:{}},{type:ISSUE,content:{number:10,author:{__typename:Bot,login:helper}}},{type:ISSUE,content:{number:11,")
	w.expect(inRepo(`defaultBranchRef{name} pullRequest(number:1){mergeable}`), "name:trunk", "UNKNOWN")
	w.expect(inRepo(`pullRequest(number:1){mergeable}`), "MERGEABLE")
	issue := w.id(inRepo(`issue(number:2){id}`))
	field := `field(name:"Priority"){...on ProjectV2SingleSelectField{issueField{...on IssueFieldSingleSelect{%s}}}}`
	w.expect(`mutation{setIssueFieldValue(input:{issueId:`+issue+`,issueFields:[{fieldId:`+w.id(inProject(fmt.Sprintf(field, "id")))+
		`,singleSelectOptionId:`+w.id(inProject(fmt.Sprintf(field, "options{id}")))+`}]}){issue{projectItems(first:1){nodes{
		fieldValueByName(name:"Priority"){...on ProjectV2ItemIssueFieldValue{issueFieldValue{...on IssueFieldSingleSelectValue{name}}}}}}}}}`,
		"issueFieldValue:{name:High}")
	if got := w.State().Issues[2]; got.Number != 11 || got.Priority != "High" || got.BlockedBy[0] != "acme/shop#2" {
		t.Errorf("state: %+v", got)
	}
}

func TestBadBoards(t *testing.T) {
	for board, want := range map[string]string{
		"repo: a/b\nisues: []":                          "isues",
		"repo: ../b":                                    "owner/name",
		"repo: a/b\nusers: {x: boss}":                   "use one of",
		"repo: a/b\nissues: [{status: Soon}]":           `no Status called "Soon"`,
		"repo: a/b\nissues: [{blocked_by: [7]}]":        `no issue or pull request "7"`,
		"repo: a/b\nissues: [{number: 1}, {number: 1}]": "taken",
	} {
		b, err := LoadBoard(strings.NewReader(board))
		if err == nil {
			_, err = New(t.TempDir(), b)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", board, err, want)
		}
	}
}

const large = "repo: acme/shop\nissues: [{count: 50000, title: Old, labels: [backend], status: Done, state: closed}, {title: New, status: Todo}]"

func BenchmarkNew(b *testing.B) {
	for name, board := range map[string]string{"small": shop, "large": large} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				start(b, board)
			}
		})
	}
}

func BenchmarkFilterLargeBoard(b *testing.B) {
	w := start(b, large)
	for b.Loop() {
		w.numbers(itemsMatching(`is:issue is:open status:Todo,"In Progress"`), 50001)
	}
}
