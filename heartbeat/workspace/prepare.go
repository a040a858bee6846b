package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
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
	if l.Run != run.ID {
		l.Kept, l.Unreadable = nil, ""
	}
	if err := w.take(ctx, &l); err != nil {
		return job.Start{}, err
	}
	if l.Unreadable != "" { // that was an earlier session's work, and no reason to refuse this one's
		l.Kept, l.Unreadable = append(l.Kept, l.Unreadable), ""
	}
	if err := paths.RemoveAll(w.path(userFolder)); err != nil {
		return job.Start{}, err
	}
	p, err := s.planStart(ctx, j)
	if err != nil {
		return job.Start{}, err
	}
	start := p.start
	if p.report != "" {
		l.note(p.report)
	}
	if err := s.fetchExtras(ctx, j, p.tips, &l, &start); err != nil {
		return job.Start{}, err
	}
	// Until the script has finished, what is in the tree is nobody's work.
	l.Run, l.Job, l.Taken, l.Dirty = run.ID, j, "", false
	if err := w.save(l); err != nil {
		return job.Start{}, err
	}
	if j.Access == job.Write {
		if err := s.begin(ctx, j.Branch, p.unpushed, p.began); err != nil {
			return job.Start{}, err
		}
	}
	conflicts, err := w.checkOut(ctx, l, p)
	if w.isTreesFault(ctx, err) { // its work is safe in the mirror, so whatever is wrong with it can go
		if err := paths.RemoveAll(w.path("tree")); err != nil {
			return job.Start{}, err
		}
		conflicts, err = w.checkOut(ctx, l, p)
	}
	if err != nil {
		return job.Start{}, err
	}
	if err := w.checkOutModules(ctx, l); err != nil {
		return job.Start{}, err
	}
	start.Conflicts = append(start.Conflicts, conflicts...)
	slices.Sort(start.Conflicts)
	start.Conflicts = slices.Compact(start.Conflicts)

	l.Taken, l.Dirty = start.Commit, j.Access == job.Write
	return start, w.save(l)
}

// checkOut runs the script, and returns the files that its merge left in conflict.
func (w *Workspace) checkOut(ctx context.Context, l ledger, p plan) ([]string, error) {
	s := w.site
	vars := []string{"start=" + p.start.Commit, "base_tip=" + p.tips.base, "remote_tip=" + p.tips.remote, "merge=" + p.merge, "tags=" + w.path(tagsFile), "used=", "checkout="}
	if !paths.Missing(w.path("tree")) {
		vars = append(vars, "used=yes")
	}
	if l.Job.Access != job.Untrusted {
		vars = append(vars, "checkout="+s.Checkout)
	}
	if err := w.writeTags(); err != nil {
		return nil, err
	}
	var out strings.Builder
	err := w.script(ctx, l, "prepare", prepareScript, &out, vars, s.Repo.Copy...)
	return fields(out.String()), err
}

// tagsFile lists the repository's tags as packed refs, for the script to copy.
const tagsFile = "tags"

func (w *Workspace) writeTags() error {
	refs, err := w.site.Mirror.Refs(tags)
	if err != nil {
		return err
	}
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		list.WriteString(refs[name] + " " + name + "\n")
	}
	return os.WriteFile(w.path(tagsFile), []byte(list.String()), 0o600)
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
