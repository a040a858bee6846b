package hub

import (
	"cmp"
	"fmt"
	"slices"
)

// follow brings the open pull requests into or out of r up to date with git.
func (h *Hub) follow(r *repo) error {
	var prs []*issue
	for _, base := range h.repos {
		prs = append(prs, where(base.pulls, func(pr *issue) bool { return pr.open() && (base == r || pr.pull.headRepo == r) })...)
	}
	if len(prs) == 0 {
		return nil
	}
	if err := r.readTips(); err != nil {
		return err
	}
	for _, pr := range prs {
		p := pr.pull
		p.baseOid = cmp.Or(pr.repo.tips[p.base], p.baseOid)
		switch tip := p.headRepo.tips[p.head]; tip {
		case p.headOid:
		case "":
			h.as(pr.author.login).setClosed(pr, "")
		default:
			if _, err := pr.repo.git("fetch", "--quiet", p.headRepo.dir, fmt.Sprintf("+%s:refs/pull/%d/head", tip, pr.number)); err != nil {
				return err
			}
			p.headOid, pr.updatedAt = tip, h.now()
		}
	}
	return nil
}

// current follows pr once per call, for those who write to RepoDir directly.
func (c *call) current(pr *issue) error {
	if !pr.open() || slices.Contains(c.followed, pr.repo) {
		return nil
	}
	c.followed = append(c.followed, pr.repo)
	return c.follow(pr.repo)
}

// push commits one file on top of branch, which starts from the default
// branch if it is new.
func (c *call) push(r *repo, branch, path, content string) (string, error) {
	if err := cmp.Or(c.need(r, write, "CreateCommitOnBranch"), r.readTips()); err != nil {
		return "", err
	}
	from := branch
	if r.tips[branch] == "" {
		from = r.defaultBranch
	}
	if err := cmp.Or(c.commitFiles(r, branch, from, "Change "+path, map[string]string{path: content}), c.follow(r)); err != nil {
		return "", err
	}
	return r.git("rev-parse", "refs/heads/"+branch)
}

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
	return nil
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

func (c *call) merge(pr *issue, squash bool) error {
	r, p := pr.repo, pr.pull
	state, err := c.mergeable(pr)
	if err := cmp.Or(err, c.need(r, write, "MergePullRequest")); err != nil {
		return err
	}
	if state != "MERGEABLE" || p.draft {
		return unprocessable("Pull Request is not mergeable")
	}
	messages, err := r.git("log", "--format=%B", p.baseOid+".."+p.headOid)
	if err != nil {
		return err
	}
	arg := []string{
		"-c", "user.name=" + c.by.login, "-c", "user.email=" + c.email(),
		"commit-tree", r.merges[[2]string{p.baseOid, p.headOid}], "-m", fmt.Sprintf("%s (#%d)", pr.title, pr.number), "-p", p.baseOid,
	}
	if !squash {
		arg = append(arg, "-p", p.headOid)
	}
	oid, err := r.git(arg...)
	if err != nil {
		return err
	}
	if _, err := r.git("update-ref", "refs/heads/"+p.base, oid, p.baseOid); err != nil {
		return err
	}
	p.mergeOid, pr.state, pr.closedAt = oid, "MERGED", c.now()
	c.record(pr, event{kind: "ClosedEvent"})
	c.automate(pr, "merged")
	if p.base == r.defaultBranch {
		for _, i := range c.namedToClose(r, pr.body+"\n"+messages) {
			c.setClosed(i, "COMPLETED")
		}
	}
	return c.follow(r)
}

// reviewDecision counts the last verdict of each reviewer who can write.
func reviewDecision(pr *issue) string {
	verdicts := map[*account]string{}
	for _, rv := range pr.pull.reviews {
		if rv.isVerdict() && pr.repo.levelOf(rv.author) >= write {
			verdicts[rv.author] = rv.state
		}
	}
	var decision string
	for _, verdict := range verdicts {
		if decision != "CHANGES_REQUESTED" {
			decision = verdict
		}
	}
	return decision
}

// renameBranch also moves the default branch and the bases of pull requests, as GitHub does.
func (r *repo) renameBranch(old, name string) error {
	if r.defaultBranch == old {
		r.defaultBranch = name
	}
	for _, is := range r.issues {
		if is.pull != nil && is.pull.base == old {
			is.pull.base = name
		}
	}
	_, err := r.git("branch", "--move", old, name)
	return err
}
