package hub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// lineNote is a review's remark on one line, or on those from startLine to it.
type lineNote struct {
	path, side      string
	startLine, line int
	body            string
}

// mayJoin lets only writers review where the conversation is locked.
func (c *call) mayJoin(i *issue, action string) error {
	if i.locked {
		return c.need(i.repo, write, action)
	}
	return c.need(i.repo, read, action)
}

// review is of the commit oid, or of the head if oid is empty. It adds all of
// the notes or nothing.
func (c *call) review(pr *issue, oid, state, body string, notes []lineNote) (*review, error) {
	if err := cmp.Or(c.mayJoin(pr, "AddPullRequestReview"), checkLength("Body", body, maxBody), c.current(pr)); err != nil {
		return nil, err
	}
	switch {
	case c.pendingReview(pr) != nil:
		return nil, unprocessable("User can only have one pending review per pull request")
	case pr.author == c.by && state == "APPROVED":
		return nil, unprocessable("Can not approve your own pull request")
	case pr.author == c.by && state == "CHANGES_REQUESTED":
		return nil, unprocessable("Can not request changes on your own pull request")
	case state != "APPROVED" && strings.TrimSpace(body) == "" && len(notes) == 0:
		return nil, unprocessable("You need to leave a comment indicating the requested changes.")
	}
	oid = cmp.Or(oid, pr.pull.headOid)
	if oid != pr.pull.headOid {
		commits, err := pr.repo.git("rev-list", pr.pull.ownCommits())
		if err != nil || !slices.Contains(strings.Fields(commits), oid) {
			return nil, cmp.Or(err, unprocessable("The commitOID is not part of the pull request"))
		}
	}
	hunks, err := hunksFor(pr, oid, notes)
	if err != nil {
		return nil, err
	}
	rv := c.putReview(pr, oid, state, body)
	if state != "PENDING" {
		pr.pull.requested = without(pr.pull.requested, c.by)
	}
	for k, n := range notes {
		t := &reviewThread{identity: c.identify("PRRT"), pr: pr, path: n.path, side: n.side, startLine: n.startLine, line: n.line, diffHunk: hunks[k]}
		pr.pull.threads, c.nodes[t.id] = append(pr.pull.threads, t), t
		c.putReviewComment(rv, t, n.body)
	}
	return rv, nil
}

func (c *call) putReview(pr *issue, oid, state, body string) *review {
	rv := &review{post: c.newPost("PRR", pr.repo, body), state: state, commit: commit{pr.repo, oid}}
	rv.url = pr.url + "#pullrequestreview-" + strconv.Itoa(rv.serial)
	pr.pull.reviews, pr.updatedAt, c.nodes[rv.id] = append(pr.pull.reviews, rv), rv.createdAt, rv
	return rv
}

func (c *call) putReviewComment(rv *review, t *reviewThread, body string) *reviewComment {
	rc := &reviewComment{post: c.newPost("PRRC", rv.repo, body), review: rv, thread: t}
	rc.url = t.pr.url + "#discussion_r" + strconv.Itoa(rc.serial)
	rv.comments, t.comments, c.nodes[rc.id] = append(rv.comments, rc), append(t.comments, rc), rc
	return rc
}

func (c *call) pendingReview(pr *issue) *review {
	return find(pr.pull.reviews, func(rv *review) bool { return rv.state == "PENDING" && rv.author == c.by })
}

// sees reports whether a review has been submitted, or is the viewer's own.
func (c *call) sees(rv *review) bool { return rv.state != "PENDING" || rv.author == c.by }

func (c *call) visible(comments []*reviewComment) []*reviewComment {
	return where(comments, func(rc *reviewComment) bool { return c.sees(rc.review) })
}

func (c *call) deleteReviewComment(rc *reviewComment) error {
	if err := c.needOrOwn(&rc.post, write, "DeletePullRequestReviewComment"); err != nil {
		return err
	}
	rc.review.comments, rc.thread.comments = without(rc.review.comments, rc), without(rc.thread.comments, rc)
	delete(c.nodes, rc.id)
	return nil
}

// replyIn adds the reply to its author's pending review. Without one, it wraps it in a review with no body.
func (c *call) replyIn(t *reviewThread, body string) (*reviewComment, error) {
	if err := cmp.Or(c.mayJoin(t.pr, "AddPullRequestReviewThreadReply"), checkText("Body", body, maxBody), c.current(t.pr)); err != nil {
		return nil, err
	}
	if pending := c.pendingReview(t.pr); pending != nil {
		return c.putReviewComment(pending, t, body), nil
	}
	return c.putReviewComment(c.putReview(t.pr, t.pr.pull.headOid, "COMMENTED", ""), t, body), nil
}

func (c *call) resolveThread(t *reviewThread) error {
	if err := c.needOrOwn(&t.pr.post, write, "ResolveReviewThread"); err != nil {
		return err
	}
	t.resolvedBy = cmp.Or(t.resolvedBy, c.by)
	return nil
}

// hunksFor checks the notes against the diff from the merge base to oid.
func hunksFor(pr *issue, oid string, notes []lineNote) ([]string, error) {
	if len(notes) == 0 {
		return nil, nil
	}
	diff, err := output(pr.repo.command("diff", "--unified=3", "--find-renames", pr.pull.baseOid+"..."+oid))
	if err != nil {
		return nil, err
	}
	hunks := make([]string, len(notes))
	for k, n := range notes {
		if err := checkText("Body", n.body, maxBody); err != nil {
			return nil, err
		}
		hunks[k] = hunkAt(string(diff), n)
		if hunks[k] == "" {
			return nil, unprocessable("Pull request review thread line must be part of the diff")
		}
	}
	return hunks, nil
}

// hunkAt returns the hunk that holds a note's lines, down to the last of
// them, or "" if there is none.
func hunkAt(diff string, n lineNote) string {
	var (
		path        string
		hunk        []string
		first, next int
	)
	sign := "+"
	if n.side == "LEFT" {
		sign = "-"
	}
	for text := range strings.SplitSeq(diff, "\n") {
		switch {
		case strings.HasPrefix(text, "diff "):
			path, hunk = "", nil
		case strings.HasPrefix(text, "@@"):
			_, span, _ := strings.Cut(text, sign)
			first, _ = strconv.Atoi(span[:strings.IndexAny(span, ", ")])
			hunk, next = []string{text}, first
		case hunk == nil:
			path = cmp.Or(headerPath(text), path)
		case path == n.path:
			hunk = append(hunk, text)
			if !strings.HasPrefix(text, sign) && !strings.HasPrefix(text, " ") {
				continue
			}
			if next == n.line && (n.startLine == 0 || first <= n.startLine && n.startLine < n.line) {
				return strings.Join(hunk, "\n")
			}
			next++
		}
	}
	return ""
}

// headerPath reads a diff's "--- a/PATH" or "+++ b/PATH" line.
func headerPath(text string) string {
	mark, name, _ := strings.Cut(strings.TrimSuffix(text, "\t"), " ")
	if mark != "---" && mark != "+++" || name == "/dev/null" {
		return ""
	}
	if plain, err := strconv.Unquote(name); err == nil {
		name = plain
	}
	return name[len("a/"):]
}
