package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"hb/internal/job"
)

// This file builds a part's branch on the unmerged branches of others. It never merges their
// histories: a squash would then conflict, and what a lower part has dropped would return.
// It replays each part's own change instead, and records that in an ordinary merge commit.

// withTips returns the layers with their newest commits.
func (s Site) withTips(layers []job.Layer) ([]job.Layer, error) {
	layers = slices.Clone(layers)
	for i, l := range layers {
		tip, err := s.Mirror.Ref(heads + l.Branch)
		if err != nil {
			return nil, err
		}
		if tip == "" {
			return nil, fmt.Errorf("the branch %s of #%d, which this is built on, is gone", l.Branch, l.Issue)
		}
		layers[i].Head = tip
	}
	return layers, nil
}

// changeStart is the commit that the own change of head runs from. from is what it was built on, or "" for the base.
func (s Site) changeStart(ctx context.Context, base, from, head string) (string, error) {
	fork, err := s.mirror().Run(ctx, "merge-base", base, head)
	if from == "" || err != nil {
		return fork, err
	}
	if intact, err := s.Mirror.Holds(ctx, head, from); !intact || err != nil { // a person has rewritten the branch
		return fork, nil //nolint:nilerr // the mirror then lacks that commit
	}
	if current, err := s.Mirror.Holds(ctx, from, fork); current || err != nil {
		return from, err
	}
	tree, _, err := s.mergeTrees(ctx, from, fork) // if these conflict, so does a replay wherever that was resolved
	if err != nil {
		return "", err
	}
	return s.commit(ctx, tree, "from", from, fork)
}

// ownStart is what a review of the job's commit compares it with.
func (s Site) ownStart(ctx context.Context, j job.Job, commit string) string {
	if j.Below == nil || j.Below.Old == nil {
		return heads + j.Base
	}
	if intact, _ := s.Mirror.Holds(ctx, commit, j.Below.Old.Commit); !intact { // the mirror may lack it
		return heads + j.Base
	}
	return j.Below.Old.Commit
}

// OwnFiles lists the files of the job's own change.
func (s Site) OwnFiles(ctx context.Context, j job.Job, commit string) ([]string, error) {
	return s.filesSince(ctx, s.ownStart(ctx, j, commit), commit)
}

// apply replays the layers' own changes on the base, and returns the commit after each. A conflict is a *job.Misfit.
func (s Site) apply(ctx context.Context, base string, layers []job.Layer) (commits []string, err error) {
	at := base
	for i, l := range layers {
		from, err := s.changeStart(ctx, base, l.From, l.Head)
		if err != nil {
			return nil, err
		}
		next := l.Head
		if from != at {
			tree, conflicts, err := s.mergeFrom(ctx, from, at, l.Head)
			if err != nil {
				return nil, err
			}
			if len(conflicts) > 0 {
				return nil, s.misfit(ctx, base, layers[:i+1], conflicts)
			}
			next, err = s.commit(ctx, tree, catchUp+l.Branch, at, l.Head)
			if err != nil {
				return nil, err
			}
		}
		at, commits = next, append(commits, next)
	}
	return commits, nil
}

// unrelated lists the earlier layers that the last one is not built on.
func unrelated(layers []job.Layer) []job.Layer {
	last := layers[len(layers)-1]
	return slices.DeleteFunc(slices.Clone(layers[:len(layers)-1]), func(l job.Layer) bool { return slices.Contains(last.Under, l.Issue) })
}

// misfit blames the last layer's conflict on the unrelated ones that change the same files.
func (s Site) misfit(ctx context.Context, base string, layers []job.Layer, conflicts []string) error {
	last := layers[len(layers)-1]
	misfit := &job.Misfit{Issue: last.Issue, Head: last.Head, Why: fmt.Sprintf("#%d conflicts with the base or with other parts, in %s.", last.Issue, s.list(conflicts))}
	for _, l := range unrelated(layers) {
		files, err := s.filesSince(ctx, cmp.Or(l.From, base), l.Head)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(files, func(file string) bool { return slices.Contains(conflicts, file) }) {
			misfit.With = append(misfit.With, l.Issue)
		}
	}
	return misfit
}

