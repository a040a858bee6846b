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

// Assess says what a session did and where that must be pushed. It reads only
// the mirror, and makes Head a fast-forward of Target as last fetched.
func (w *Workspace) Assess(ctx context.Context, run job.Run) (job.Work, error) {
	s, j := w.site, run.Job
	t, err := s.tips(j)
	if err != nil {
		return run.Work, err
	}
	start := cmp.Or(run.Work.Start, t.remote, t.base)
	work := job.Work{Start: run.Work.Start, Head: start, Note: run.Work.Note}
	if j.Access == job.Write {
		work.Head = cmp.Or(run.Work.Head, t.saved, start)
		var signing error
		work.Head, signing = s.sign(ctx, j, t, work.Head)
		work.Commits, work.Count, err = s.commits(ctx, work.Head, start, t.base)
		if err != nil {
			return run.Work, err
		}
		err = signing
		if err == nil {
			err = s.aim(ctx, run, t, &work)
		}
		if failure, is := errors.AsType[signerError](err); is {
			work.Target, work.Refused = "", s.Secrets.String(failure.Error())
		} else if err != nil {
			return run.Work, err
		}
	}
	work.Changed, err = s.changed(ctx, t.base, work.Head)
	if err != nil {
		return run.Work, err
	}
	return work, nil
}

// commits leaves out what was merged in, and hb's own merges.
func (s Site) commits(ctx context.Context, head, start, base string) (newest []job.Commit, count int, err error) {
	if head == start {
		return nil, 0, nil
	}
	commits, err := s.Mirror.Commits(ctx, head, start, base)
	next := head // along the first parents
	for _, commit := range commits {
		if commit.ID != next {
			continue
		}
		if len(commit.Parents) > 0 {
			next = commit.Parents[0]
		}
		subject := commit.Subject()
		if strings.HasPrefix(subject, catchUp) {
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
	if head == base {
		return 0, nil
	}
	fork, err := s.mirror().Run(ctx, "merge-base", base, head)
	if err != nil && !git.Exited(err, 1) { // 1: the base was replaced by another history
		return 0, err
	}
	out, err := s.mirror().Run(ctx, "diff-tree", "-r", "-z", "--name-only", cmp.Or(fork, base), head)
	return len(fields(out)), err
}

// aim sets Target and Refused, and merges others' commits into Head.
func (s Site) aim(ctx context.Context, run job.Run, t tips, work *job.Work) error {
	if pushed, err := s.Mirror.Holds(ctx, cmp.Or(t.remote, t.base), work.Head); pushed || err != nil {
		return err
	}
	found, err := s.inspect(ctx, t, work.Head)
	if err != nil {
		return err
	}
	branch, side := run.Job.Branch, SideBranch(run)
	switch {
	case found.barred != "":
		work.Refused = "The work was not pushed, because " + found.barred + ". It is kept on the machine that ran the session."
		return nil
	case len(found.marked) > 0:
		work.Target = side
		work.Refused = fmt.Sprintf("Conflict markers are left in %s, so the work goes to the branch %s.", s.list(found.marked), side)
		return nil
	}
	work.Target = branch
	if t.remote == "" {
		return nil
	}
	merged, conflicts, err := s.merge(ctx, work.Head, t.remote, branch)
	if err == nil && merged != work.Head {
		work.Head, err = s.sign(ctx, run.Job, t, merged)
	}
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
