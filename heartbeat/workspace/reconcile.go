package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hb/internal/git"
)

// reconciled is unpushed work, made fit to follow what GitHub has now.
type reconciled struct {
	head string
	note string // what people should know of that
	// lost lists the files in which the work clashes with a rewritten history. If there are any, head must not be pushed anywhere.
	lost []string
}

// reconcile never needs a force-push, and lets whoever removed something have
// their way. The tree stays as the agent left it, but for what people took out of the history meanwhile.
func (s Site) reconcile(ctx context.Context, t tips, head string) (r reconciled, err error) {
	r.head, err = s.honourRewrite(ctx, t, head)
	if err != nil {
		return r, err
	}
	if r.head != head {
		r.note = "The agent rewrote commits that were already pushed. hb never force-pushes, so they stay in the branch's history, and a new commit undoes them."
	}
	if t.began.base == t.base && t.began.remote == t.remote && t.began.builtOn == t.remote {
		return r, nil
	}
	removed, err := s.removedBase(ctx, t, r.head)
	if err != nil {
		return r, err
	}
	r.head, err = s.undoAmend(ctx, t, r.head, removed)
	if err != nil {
		return r, err
	}
	unpushed, err := s.Mirror.Commits(ctx, r.head, t.onGitHub()...)
	if err != nil {
		return r, err
	}
	own, err := s.Mirror.Commits(ctx, r.head, t.others()...)
	if err != nil {
		return r, err
	}
	if len(own) != len(unpushed) {
		replayed, lost, err := s.replay(ctx, t, own)
		if len(lost) > 0 || err != nil {
			return reconciled{head: r.head, lost: lost}, err
		}
		r = reconciled{head: replayed, note: "Commits that this work was built on have been removed from GitHub. hb left them out, and put the work on what is there now."}
	}
	cleaned, err := s.takeOut(ctx, t, r.head, removed)
	cleaned.note = cmp.Or(cleaned.note, r.note)
	return cleaned, err
}

// honourRewrite returns a commit with head's tree that follows the pushed commits, if the agent has amended, reset or rebased those.
// An ordinary merge would bring back what it took out.
func (s Site) honourRewrite(ctx context.Context, t tips, head string) (string, error) {
	pushed := t.began.builtOn
	if pushed == "" {
		return head, nil
	}
	if intact, err := s.Mirror.Holds(ctx, head, pushed); intact || err != nil {
		return head, err
	}
	wentBack, err := s.Mirror.Holds(ctx, pushed, head)
	if err != nil {
		return "", err
	}
	if wentBack {
		return s.commit(ctx, head+"^{tree}", "Take back the latest commits", pushed)
	}
	return s.commit(ctx, head+"^{tree}", replaced, head, pushed)
}

// replay makes one commit, on top of what GitHub has, that holds the change of the agent's own commits. It returns the files in conflict instead, if there are any.
func (s Site) replay(ctx context.Context, t tips, own []git.Commit) (string, []string, error) {
	onto := cmp.Or(t.remote, t.base)
	if len(own) == 0 {
		return onto, nil, nil
	}
	below, err := s.below(ctx, own)
	if err != nil {
		return "", nil, err
	}
	from := below[0]
	for _, other := range below[1:] {
		// If these conflict, so does the replay wherever the agent has resolved that.
		tree, _, err := s.mergeTrees(ctx, from, other)
		if err == nil {
			from, err = s.commit(ctx, tree, "from", from, other)
		}
		if err != nil {
			return "", nil, err
		}
	}
	tree, conflicts, err := s.mergeFrom(ctx, from, own[0].ID, onto)
	if len(conflicts) > 0 || err != nil {
		return "", conflicts, err
	}
	if unchanged, err := s.treeOf(ctx, onto); unchanged == tree || err != nil {
		return onto, nil, err
	}
	gone, err := s.Mirror.Commits(ctx, from, t.onGitHub()...)
	if err != nil {
		return "", nil, err
	}
	commit, err := s.commit(ctx, tree, messageWithout(own, gone), onto)
	return commit, nil, err
}

// fold makes one commit of all that are unpushed, which leaves out the files that came and went in them.
func (s Site) fold(ctx context.Context, t tips, head string) (string, error) {
	own, err := s.Mirror.Commits(ctx, head, t.onGitHub()...)
	if len(own) < 2 || err != nil {
		return head, err
	}
	parents, err := s.below(ctx, own)
	if err != nil {
		return "", err
	}
	return s.commit(ctx, head+"^{tree}", messageOf(own), parents...)
}

// below lists the newest commits that these are built on.
func (s Site) below(ctx context.Context, commits []git.Commit) ([]string, error) {
	listed := map[string]bool{}
	for _, c := range commits {
		listed[c.ID] = true
	}
	args := []string{"merge-base", "--independent"}
	for _, c := range commits {
		for _, parent := range c.Parents {
			if !listed[parent] {
				args = append(args, parent)
			}
		}
	}
	out, err := s.mirror().Run(ctx, args...)
	if err != nil {
		return nil, fmt.Errorf("finding what the work is built on: %w", err)
	}
	return strings.Fields(out), nil
}

// messageOf joins the commits' messages, oldest first, without those of merges.
func messageOf(commits []git.Commit) string {
	var messages []string
	for _, c := range slices.Backward(commits) {
		message := strings.TrimSpace(c.Message)
		if len(c.Parents) < 2 && !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	return cmp.Or(strings.Join(messages, "\n\n"), commits[0].Message)
}
