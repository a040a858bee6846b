package workspace

import (
	"context"
	"slices"
	"strings"

	"hb/internal/git"
	"hb/internal/job"
)

// This file follows a person who has force-pushed commits off the base branch.

// removedBase returns the commit of the base that head was built on, if it has been removed since.
// One that another branch still has was not removed: the work only has another base now.
func (s Site) removedBase(ctx context.Context, t tips, head string) (string, error) {
	if t.began.base == "" {
		return "", nil
	}
	if intact, err := s.Mirror.Holds(ctx, t.base, t.began.base); intact || err != nil {
		return "", err
	}
	fork, err := s.mirror().Run(ctx, append([]string{"merge-base"}, present(t.began.base, head, t.began.start)...)...)
	if git.Exited(err, 1) { // they have nothing in common
		return "", nil
	}
	if err != nil {
		return "", err
	}
	holders, err := s.mirror().Run(ctx, "for-each-ref", "--format=%(refname)", "--contains", fork, heads)
	for ref := range strings.FieldsSeq(holders) {
		if !strings.HasPrefix(ref, heads+job.BranchPrefix) {
			return "", err
		}
	}
	return fork, err
}

// undoAmend returns a commit with head's tree that follows the removed commit, if the agent
// has amended that one. Otherwise its change would pass for the agent's own.
func (s Site) undoAmend(ctx context.Context, t tips, head, removed string) (string, error) {
	if removed == "" {
		return head, nil
	}
	if intact, err := s.Mirror.Holds(ctx, head, removed); intact || err != nil {
		return head, err
	}
	gone, err := s.Mirror.Commits(ctx, removed, t.base)
	if err != nil {
		return "", err
	}
	own, err := s.Mirror.Commits(ctx, head, t.others()...)
	if err != nil || !slices.ContainsFunc(own, func(c git.Commit) bool { return repeats(c, gone) }) {
		return head, err
	}
	parents, err := s.below(ctx, own)
	if err != nil {
		return "", err
	}
	return s.commit(ctx, head+"^{tree}", messageWithout(own, gone), append(parents, removed)...)
}

// takeOut undoes the change of a removed commit that head still holds, because it is on the branch already.
func (s Site) takeOut(ctx context.Context, t tips, head, removed string) (reconciled, error) {
	r := reconciled{head: head}
	if removed == "" {
		return r, nil
	}
	if held, err := s.Mirror.Holds(ctx, head, removed); !held || err != nil {
		return r, err
	}
	tree, lost, err := s.mergeFrom(ctx, removed, head, t.base)
	if len(lost) > 0 || err != nil {
		return reconciled{head: head, lost: lost}, err
	}
	if same, err := s.treeOf(ctx, head); same == tree || err != nil {
		return r, err
	}
	r.note = "**Commits that were removed from the base branch are still in this branch's history.** hb never force-pushes, so a new commit undoes them. " +
		"Merge by squashing, or delete the branch if they must go altogether."
	r.head, err = s.commit(ctx, tree, "Take out what was removed from the base branch", head, t.base)
	return r, err
}

// repeats reports whether a commit has the subject of one of the others, as it does if it amends it.
func repeats(c git.Commit, others []git.Commit) bool {
	return slices.ContainsFunc(others, func(other git.Commit) bool { return other.Subject() == c.Subject() })
}

// messageWithout joins the messages of the agent's commits, but for those that it took over from removed ones.
func messageWithout(own, gone []git.Commit) string {
	own = slices.DeleteFunc(slices.Clone(own), func(c git.Commit) bool { return repeats(c, gone) || c.Subject() == replaced })
	if len(own) == 0 {
		return "Keep the agent's change"
	}
	return messageOf(own)
}
