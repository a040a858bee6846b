package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/paths"
)

// Prepare puts the tree on the job's branch. A writer carries on with any work
// that is not pushed yet. A reader sees what is on GitHub, and that work waits.
func (w *Workspace) Prepare(ctx context.Context, run job.Run) (job.Start, error) {
	s, j := w.site, run.Job
	l, err := w.load()
	if err != nil {
		return job.Start{}, err
	}
	l.sweep()
	l.Kept = nil
	if err := w.take(ctx, &l); err != nil {
		return job.Start{}, err
	}
	if err := paths.RemoveAll(w.path(userFolder)); err != nil {
		return job.Start{}, err
	}
	t, start, merge, err := s.startOf(ctx, j)
	if err != nil {
		return job.Start{}, err
	}
	if err := s.fetchExtras(ctx, j, t, &l, &start); err != nil {
		return job.Start{}, err
	}

	vars := []string{"start=" + start.Commit, "base_tip=" + t.base, "remote_tip=" + t.remote, "merge=" + merge, "used=", "checkout="}
	if !paths.Missing(w.path("tree")) {
		vars = append(vars, "used=yes")
	}
	if j.Access != job.Untrusted {
		vars = append(vars, "checkout="+s.Checkout)
	}
	// Until the script has finished, what is in the tree is nobody's work.
	l.Run, l.Job, l.Taken, l.Dirty = run.ID, j, "", false
	if err := w.save(l); err != nil {
		return job.Start{}, err
	}
	var out strings.Builder
	if err := w.script(ctx, l, "prepare", prepareScript, &out, vars, s.Repo.Copy...); err != nil {
		return job.Start{}, err
	}
	if err := w.checkOutModules(ctx, l); err != nil {
		return job.Start{}, err
	}
	start.Conflicts = append(start.Conflicts, fields(out.String())...)
	slices.Sort(start.Conflicts)
	start.Conflicts = slices.Compact(start.Conflicts)

	l.Taken, l.Dirty = start.Commit, j.Access == job.Write
	return start, w.save(l)
}

// Preview says where a job's session would start, from the mirror alone.
func (s Site) Preview(ctx context.Context, j job.Job) (job.Start, error) {
	s.preview = true
	_, start, _, err := s.startOf(ctx, j)
	return start, err
}

// startOf finds the commit that a session starts on, and the branch, if any, whose merge with it the agent must finish.
func (s Site) startOf(ctx context.Context, j job.Job) (t tips, start job.Start, merge string, err error) {
	t, err = s.tips(j)
	start.Commit = cmp.Or(t.remote, t.base)
	if err == nil && j.Access == job.Write {
		merge, err = s.carryOn(ctx, j, t, &start)
	}
	if err != nil || start.Commit == t.base {
		return t, start, merge, err
	}
	ahead, err := s.Mirror.Commits(ctx, start.Commit, t.base)
	if err != nil {
		return t, start, merge, err
	}
	behind, err := s.Mirror.Commits(ctx, t.base, start.Commit)
	start.Ahead, start.Behind = len(ahead), len(behind)
	return t, start, merge, err
}

// fetchExtras brings in the submodules and LFS objects that the tree needs, and notes them in l.
func (s Site) fetchExtras(ctx context.Context, j job.Job, t tips, l *ledger, start *job.Start) error {
	l.LFS, l.Modules = false, nil
	commits := slices.Compact([]string{start.Commit, t.base})
	found, err := s.mirror().Run(ctx, slices.Concat([]string{"grep", "-z", "-l", "-i", "-E", `^[^#]*(filter=lfs|url[[:space:]]*=)`},
		commits, []string{"--", ".gitmodules", ".lfsconfig", ":(glob)**/.gitattributes"})...)
	if git.Exited(err, 1) {
		return nil
	}
	notes := []string{start.Note}
	l.LFS = strings.Contains(found, ".gitattributes\x00")
	if l.LFS {
		if slices.Contains(fields(found), t.base+":.lfsconfig") {
			return fmt.Errorf("%w, and its .lfsconfig names a server; hb works only with GitHub's own, so remove that url", ErrLFS)
		}
		var note string
		note, err = s.fetchLFS(ctx, commits)
		notes = append(notes, note)
	}
	if err == nil && j.Access != job.Untrusted && slices.Contains(fields(found), t.base+":.gitmodules") {
		l.Modules, err = s.fetchModules(ctx, "", t.base, start.Commit, s, 0)
		notes = append(notes, moduleNote(l.Modules))
	}
	start.Note = s.Secrets.String(strings.TrimSpace(strings.Join(notes, " ")))
	return err
}

// carryOn moves start to where a writer begins. Merges that go cleanly are
// made here; it returns the branch of one that does not.
func (s Site) carryOn(ctx context.Context, j job.Job, t tips, start *job.Start) (string, error) {
	var notes []string
	defer func() { start.Note = strings.Join(notes, " ") }()
	merge := func(tip, branch string) (conflicted bool, err error) {
		var files []string
		start.Commit, files, err = s.merge(ctx, start.Commit, tip, branch)
		if len(files) > 0 {
			if s.preview { // a workspace finds them by making the merge
				start.Conflicts = append(start.Conflicts, files...)
			}
			notes = append(notes, "A merge of origin/"+branch+" is in progress and has conflicts: resolve them and commit.")
		}
		return len(files) > 0, err
	}

	if t.saved != "" {
		// The saved commits may follow some whose signed copies are on GitHub.
		t.saved, _ = s.sign(ctx, j, t, t.saved) // Assess tries again, and reports a failure
		pushed, err := s.Mirror.Holds(ctx, start.Commit, t.saved)
		if err != nil {
			return "", err
		}
		if !pushed {
			start.Commit = t.saved
			found, err := s.inspect(ctx, t, t.saved)
			if err != nil {
				return "", err
			}
			start.Conflicts = found.marked
			notes = append(notes, found.advice())
			if t.remote != "" {
				if conflicted, err := merge(t.remote, j.Branch); conflicted || err != nil {
					return j.Branch, err
				}
			}
		}
	}
	if j.Reason == job.Conflict {
		if conflicted, err := merge(t.base, j.Base); conflicted || err != nil {
			return j.Base, err
		}
	}
	return "", nil
}
