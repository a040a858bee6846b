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

const listedCommits = 20

// Assess says what a session did and where that must be pushed. It reads only the
// mirror, always starts from what the agent left, and makes Head a fast-forward of Target as last fetched.
func (w *Workspace) Assess(ctx context.Context, run job.Run) (job.Work, error) {
	s, j := w.site, run.Job
	l, err := w.load()
	if err != nil {
		return run.Work, err
	}
	t, err := s.tips(j)
	if err != nil {
		return run.Work, err
	}
	work := job.Work{Start: run.Work.Start, Head: cmp.Or(run.Work.Start, t.remote, t.base), Findings: run.Work.Findings}
	work.Seen = t.base + t.remote
	if l.Run == run.ID {
		work.Note, work.Refused = strings.Join(l.Kept, "\n\n"), l.Unreadable
	}
	if j.Access == job.Write && work.Refused == "" {
		work.Head, work.Left = cmp.Or(t.remote, t.base), t.saved
	}
	if work.Left != "" {
		err = s.aim(ctx, run, t, &work)
	}
	if failure, is := errors.AsType[signerError](err); is {
		work.Target, work.Refused = "", s.Secrets.String(failure.Error())
	} else if err != nil {
		return run.Work, err
	}
	return work, s.measure(ctx, t, &work)
}

// HasMoved reports whether the branch or its base, as last fetched, is no longer where it was when the work was assessed.
func (w *Workspace) HasMoved(run job.Run) bool {
	t, err := w.site.tips(run.Job)
	return err != nil || t.base+t.remote != run.Work.Seen
}

// measure sets what follows from Head.
func (s Site) measure(ctx context.Context, t tips, work *job.Work) (err error) {
	if work.Left != "" {
		work.Commits, work.Count, err = s.commits(ctx, work.Head, append(t.onGitHub(), cmp.Or(work.Start, t.base)))
	}
	if err == nil {
		work.Tree, err = s.treeOf(ctx, work.Head)
	}
	if err == nil {
		work.Changed, err = s.changed(ctx, cmp.Or(t.began.below, t.base), work.Head)
	}
	return err
}

// commits leaves out what was merged in, and hb's own merges.
func (s Site) commits(ctx context.Context, head string, earlier []string) (newest []job.Commit, count int, err error) {
	commits, err := s.Mirror.Commits(ctx, head, earlier...)
	next := head // along the first parents
	for _, commit := range commits {
		if commit.ID != next {
			continue
		}
		if len(commit.Parents) > 0 {
			next = commit.Parents[0]
		}
		subject := commit.Subject()
		if strings.HasPrefix(subject, catchUp) || subject == replaced {
			continue
		}
		count++
		if count <= listedCommits {
			newest = append(newest, job.Commit{ID: commit.ID, Subject: s.Secrets.String(subject)})
		}
	}
	return newest, count, err
}

func (s Site) changed(ctx context.Context, base, head string) (int, error) {
	files, err := s.filesSince(ctx, base, head)
	return len(files), err
}

// filesSince lists the files that head has changed since it left base. A renamed one counts under both names.
func (s Site) filesSince(ctx context.Context, base, head string) ([]string, error) {
	if head == base {
		return nil, nil
	}
	fork, err := s.mirror().Run(ctx, "merge-base", base, head)
	if err != nil && !git.Exited(err, 1) { // 1: the base was replaced by another history
		return nil, err
	}
	out, err := s.mirror().Run(ctx, "diff-tree", "-r", "-z", "--name-only", cmp.Or(fork, base), head)
	return fields(out), err
}

// aim turns what the agent left into Head, and sets Target or Refused.
func (s Site) aim(ctx context.Context, run job.Run, t tips, work *job.Work) error {
	j, onGitHub := run.Job, work.Head
	work.Head = work.Left
	polished, err := s.polish(ctx, j, t, work.Left)
	if err != nil {
		return err
	}
	r, err := s.reconcile(ctx, t, polished)
	if err != nil {
		return err
	}
	work.Head, work.Note = r.head, strings.TrimSpace(work.Note+"\n\n"+r.note)
	if len(r.lost) > 0 {
		ref := keptRef(j.Branch, t.saved)
		work.Refused = fmt.Sprintf("Commits that this work was built on have been removed from GitHub, and without them it conflicts in %s. "+
			"It was not pushed, because that would bring them back. To get it, %s", s.list(r.lost), s.whereKept(s.Mirror.Dir, ref))
		return s.setRef(ctx, ref, t.saved)
	}
	if pushed, err := s.Mirror.Holds(ctx, onGitHub, work.Head); pushed || err != nil {
		work.Head = onGitHub
		return err
	}
	if err := s.chooseTarget(ctx, run, t, work); err != nil || work.Head == polished || work.Target == "" {
		return err
	}
	work.Head, err = s.polish(ctx, j, t, work.Head) // hb's own commits too
	return err
}

// chooseTarget checks the unpushed commits, and merges others' new ones into Head.
func (s Site) chooseTarget(ctx context.Context, run job.Run, t tips, work *job.Work) (err error) {
	work.Head, work.Clutter, err = s.declutter(ctx, t, work.Head, cmp.Or(work.Start, t.base))
	if err != nil {
		return err
	}
	found := bar(work.Clutter, "")
	if work.Clutter == "" {
		found, err = s.inspect(ctx, t, work.Head)
	}
	if err == nil && found.barred == "" && t.remote == "" {
		work.Head, err = s.withNewWorkflows(ctx, work.Head, t.base, run.Job.Base)
	}
	branch, side := run.Job.Branch, SideBranch(run)
	switch {
	case err != nil:
		return err
	case found.barred != "":
		work.Refused = "The work was not pushed, because " + found.barred + ". It is kept on the machine that ran the session."
		return nil
	case len(found.marked) > 0:
		work.Target = side
		work.Refused = fmt.Sprintf("Conflict markers are left in %s, so the work goes to the branch %s.", s.list(found.marked), side)
		return nil
	}
	work.Target, work.Onto = branch, t.remote
	if t.remote == "" {
		return nil
	}
	merged, conflicts, err := s.merge(ctx, work.Head, t.remote, branch)
	work.Head = merged
	if len(conflicts) > 0 {
		work.Target = side
		work.Refused = fmt.Sprintf("The work conflicts with commits on %s in %s, so it goes to the branch %s.", branch, s.list(conflicts), side)
	}
	return err
}

// list names the first few files.
func (s Site) list(files []string) string {
	const most = 5
	text := fmt.Sprintf("%#q", files[0])
	for _, file := range files[1:min(len(files), most)] {
		text += fmt.Sprintf(", %#q", file)
	}
	if len(files) > most {
		text += fmt.Sprintf(" and %d more", len(files)-most)
	}
	return s.Secrets.String(text)
}
