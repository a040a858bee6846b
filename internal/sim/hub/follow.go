package hub

import (
	"fmt"
	"slices"
)

// follow brings the open pull requests into or out of r up to date with git.
func (c *call) follow(r *repo) error {
	var fresh []*repo
	for _, pr := range c.openPullsTouching(r) {
		for _, side := range []*repo{pr.repo, pr.pull.headRepo} {
			if slices.Contains(fresh, side) {
				continue
			}
			fresh = append(fresh, side)
			if err := side.readTips(); err != nil {
				return err
			}
		}
		if err := c.followPull(pr); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) openPullsTouching(r *repo) []*issue {
	var prs []*issue
	for _, base := range h.repos {
		prs = append(prs, where(base.pulls, func(pr *issue) bool { return pr.open() && (base == r || pr.pull.headRepo == r) })...)
	}
	return prs
}

// current follows pr once per call, for those who write to RepoDir directly.
func (c *call) current(pr *issue) error {
	if !pr.open() || slices.Contains(c.followed, pr.repo) {
		return nil
	}
	c.followed = append(c.followed, pr.repo)
	return c.as(defaultUser).follow(pr.repo)
}

func (c *call) followPull(pr *issue) error {
	r, p := pr.repo, pr.pull
	if r.tips[p.base] == "" {
		c.inheritBase(pr)
	}
	head, base := p.headRepo.tips[p.head], r.tips[p.base]
	if head != "" && head != p.headOid {
		if err := c.setHead(pr, head); err != nil {
			return err
		}
	}
	switch {
	case base != "" && pr.arrivesWith(base):
		return c.setMerged(pr, base, "push")
	case base == "" || head == "":
		c.as(pr.author.login).setClosed(pr, "")
	default:
		p.baseOid = base
	}
	return nil
}

// arrivesWith reports whether moving the base to tip brings the pull request's head into it.
func (i *issue) arrivesWith(tip string) bool {
	p := i.pull
	moved := p.baseOid != "" && p.baseOid != tip
	return moved && i.repo.isAncestor(p.headOid, tip) && !i.repo.isAncestor(p.headOid, p.baseOid)
}

func (c *call) setHead(pr *issue, oid string) error {
	if _, err := pr.repo.git("fetch", "--quiet", pr.pull.headRepo.dir, fmt.Sprintf("+%s:refs/pull/%d/head", oid, pr.number)); err != nil {
		return err
	}
	pr.pull.headOid, pr.updatedAt = oid, c.now()
	dismissStaleApprovals(pr)
	leaveQueue(pr)
	return nil
}

// inheritBase retargets a pull request whose base is gone, if that branch was merged.
func (c *call) inheritBase(pr *issue) {
	r := pr.repo
	lower := findLast(r.pulls, func(other *issue) bool { return other.pull.headRepo == r && other.pull.head == pr.pull.base })
	if lower != nil && lower.state == "MERGED" {
		c.setBase(pr, lower.pull.base)
	}
}
