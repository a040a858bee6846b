package hub

import (
	"cmp"
	"fmt"
	"slices"
)

func (c *call) openPull(r *repo, p *pull, title, body string) (*issue, error) {
	if err := cmp.Or(c.need(p.headRepo, write, "CreatePullRequest"), checkText("Title", title, maxTitle), checkLength("Body", body, maxBody), r.readTips(), p.headRepo.readTips()); err != nil {
		return nil, err
	}
	head, base := p.headRepo.tips[p.head], r.tips[p.base]
	switch {
	case c.weather.refusesPulls != "":
		return nil, unprocessable("%s", c.weather.refusesPulls)
	case head == "":
		return nil, unprocessable("Head sha can't be blank, Base sha can't be blank, No commits between %s and %s, Head ref must be a branch", p.base, p.head)
	case base == "":
		return nil, unprocessable("Head sha can't be blank, Base sha can't be blank, No commits between %s and %s, Base ref must be a branch", p.base, p.head)
	case slices.ContainsFunc(r.pulls, func(pr *issue) bool {
		return pr.open() && pr.pull.headRepo == p.headRepo && pr.pull.head == p.head && pr.pull.base == p.base
	}):
		return nil, unprocessable("A pull request already exists for %s:%s.", p.headRepo.owner.login, p.head)
	}
	if p.headRepo != r {
		if _, err := r.git("fetch", "--quiet", p.headRepo.dir, head); err != nil {
			return nil, err
		}
	}
	switch common, err := r.git("merge-base", base, head); {
	case err != nil:
		return nil, unprocessable("The %s branch has no history in common with %s", p.head, p.base)
	case common == head:
		return nil, unprocessable("No commits between %s and %s", p.base, p.head)
	}
	pr := c.newIssue(r, title, body)
	pr.kind, pr.pull = "PullRequest", p
	c.publish(pr)
	c.linkIssues(pr)
	p.headOid, p.baseOid = head, base
	_, err := r.git("update-ref", fmt.Sprintf("refs/pull/%d/head", pr.number), head)
	return pr, err
}

func (c *call) setDraft(pr *issue, draft bool) error {
	if err := c.needOrOwn(&pr.post, write, "UpdatePullRequest"); err != nil {
		return err
	}
	pr.pull.draft, pr.updatedAt = draft, c.now()
	if draft {
		leaveQueue(pr)
	}
	return nil
}

func (h *Hub) setBase(pr *issue, branch string) {
	pr.pull.base, pr.updatedAt = branch, h.now()
	pr.pull.baseOid = cmp.Or(pr.repo.tips[branch], pr.pull.baseOid)
	leaveQueue(pr)
	h.linkIssues(pr)
}

func (c *call) retarget(pr *issue, branch string) error {
	if err := cmp.Or(c.needOrOwn(&pr.post, write, "UpdatePullRequest"), c.current(pr)); err != nil {
		return err
	}
	switch tip := pr.repo.tips[branch]; {
	case branch == pr.pull.base:
		return nil
	case !pr.open():
		return unprocessable("Cannot change the base branch of a closed pull request.")
	case tip == "":
		return unprocessable("Proposed base branch '%s' was not found", branch)
	case pr.repo.isAncestor(pr.pull.headOid, tip):
		return unprocessable("There are no new commits between base branch '%s' and head branch '%s'", branch, pr.pull.head)
	}
	c.setBase(pr, branch)
	return nil
}

// reopenPull needs both branches, so a pull request that lost its base stays closed.
func (c *call) reopenPull(pr *issue) error {
	p := pr.pull
	if err := cmp.Or(pr.repo.readTips(), p.headRepo.readTips()); err != nil {
		return err
	}
	if pr.repo.tips[p.base] == "" || p.headRepo.tips[p.head] == "" {
		return unprocessable("Could not open the pull request.")
	}
	return cmp.Or(c.reopen(pr), c.current(pr))
}

func (c *call) mergeable(pr *issue) (string, error) {
	if err := c.current(pr); err != nil || !pr.open() {
		return "UNKNOWN", err
	}
	tree, err := pr.repo.mergedTree(pr.pull.baseOid, pr.pull.headOid)
	if tree == "" {
		return "CONFLICTING", err
	}
	return "MERGEABLE", nil
}

// shownMergeable is UNKNOWN in the first request after either branch has moved, which starts the test merge.
func (c *call) shownMergeable(pr *issue) (string, error) {
	state, err := c.mergeable(pr)
	if tips := [2]string{pr.pull.baseOid, pr.pull.headOid}; pr.pull.tested != tips {
		pr.pull.tested, c.untested = tips, append(c.untested, pr)
	}
	if slices.Contains(c.untested, pr) {
		return "UNKNOWN", err
	}
	return state, err
}

// ownCommits is the range of commits that the pull request adds.
func (p *pull) ownCommits() string { return p.baseOid + ".." + p.headOid }

// ownChanges is the range for git diff, which starts at the merge base.
func (p *pull) ownChanges() string { return p.baseOid + "..." + p.headOid }
