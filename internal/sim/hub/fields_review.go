package hub

import "cmp"

func defineReviews(s *schema) {
	define(s, "PullRequestReview", fields[*review]{
		"state": func(rv *review, _ *call) any { return rv.state },
		"submittedAt": func(rv *review, _ *call) any {
			if rv.state == "PENDING" {
				return nil
			}
			return rv.createdAt
		},
		"commit: Commit": func(rv *review, _ *call) any { return rv.commit },

		"comments: PullRequestReviewCommentConnection": func(rv *review, _ *call) any { return rv.comments },
	})
	define(s, "PullRequestReviewComment", fields[*reviewComment]{
		"path":              func(rc *reviewComment, _ *call) any { return rc.thread.path },
		"line":              func(rc *reviewComment, _ *call) any { return rc.thread.line },
		"originalLine":      func(rc *reviewComment, _ *call) any { return rc.thread.line },
		"startLine":         func(rc *reviewComment, _ *call) any { return orNull(rc.thread.startLine) },
		"originalStartLine": func(rc *reviewComment, _ *call) any { return orNull(rc.thread.startLine) },
		"diffHunk":          func(rc *reviewComment, _ *call) any { return rc.thread.diffHunk },

		"pullRequest: PullRequest":             func(rc *reviewComment, _ *call) any { return rc.thread.pr },
		"pullRequestReview: PullRequestReview": func(rc *reviewComment, _ *call) any { return rc.review },
		"state": func(rc *reviewComment, _ *call) any {
			if rc.review.state == "PENDING" {
				return "PENDING"
			}
			return "SUBMITTED"
		},
		"replyTo: PullRequestReviewComment": func(rc *reviewComment, _ *call) any {
			if first := rc.thread.comments[0]; first != rc {
				return first
			}
			return nil
		},
	})
	define(s, "PullRequestReviewThread", fields[*reviewThread]{
		"path":              func(t *reviewThread, _ *call) any { return t.path },
		"line":              func(t *reviewThread, _ *call) any { return t.line },
		"originalLine":      func(t *reviewThread, _ *call) any { return t.line },
		"startLine":         func(t *reviewThread, _ *call) any { return orNull(t.startLine) },
		"originalStartLine": func(t *reviewThread, _ *call) any { return orNull(t.startLine) },
		"diffSide":          func(t *reviewThread, _ *call) any { return t.side },
		"isResolved":        func(t *reviewThread, _ *call) any { return t.resolvedBy != nil },
		"resolvedBy: User":  func(t *reviewThread, _ *call) any { return t.resolvedBy },

		"comments: PullRequestReviewCommentConnection": func(t *reviewThread, c *call) any { return c.visible(t.comments) },
	})
	s.constant("PullRequestReviewThread", false, "isOutdated")
}

func defineReviewMutations(s *schema) {
	s.mutation("addPullRequestReview(pullRequestId commitOID event body threads)", "pullRequestReview: PullRequestReview", func(c *call, in input) (values, error) {
		state := map[string]string{"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}[in.text("event")]
		notes := mapped(in.objects("threads"), func(m map[string]any) lineNote {
			t := args(m)
			return lineNote{t.text("path"), t.textOr("side", "RIGHT"), t.number("startLine"), t.number("line"), t.text("body")}
		})
		rv, err := c.review(in.pull(), in.text("commitOID"), cmp.Or(state, "PENDING"), in.text("body"), notes)
		return values{"pullRequestReview": rv}, err
	})
	s.mutation("addPullRequestReviewThreadReply(pullRequestReviewThreadId body)", "comment: PullRequestReviewComment", func(c *call, in input) (values, error) {
		rc, err := c.replyIn(load[*reviewThread](c, in.text("pullRequestReviewThreadId"), ""), in.text("body"))
		return values{"comment": rc}, err
	})
	s.mutation("deletePullRequestReviewComment(id)", "clientMutationId", func(c *call, in input) (values, error) {
		return values{}, c.deleteReviewComment(load[*reviewComment](c, in.text("id"), ""))
	})
	s.mutation("resolveReviewThread(threadId)", "thread: PullRequestReviewThread", func(c *call, in input) (values, error) {
		t := load[*reviewThread](c, in.text("threadId"), "")
		return values{"thread": t}, c.resolveThread(t)
	})
}
