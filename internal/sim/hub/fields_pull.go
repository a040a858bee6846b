package hub

import (
	"cmp"
	"slices"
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
		"additions":                            following(func(pr *issue) any { return changedLines(pr, "additions") }),
		"deletions":                            following(func(pr *issue) any { return changedLines(pr, "deletions") }),
		"changedFiles":                         following(countChangedFiles),
		"files: PullRequestChangedFileConnection": following(func(pr *issue) any { return either(changedFiles(pr)) }),
		"commits: PullRequestCommitConnection":    following(pullCommits),
		"statusCheckRollup: StatusCheckRollup":    following(func(pr *issue) any { return rollup(pr.headCommit()) }),

		"baseRef: Ref": func(pr *issue, _ *call) any { return gitRef{pr.repo, "refs/heads/" + pr.pull.base} },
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
		"latestReviews: PullRequestReviewConnection": latestReviews,
		"reviewThreads: PullRequestReviewThreadConnection": func(pr *issue, c *call) any {
			return where(pr.pull.threads, func(t *reviewThread) bool { return len(c.visible(t.comments)) > 0 })
		},
	})
	s.plain("PullRequestChangedFile", "path, additions, deletions, changeType")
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

// changedFiles takes a rename as one file deleted and another added.
func changedFiles(pr *issue) ([]record, error) {
	out, err := pr.repo.git("-c", "core.quotePath=false", "diff", "--raw", "--numstat", "--no-renames", pr.pull.ownChanges())
	files, changeTypes := []record{}, map[string]string{}
	for line := range strings.Lines(out) {
		columns := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		path := columns[len(columns)-1]
		if strings.HasPrefix(line, ":") { // a line of --raw, whose first column ends in the kind of change
			changeTypes[path] = map[byte]string{'A': "ADDED", 'D': "DELETED"}[columns[0][len(columns[0])-1]]
			continue
		}
		additions, _ := strconv.Atoi(columns[0]) // a binary file has a dash
		deletions, _ := strconv.Atoi(columns[1])
		files = append(files, record{"PullRequestChangedFile", values{
			"path": path, "additions": additions, "deletions": deletions, "changeType": cmp.Or(changeTypes[path], "MODIFIED"),
		}})
	}
	return files, err
}

func countChangedFiles(pr *issue) any {
	files, err := changedFiles(pr)
	return either(len(files), err)
}

func changedLines(pr *issue, kind string) any {
	files, err := changedFiles(pr)
	total := 0
	for _, f := range files {
		total += f.get(kind).(int)
	}
	return either(total, err)
}

// latestReviews leaves out the reviewers who have been asked again.
func latestReviews(pr *issue, _ *call) any {
	var latest []*review
	for _, rv := range pr.pull.reviews {
		if rv.state != "PENDING" && !slices.Contains(pr.pull.requested, rv.author) {
			latest = append(where(latest, func(old *review) bool { return old.author != rv.author }), rv)
		}
	}
	return latest
}

func pullCommits(pr *issue) any {
	out, err := pr.repo.git("rev-list", "--reverse", pr.pull.ownCommits())
	return either(mapped(strings.Fields(out), func(oid string) record {
		return record{"PullRequestCommit", values{"commit": commit{pr.repo, oid}}}
	}), err)
}

func defineCommits(s *schema) {
	s.plain("PullRequestCommit", "commit: Commit")
	s.plain("GitActor", "name, email, user: User")
	define(s, "Commit", fields[commit]{
		"messageHeadline":                      func(at commit, _ *call) any { return either(at.show("%s")) },
		"messageBody":                          func(at commit, _ *call) any { return either(at.show("%b")) },
		"authoredDate":                         func(at commit, _ *call) any { return either(at.show("%aI")) },
		"authors: GitActorConnection":          commitAuthors,
		"committedDate":                        func(at commit, _ *call) any { return either(at.show("%cI")) },
		"oid":                                  func(at commit, _ *call) any { return at.oid },
		"statusCheckRollup: StatusCheckRollup": func(at commit, _ *call) any { return rollup(at) },
	})
}

func commitAuthors(at commit, c *call) any {
	author, err := at.show("%an%n%ae")
	name, email, _ := strings.Cut(author, "\n")
	return either([]record{{"GitActor", values{"name": name, "email": email, "user": c.knownAccount(name)}}}, err)
}