// foundation is the commit that holds all that is below head. Where the layers form a plain chain, that is the top one's tip.
func (s Site) foundation(ctx context.Context, j job.Job, t tips, layers []job.Layer, head string) (string, error) {
	if len(layers) == 0 {
		return t.base, nil
	}
	top, isChain := "", len(j.Below.Merged) == 0
	for _, l := range layers {
		isChain = isChain && l.From == top
		top = l.Head
	}
	if isChain && head != t.base { // it must not lack commits of the base that head has
		fork, err := s.changeStart(ctx, t.base, "", head)
		if err == nil {
			isChain, err = s.Mirror.Holds(ctx, top, fork)
		}
		if err != nil {
			return "", err
		}
	}
	if isChain {
		return top, nil
	}
	commits, err := s.apply(ctx, t.base, layers)
	if err != nil {
		return "", err
	}
	return s.polish(ctx, j, t, commits[len(commits)-1])
}

// restack moves the start onto what is now below it. Conflicts are committed with their markers, for the agent to resolve.
func (s Site) restack(ctx context.Context, j job.Job, p *plan) error {
	t, old, head := p.tips, cmp.Or(j.Below.Old, &job.Stack{}), p.start.Commit
	if j.Below.Keep {
		p.began.below = old.Commit
		return nil
	}
	layers, err := s.withTips(j.Below.Open)
	if err != nil {
		return err
	}
	builtOn := old.Commit
	if head != cmp.Or(t.remote, t.base) { // the work that is not pushed yet may be further on
		builtOn = cmp.Or(t.began.below, builtOn)
	}
	onto := old.Commit
	unchanged := slices.EqualFunc(layers, old.Layers, func(a, b job.Layer) bool { return a.Issue == b.Issue && a.Head == b.Head })
	if intact, _ := s.Mirror.Holds(ctx, head, builtOn); !intact || !unchanged || builtOn != old.Commit {
		onto, err = s.foundation(ctx, j, t, layers, head)
	}
	if err != nil {
		return err
	}
	restacked := &job.Restacked{Commit: onto}
	p.start.Restacked, p.began.below = restacked, onto
	if len(layers) > 0 {
		restacked.Stack = &job.Stack{Commit: onto, Layers: layers}
		p.tell(fmt.Sprintf("It is built on the unmerged work of other parts, which is not yours to change. Your own change is `git diff %.12s`.", onto))
	}
	restacked.Reverted, err = s.Reverted(ctx, t.base, j.Below.Merged)
	if err != nil {
		return err
	}
	return s.replayOwn(ctx, p, builtOn, onto)
}

func (s Site) replayOwn(ctx context.Context, p *plan, builtOn, onto string) error {
	head := p.start.Commit
	if head == p.tips.base {
		p.start.Commit = onto
		return nil
	}
	if builtOn == onto {
		return nil
	}
	from, err := s.changeStart(ctx, p.tips.base, builtOn, head)
	if from == onto || err != nil {
		return err
	}
	tree, conflicts, err := s.mergeFrom(ctx, from, head, onto)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		p.start.Conflicts = append(p.start.Conflicts, conflicts...)
		p.tell("What it is built on has changed. hb has merged that, and committed the conflicts with their markers.")
	}
	p.start.Commit, err = s.commit(ctx, tree, catchUp+"the base and the parts below", head, onto)
	return err
}

// Reverted finds a merged part whose change the base no longer has.
func (s Site) Reverted(ctx context.Context, base string, merged []job.Layer) (issue int, err error) {
	baseTree, err := s.treeOf(ctx, base)
	if err != nil {
		return 0, err
	}
	for _, l := range merged {
		from := l.From
		if from == "" {
			from, err = s.forkBefore(ctx, base, l.Head)
		}
		if err != nil {
			return 0, err
		}
		files, err := s.filesSince(ctx, from, l.Head)
		if err != nil {
			return 0, err
		}
		undone, conflicts, err := s.mergeFrom(ctx, l.Head, base, from)
		if err != nil || len(files) > 0 && len(conflicts) == 0 && undone == baseTree {
			return l.Issue, err
		}
	}
	return 0, nil
}

