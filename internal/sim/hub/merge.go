package hub

import (
	"cmp"
	"errors"
)

// mergeRequest is how someone wants a pull request merged.
type mergeRequest struct {
	method       string  // merge, squash or rebase
	expectedHead string  // if empty, any head will do
	headline     string  // if empty, GitHub's own
	body         *string // if nil, GitHub's own
	bypass       bool    // the rules, if the caller is an administrator
}

var errHeadMoved = unprocessable("Head branch was modified. Review and try the merge again.")

// mayMerge checks what no administrator can bypass, other than the method.
func (c *call) mayMerge(pr *issue, expectedHead, action string) error {
	state, err := c.mergeable(pr)
	if err := cmp.Or(err, c.need(pr.repo, write, action)); err != nil {
		return err
	}
	switch {
	case pr.open() && expectedHead != "" && expectedHead != pr.pull.headOid:
		return errHeadMoved
	case state != "MERGEABLE":
		return unprocessable("Pull Request is not mergeable")
	case pr.pull.draft:
		return unprocessable("Pull Request is still a draft")
	}
	return nil
}

func (c *call) merge(pr *issue, m mergeRequest) error {
	if err := c.mayMerge(pr, m.expectedHead, "MergePullRequest"); err != nil {
		return err
	}
	if !allowsMethod(pr.repo.mergeMethods, m.method) {
		name := map[string]string{"merge": "Merge commits", "squash": "Squash merges", "rebase": "Rebase merges"}[m.method]
		return unprocessable("%s are not allowed on this repository.", name)
	}
	bypassed := m.bypass && pr.repo.levelOf(c.by) == admin
	if err := unmetRule(pr, m.method); err != nil && !bypassed {
		return err
	}
	return c.putMerge(pr, m)
}

// putMerge moves the base branch, and does all that follows from it.
func (c *call) putMerge(pr *issue, m mergeRequest) error {
	r, p := pr.repo, pr.pull
	tip, err := c.mergedTip(pr, m)
	if err != nil {
		return err
	}
	if _, err := r.git("update-ref", "refs/heads/"+p.base, tip, p.baseOid); err != nil {
		return errors.Join(unprocessable("Base branch was modified. Review and try the merge again."), err)
	}
	if err := c.setMerged(pr, tip, m.method); err != nil {
		return err
	}
	if r.deleteBranchOnMerge && p.headRepo == r && c.mayTidy(r, p.head) {
		return c.deleteBranch(r, p.head)
	}
	return c.follow(r)
}

// setMerged notes that the base has moved to tip, which holds the pull request's work.
func (c *call) setMerged(pr *issue, tip, method string) error {
	r, p := pr.repo, pr.pull
	messages, err := r.git("log", "--format=%B", p.baseOid+".."+tip)
	if err != nil {
		return err
	}
	p.mergeOid, p.mergeMethod, p.mergedBy = tip, method, c.by
	pr.state, pr.closedAt = "MERGED", c.now()
	leaveQueue(pr)
	c.record(pr, event{kind: "ClosedEvent"})
	c.automate(pr, "merged")
	if p.base == r.defaultBranch {
		for _, i := range c.namedToClose(r, pr.body+"\n"+messages) {
			c.setClosed(i, "COMPLETED")
		}
	}
	return nil
}
