package hub

import (
	"cmp"
	"path"
	"slices"
)

func (r *repo) deletable(branch string) bool {
	matches := func(glob string) bool {
		ok, _ := path.Match(glob, branch)
		return ok
	}
	return branch != r.defaultBranch && !r.rules[branch].refusesPushes() && !slices.ContainsFunc(r.protected, matches)
}

// mayTidy reports whether GitHub deletes a merged branch by itself. It keeps one that is the head of another pull request.
func (h *Hub) mayTidy(r *repo, branch string) bool {
	inUse := slices.ContainsFunc(h.openPullsTouching(r), func(pr *issue) bool { return pr.pull.headRepo == r && pr.pull.head == branch })
	return r.deletable(branch) && !inUse
}

func (c *call) mayDeleteBranch(r *repo, branch string) error {
	if err := cmp.Or(c.need(r, write, "DeleteRef"), r.readTips()); err != nil {
		return err
	}
	switch {
	case r.tips[branch] == "":
		return unprocessable("Reference does not exist")
	case !r.deletable(branch):
		return unprocessable("Cannot delete this protected branch")
	}
	return nil
}

// deleteBranch is the web page's button, which retargets the pull requests that are based on a merged branch.
func (c *call) deleteBranch(r *repo, branch string) error {
	if err := c.mayDeleteBranch(r, branch); err != nil {
		return err
	}
	if _, err := r.git("update-ref", "-d", "refs/heads/"+branch); err != nil {
		return err
	}
	return c.follow(r)
}

// deleteRef is the API's way, which closes them instead.
func (c *call) deleteRef(r *repo, branch string) error {
	if err := c.mayDeleteBranch(r, branch); err != nil {
		return err
	}
	for _, pr := range r.pulls {
		if pr.pull.base == branch {
			c.setClosed(pr, "")
		}
	}
	return c.deleteBranch(r, branch)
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
