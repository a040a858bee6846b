package hub

import (
	"strconv"
	"strings"
)

func definePulls(s *schema) {
	define(s, "PullRequest", fields[*issue]{
		"isDraft":                              func(pr *issue, _ *call) any { return pr.pull.draft },
		"merged":                               func(pr *issue, _ *call) any { return pr.state == "MERGED" },
		"mergeable":                            func(pr *issue, c *call) any { return either(c.shownMergeable(pr)) },
		"headRefName":                          func(pr *issue, _ *call) any { return pr.pull.head },
		"baseRefName":                          func(pr *issue, _ *call) any { return pr.pull.base },
		"headRefOid":                           following(func(pr *issue) any { return pr.pull.headOid }),
		"baseRefOid":                           following(func(pr *issue) any { return pr.pull.baseOid }),
		"isCrossRepository":                    func(pr *issue, _ *call) any { return pr.pull.headRepo != pr.repo },
		"headRepository: Repository":           func(pr *issue, _ *call) any { return pr.pull.headRepo },
		"headRepositoryOwner: RepositoryOwner": func(pr *issue, _ *call) any { return pr.pull.headRepo.owner },
		"additions":                            following(func(pr *issue) any { return changedLines(pr, 0) }),
		"deletions":                            following(func(pr *issue) any { return changedLines(pr, 1) }),
		"commits: PullRequestCommitConnection": following(pullCommits),
		"statusCheckRollup: StatusCheckRollup": following(func(pr *issue) any { return rollup(pr.headCommit()) }),

		"closingIssuesReferences: IssueConnection": func(pr *issue, _ *call) any { return pr.pull.closes },
		"mergedAt": func(pr *issue, _ *call) any {
			if pr.state != "MERGED" {
				return nil
			}
			return pr.closedAt
		},
		"mergeCommit: Commit": func(pr *issue, _ *call) any {
			if pr.state != "MERGED" {
				return nil
			}
			return commit{pr.repo, pr.pull.mergeOid}
		},
		"reviews(states): PullRequestReviewConnection": func(pr *issue, c *call) any {
			return where(pr.pull.reviews, func(rv *review) bool { return c.sees(rv) && c.args.allows("states", rv.state) })
		},
		"reviewThreads: PullRequestReviewThreadConnection": func(pr *issue, c *call) any {
			return where(pr.pull.threads, func(t *reviewThread) bool { return len(c.visible(t.comments)) > 0 })
		},
	})
	s.constant("PullRequest", false, "maintainerCanModify")
	s.constant("PullRequest", nil, "autoMergeRequest: AutoMergeRequest")
	defineReviewRequests(s)
	defineReviews(s)
	defineCommits(s)
	defineChecks(s)
	defineMerging(s)
}

// following makes a resolver for a field that depends on the branches.
func following(resolve func(*issue) any) func(*issue, *call) any {
	return func(pr *issue, c *call) any {
		if err := c.current(pr); err != nil {
			return err
		}
		return resolve(pr)
	}
}

func changedLines(pr *issue, column int) any {
	out, err := pr.repo.git("diff", "--numstat", pr.pull.ownChanges())
	total := 0
	for line := range strings.Lines(out) {
		n, _ := strconv.Atoi(strings.Fields(line)[column]) // a binary file has a dash
		total += n
	}
	return either(total, err)
}

func pullCommits(pr *issue) any {
	out, err := pr.repo.git("rev-list", "--reverse", pr.pull.ownCommits())
	return either(mapped(strings.Fields(out), func(oid string) record {
		return record{"PullRequestCommit", values{"commit": commit{pr.repo, oid}}}
	}), err)
}

func defineCommits(s *schema) {
	s.plain("PullRequestCommit", "commit: Commit")
	define(s, "Commit", fields[commit]{
		"committedDate":                        func(at commit, _ *call) any { return either(at.show("%cI")) },
		"oid":                                  func(at commit, _ *call) any { return at.oid },
		"statusCheckRollup: StatusCheckRollup": func(at commit, _ *call) any { return rollup(at) },
	})
}
