package hub

import (
	"regexp"
	"slices"
	"sync"
)

// adopt moves child under parent, or under no issue if parent is nil.
func adopt(parent, child *issue) {
	if old := child.parent; old != nil {
		old.subIssues = without(old.subIssues, child)
	}
	child.parent = parent
	if parent != nil {
		parent.subIssues = append(parent.subIssues, child)
	}
}

func (c *call) mayAdopt(parent *issue) error {
	if len(parent.subIssues) >= maxSubIssues {
		return unprocessable("Parent cannot have more than %d sub-issues", maxSubIssues)
	}
	return c.need(parent.repo, triage, "AddSubIssue")
}

func (c *call) addSubIssue(parent, child *issue, replace bool) error {
	if err := c.mayAdopt(parent); err != nil {
		return err
	}
	if child.parent == parent || child.parent != nil && !replace {
		return unprocessable("Issue may not contain duplicate sub-issues and Sub issue may only have one parent")
	}
	for up := parent; up != nil; up = up.parent {
		if up == child {
			return unprocessable("Sub issue may not create a circular dependency")
		}
	}
	adopt(parent, child)
	c.autoAddSubIssue(child)
	return nil
}

func putBlocker(i, blocker *issue) {
	i.blockedBy, blocker.blocking = append(i.blockedBy, blocker), append(blocker.blocking, i)
}

func (c *call) block(i, blocker *issue) error {
	if err := c.need(i.repo, triage, "AddBlockedBy"); err != nil {
		return err
	}
	switch {
	case slices.Contains(i.blockedBy, blocker):
		return unprocessable("Validation failed: Target issue has already been taken")
	case i == blocker || slices.Contains(blocker.blockedBy, i):
		return unprocessable("Validation failed: this dependency would create a cycle")
	}
	putBlocker(i, blocker)
	return nil
}

// unlink removes every mention of an issue that is being deleted.
func unlink(i *issue) {
	adopt(nil, i)
	for _, other := range i.subIssues {
		other.parent = nil
	}
	for _, other := range i.blockedBy {
		other.blocking = without(other.blocking, i)
	}
	for _, other := range i.blocking {
		other.blockedBy = without(other.blockedBy, i)
	}
	for _, pr := range i.closedBy {
		pr.pull.closes = without(pr.pull.closes, i)
	}
}

var closingKeyword = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:([\w.-]+/[\w.-]+)?#|https?://[\w.-]+/([\w.-]+/[\w.-]+)/issues/)(\d+)\b`)
})

// namedToClose lists the issues that text names after a closing keyword.
func (h *Hub) namedToClose(r *repo, text string) []*issue {
	var named []*issue
	for _, m := range closingKeyword().FindAllStringSubmatch(text, -1) {
		i, err := h.issueAt(r, m[1]+m[2]+"#"+m[3])
		if err == nil && i.pull == nil && !slices.Contains(named, i) {
			named = append(named, i)
		}
	}
	return named
}

// linkIssues reads a pull request's body. Its keywords count only when the
// base is the default branch.
func (h *Hub) linkIssues(pr *issue) {
	var named []*issue
	if pr.pull.base == pr.repo.defaultBranch {
		named = h.namedToClose(pr.repo, pr.body)
	}
	for _, i := range pr.pull.closes {
		if !slices.Contains(named, i) {
			i.closedBy = without(i.closedBy, pr)
		}
	}
	for _, i := range named {
		if !slices.Contains(i.closedBy, pr) {
			i.closedBy = append(i.closedBy, pr)
			h.automate(i, "linked")
		}
	}
	pr.pull.closes = named
}
