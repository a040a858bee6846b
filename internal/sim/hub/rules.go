package hub

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

func mergeMethods() []string { return []string{"merge", "squash", "rebase"} }

func checkMethods(methods ...string) error {
	return errors.Join(mapped(methods, func(method string) error { return oneOf("a merge method", method, mergeMethods()...) })...)
}

// allowsMethod takes an empty list as all of them.
func allowsMethod(allowed []string, method string) bool {
	return len(allowed) == 0 || slices.Contains(allowed, method)
}

func (r *repo) setRules(branch string, rules BranchRules) error {
	if rules.Approvals < 0 {
		return errors.New("approvals cannot be negative")
	}
	if err := cmp.Or(checkMethods(rules.Methods...), checkMethods(strings.Fields(rules.Queue)...)); err != nil {
		return err
	}
	r.rules[branch] = rules
	return nil
}

func (b BranchRules) needsPullRequest() bool {
	return b.Approvals > 0 || b.DismissStale || b.LastPush || len(b.Methods) > 0
}

// refusesPushes reports whether only an administrator may push straight to the branch.
func (b BranchRules) refusesPushes() bool {
	return b.needsPullRequest() || len(b.Checks) > 0 || b.Queue != ""
}

// rules are those of a pull request's base.
func (i *issue) rules() BranchRules { return i.repo.rules[i.pull.base] }

// verdicts returns each reviewer's last approval or request for changes, unless it was dismissed.
func verdicts(pr *issue, writersOnly bool) []*review {
	var latest []*review
	for _, rv := range pr.pull.reviews {
		if rv.state == "COMMENTED" || rv.state == "PENDING" || writersOnly && pr.repo.levelOf(rv.author) < write {
			continue
		}
		latest = where(latest, func(old *review) bool { return old.author != rv.author })
		if rv.state != "DISMISSED" {
			latest = append(latest, rv)
		}
	}
	return latest
}

// reviewDecision is empty where no rule asks for reviews, whatever the reviewers have said.
func reviewDecision(pr *issue) string {
	needed, given := pr.rules().Approvals, verdicts(pr, true)
	switch {
	case needed == 0:
		return ""
	case slices.ContainsFunc(given, func(rv *review) bool { return rv.state == "CHANGES_REQUESTED" }):
		return "CHANGES_REQUESTED"
	case len(given) < needed:
		return "REVIEW_REQUIRED"
	}
	return "APPROVED"
}

func dismissStaleApprovals(pr *issue) {
	for _, rv := range pr.pull.reviews {
		if pr.rules().DismissStale && rv.state == "APPROVED" {
			rv.state = "DISMISSED"
		}
	}
}

func violation(format string, a ...any) error {
	return unprocessable("Repository rule violations found\n\n%s\n\n", fmt.Sprintf(format, a...))
}

// blocked says which review or check the rules still ask for.
func blocked(pr *issue) error {
	switch reviewDecision(pr) {
	case "CHANGES_REQUESTED":
		return violation("Changes were requested by a reviewer with write access.")
	case "REVIEW_REQUIRED":
		return violation("At least %d approving review is required by reviewers with write access.", pr.rules().Approvals)
	}
	for _, name := range pr.rules().Checks {
		named := where(pr.headCommit().latestChecks(), func(k *check) bool { return k.name == name })
		switch {
		case len(named) == 0:
			return violation("Required status check %q is expected.", name)
		case combinedState(named) == "FAILURE":
			return violation("Required status check %q is failing.", name)
		case combinedState(named) == "PENDING":
			return violation("Required status check %q is in progress.", name)
		}
	}
	return nil
}

// outOfDate reports whether a rule wants the base merged into the head first.
func outOfDate(pr *issue) bool {
	return pr.rules().UpToDate && !pr.repo.isAncestor(pr.pull.baseOid, pr.pull.headOid)
}

// unmetRule says why the rules refuse a direct merge by this method.
func unmetRule(pr *issue, method string) error {
	switch rules := pr.rules(); {
	case rules.Queue != "":
		return violation("Changes must be made through the merge queue")
	case !allowsMethod(rules.Methods, method):
		return violation("The %s method is not allowed on this branch.", method)
	case outOfDate(pr):
		return violation("The head branch is not up to date with the base branch.")
	}
	return blocked(pr)
}

// mergeState does not tell a draft, which can be CLEAN and still not merge.
func (c *call) mergeState(pr *issue) (string, error) {
	mergeable, err := c.shownMergeable(pr)
	switch {
	case mergeable == "UNKNOWN":
		return "UNKNOWN", err
	case mergeable == "CONFLICTING":
		return "DIRTY", err
	case outOfDate(pr):
		return "BEHIND", err
	case blocked(pr) != nil:
		return "BLOCKED", err
	case combinedState(pr.headCommit().latestChecks()) != "SUCCESS":
		return "UNSTABLE", err
	}
	return "CLEAN", err
}