// forkBefore is the commit of the base that head was begun on, also if a merge commit has brought head into the base since.
func (s Site) forkBefore(ctx context.Context, base, head string) (string, error) {
	since, err := s.mirror().Run(ctx, "rev-list", "--first-parent", "--reverse", base, "^"+head)
	if first, _, _ := strings.Cut(since, "\n"); first != "" {
		base = first + "^"
	}
	if err != nil {
		return "", err
	}
	return s.mirror().Run(ctx, "merge-base", base, head)
}

// CheckStack notes whose the files are that the work leaves alone. It returns nil if the work no longer holds what it was put on.
func (s Site) CheckStack(ctx context.Context, j job.Job, r job.Restacked, head string) (*job.Restacked, error) {
	const mostInherited = 300
	if intact, err := s.Mirror.Holds(ctx, head, r.Commit); !intact || err != nil {
		return nil, err
	}
	if r.Stack == nil {
		return &r, nil
	}
	own, err := s.filesSince(ctx, r.Commit, head)
	if err != nil {
		return nil, err
	}
	r.Stack = &job.Stack{Commit: r.Stack.Commit, Layers: r.Stack.Layers, Inherited: map[string]int{}}
	for _, l := range r.Stack.Layers {
		files, err := s.filesSince(ctx, cmp.Or(l.From, heads+j.Base), l.Head)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !slices.Contains(own, file) && len(r.Stack.Inherited) < mostInherited {
				r.Stack.Inherited[file] = l.Issue
			}
		}
	}
	return &r, nil
}

// TryTogether merges the parts on trial, and runs verify on the result. It returns them with the commits that it tried, and
// a *job.Misfit as its error if one of them does not fit. If the base fails by itself, no part is blamed.
func (s Site) TryTogether(ctx context.Context, j job.Job, layers []job.Layer, out io.Writer) ([]job.Layer, error) {
	base, err := s.Mirror.Ref(heads + j.Base)
	if err == nil {
		layers, err = s.withTips(layers)
	}
	if err != nil {
		return nil, err
	}
	commits, err := s.apply(ctx, base, layers)
	if err != nil {
		return layers, err
	}
	failure, err := s.VerifyCommit(ctx, j.Ref.Number, j.Base, commits[len(commits)-1], out)
	if failure == nil || err != nil {
		return layers, err
	}
	for i, commit := range append([]string{base}, commits...) {
		failure, err = s.VerifyCommit(ctx, j.Ref.Number, j.Base, commit, out)
		switch {
		case err != nil:
			return layers, err
		case failure != nil && i == 0:
			return layers, &job.Misfit{Why: "`verify` fails on the base itself, so hb could not verify the parts together."}
		case failure != nil:
			last := layers[i-1]
			misfit := &job.Misfit{Issue: last.Issue, Head: last.Head, Why: fmt.Sprintf("`verify` fails once #%d is added to the base and the parts before it.", last.Issue)}
			for _, l := range unrelated(layers[:i]) {
				misfit.With = append(misfit.With, l.Issue)
			}
			return layers, misfit
		}
	}
	return layers, nil
}

// MergeWithBase returns the commit that merging head into the job's base would give, and the base's tip. The first is "" if they conflict.
func (s Site) MergeWithBase(ctx context.Context, j job.Job, head string) (merged, base string, err error) {
	t, err := s.tips(j)
	if err != nil {
		return "", "", err
	}
	merged, conflicts, err := s.merge(ctx, t.base, head, j.Branch)
	if len(conflicts) > 0 {
		merged = ""
	}
	return merged, t.base, err
}
