package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"hb/internal/git"
	"hb/internal/job"
)

// plan is where a session starts.
type plan struct {
	tips     tips
	start    job.Start
	merge    string // the branch, if any, whose merge the agent must finish
	unpushed string // start's commit, unless GitHub has it
	began    began
	report   string // what people should know of how the unpushed work was carried over
}

func (p *plan) tell(note string) { p.start.Note = strings.TrimSpace(p.start.Note + " " + note) }

// Preview says where a job's session would start, from the mirror alone.
func (s Site) Preview(ctx context.Context, j job.Job) (job.Start, error) {
	s.preview = true
	p, err := s.planStart(ctx, j)
	return p.start, err
}

func (s Site) planStart(ctx context.Context, j job.Job) (p plan, err error) {
	p.tips, err = s.tips(j)
	t := p.tips
	p.start.Commit, p.began = cmp.Or(t.remote, t.base), began{base: t.base, remote: t.remote, builtOn: t.remote}
	if err == nil && j.Access == job.Write {
		err = errors.Join(s.checkBranchName(j.Branch), s.carryOn(ctx, j, &p))
	}
	p.began.start = p.start.Commit
	if err != nil || p.start.Commit == t.base {
		return p, err
	}
	if p.start.Commit != t.remote {
		p.unpushed = p.start.Commit
	}
	ahead, err := s.Mirror.Commits(ctx, p.start.Commit, t.base)
	if err != nil {
		return p, err
	}
	behind, err := s.Mirror.Commits(ctx, t.base, p.start.Commit)
	p.start.Ahead, p.start.Behind = len(ahead), len(behind)
	return p, err
}

// checkBranchName finds, before a session is paid for, a branch that keeps git from making this one.
func (s Site) checkBranchName(branch string) error {
	branches, err := s.Mirror.Refs(heads)
	for ref := range branches {
		switch other := strings.TrimPrefix(ref, heads); {
		case strings.HasPrefix(branch, other+"/"):
			return fmt.Errorf("%w: its branch %s keeps git from making branches such as %s; rename it", ErrUnusable, other, branch)
		case strings.HasPrefix(other, branch+"/"):
			return fmt.Errorf("the branch %s keeps git from making %s; rename it", other, branch)
		}
	}
	return err
}

// carryOn moves the start to where a writer begins. Merges that go cleanly are made here.
func (s Site) carryOn(ctx context.Context, j job.Job, p *plan) error {
	if p.tips.saved != "" {
		if err := s.resumeSaved(ctx, j, p); err != nil || p.merge != "" {
			return err
		}
	}
	if err := s.startWithoutRemoved(ctx, p); err != nil {
		return err
	}
	if j.Below != nil {
		return s.restack(ctx, j, p)
	}
	if j.Reason == job.Conflict || j.Reason == job.Clash {
		return s.mergeInto(ctx, p, p.tips.base, j.Base)
	}
	return nil
}

// startWithoutRemoved follows a base that was rewritten between two sessions. If that conflicts, the next merge shows it.
func (s Site) startWithoutRemoved(ctx context.Context, p *plan) error {
	if p.start.Commit != p.tips.remote {
		return nil
	}
	removed, err := s.removedBase(ctx, p.tips, p.start.Commit)
	if err != nil {
		return err
	}
	r, err := s.takeOut(ctx, p.tips, p.start.Commit, removed)
	if err == nil && r.note != "" {
		p.start.Commit, p.report = r.head, r.note
	}
	return err
}

// resumeSaved starts from the work that is not pushed yet, unless it cannot follow what GitHub has.
func (s Site) resumeSaved(ctx context.Context, j job.Job, p *plan) error {
	t := p.tips
	// The saved commits may follow some whose polished copies are on GitHub.
	head, _ := s.polish(ctx, j, t, t.saved) // Assess tries again, and reports a failure
	r, err := s.reconcile(ctx, t, head)
	if err != nil {
		return err
	}
	if len(r.lost) > 0 {
		p.tell("An earlier session's work is left out, because a person has removed the commits that it was built on.")
		return s.setRef(ctx, keptRef(j.Branch, t.saved), t.saved)
	}
	if pushed, err := s.Mirror.Holds(ctx, p.start.Commit, r.head); pushed || err != nil {
		return err
	}
	found, err := s.inspect(ctx, t, r.head)
	if err != nil {
		return err
	}
	_, clutter, err := s.declutter(ctx, t, r.head, t.base)
	if err != nil {
		return err
	}
	p.start.Commit, p.start.Conflicts, p.report = r.head, found.marked, r.note
	p.tell(found.advice())
	if clutter != "" {
		p.tell("They were held back because " + clutter + ". Delete what does not belong, unless a person has said that it does.")
	}
	if t.remote == "" {
		return nil
	}
	if err := s.mergeInto(ctx, p, t.remote, j.Branch); err != nil || p.merge == "" {
		return err
	}
	p.began.builtOn, err = s.mirror().Run(ctx, "merge-base", r.head, t.remote)
	if git.Exited(err, 1) { // they have nothing in common
		return nil
	}
	return err
}

// mergeInto merges a branch into the start, or leaves that to the agent if they conflict.
func (s Site) mergeInto(ctx context.Context, p *plan, tip, branch string) error {
	merged, conflicts, err := s.merge(ctx, p.start.Commit, tip, branch)
	p.start.Commit = merged
	if len(conflicts) == 0 {
		return err
	}
	if s.preview { // a workspace finds them by making the merge
		p.start.Conflicts = append(p.start.Conflicts, conflicts...)
	}
	p.merge = branch
	p.tell("A merge of origin/" + branch + " is in progress and has conflicts: resolve them and commit.")
	return nil
}
