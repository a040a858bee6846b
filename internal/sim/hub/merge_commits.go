package hub

import (
	"cmp"
	"fmt"
	"strings"
)

// signature is a commit's author.
type signature struct{ name, email, date string }

func (h *Hub) signatureOf(a *account) signature {
	return signature{a.login, a.email(), fmt.Sprintf("%d +0000", h.now().Unix())}
}

// commitTree makes a commit that no branch holds yet. GitHub is its committer.
func (c *call) commitTree(r *repo, tree, message string, author signature, parents ...string) (string, error) {
	arg := []string{"commit-tree", tree}
	for _, parent := range parents {
		arg = append(arg, "-p", parent)
	}
	cmd := r.command(arg...)
	cmd.Stdin = strings.NewReader(strings.TrimSpace(message) + "\n")
	cmd.Env = append(cmd.Env,
		"GIT_AUTHOR_NAME="+author.name, "GIT_AUTHOR_EMAIL="+author.email, "GIT_AUTHOR_DATE="+author.date,
		"GIT_COMMITTER_NAME=GitHub", "GIT_COMMITTER_EMAIL=noreply@"+Host, "GIT_COMMITTER_DATE="+c.signatureOf(c.by).date,
	)
	out, err := output(cmd)
	return strings.TrimSpace(string(out)), err
}

// mergedTip makes the commits that a merge adds to the base, and returns the last.
func (c *call) mergedTip(pr *issue, m mergeRequest) (string, error) {
	if m.method == "rebase" {
		return c.rebase(pr)
	}
	r, p := pr.repo, pr.pull
	tree, err := r.mergedTree(p.baseOid, p.headOid)
	if err != nil {
		return "", err
	}
	body, err := mergeBody(pr, m.method)
	if err != nil {
		return "", err
	}
	if m.body != nil {
		body = *m.body
	}
	message := cmp.Or(m.headline, mergeHeadline(pr, m.method)) + "\n\n" + body
	if m.method == "squash" {
		return c.commitTree(r, tree, message, c.signatureOf(pr.author), p.baseOid)
	}
	return c.commitTree(r, tree, message, c.signatureOf(c.by), p.baseOid, p.headOid)
}

func mergeHeadline(pr *issue, method string) string {
	if method == "squash" {
		return fmt.Sprintf("%s (#%d)", pr.title, pr.number)
	}
	return fmt.Sprintf("Merge pull request #%d from %s/%s", pr.number, pr.pull.headRepo.owner.login, pr.pull.head)
}

func mergeBody(pr *issue, method string) (string, error) {
	if method == "squash" {
		return pr.repo.git("log", "--reverse", "--no-merges", "--format=* %B", pr.pull.ownCommits())
	}
	return pr.title, nil
}

// rebase copies the commits onto the base, even if they are on top of it
// already. It leaves out merges, and with them any conflict that they resolved.
func (c *call) rebase(pr *issue) (string, error) {
	r, tip := pr.repo, pr.pull.baseOid
	commits, err := r.git("rev-list", "--reverse", "--topo-order", "--no-merges", pr.pull.ownCommits())
	if err != nil {
		return "", err
	}
	for oid := range strings.FieldsSeq(commits) {
		tip, err = c.cherryPick(commit{r, oid}, tip)
		if err != nil {
			return "", err
		}
	}
	return tip, nil
}

// cherryPick returns the copy of picked on top of tip, or tip if the copy would change nothing.
func (c *call) cherryPick(picked commit, tip string) (string, error) {
	r := picked.repo
	described, err := picked.show("%an%x00%ae%x00%aI%x00%B")
	if err != nil {
		return "", err
	}
	parts := strings.SplitN(described, "\x00", 4)
	author, message := signature{parts[0], parts[1], parts[2]}, parts[3]
	tipTree, err := commit{r, tip}.show("%T")
	if err != nil {
		return "", err
	}
	// Before git 2.40, merge-tree takes no merge base. A stand-in for tip makes it find the picked commit's parent.
	standIn, err := c.commitTree(r, tipTree, "Stand in for "+tip, author, picked.oid+"^")
	if err != nil {
		return "", err
	}
	tree, err := r.mergedTree(standIn, picked.oid)
	switch {
	case err != nil:
		return "", err
	case tree == "":
		return "", unprocessable("This branch can't be rebased")
	case tree == tipTree:
		return tip, nil
	}
	return c.commitTree(r, tree, message, author, tip)
}
