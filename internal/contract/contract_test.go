// Package contract checks what hb believes about GitHub, through hb's own
// client and lease store. It runs against the simulator, or with the build tag
// realgithub against a scratch repository: see docs/contract.md.
package contract

import "testing"

func TestContract(t *testing.T) {
	shared := connect(t, target(t))
	for _, fact := range []struct {
		name  string
		check func(*world)
	}{
		{"records", records},
		{"record_race", recordRace},
		{"atomic_push", atomicPush},
		{"not_found", notFound},
		{"labels", labels},
		{"batch", batch},
		{"links", links},
		{"edits", edits},
		{"permission", permission},
		{"outsider", outsider},
		{"comment_size", commentSize},
		{"reactions", reactions},
		{"issue_order", issueOrder},
		{"pull_head", pullHead},
		{"reviews", reviews},
		{"pull_order", pullOrder},
		{"moves", moves},
		{"workflows", workflows},
		{"test_merge", testMerge},
		{"pending_review", pendingReview},
		{"unlinked_pull", unlinkedPull},
		{"names", names},
		{"narrow_token", narrowToken},
		{"field_options", fieldOptions},
		{"survey_cost", surveyCost},
		{"board_filter", boardFilter},
		{"search", search},
	} {
		t.Run(fact.name, func(t *testing.T) {
			w := shared
			w.T = t
			fact.check(&w)
		})
	}
}
