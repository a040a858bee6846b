package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hb/internal/git"
	"hb/internal/job"
)

// keptRef names a commit that no push will carry.
func keptRef(branch, commit string) string { return fmt.Sprintf("%s%s-%.7s", kept, branch, commit) }

// whereKept tells people how to get a ref out of a mirror.
func (s Site) whereKept(mirrorDir, ref string) string {
	return fmt.Sprintf("run `git fetch STATE/%s %s` on the machine that ran the session, where STATE is the folder that `hb status` shows.", s.inState(mirrorDir), ref)
}

// WhereSaved tells people how to get a job's unpushed work, if the mirror has any.
func (w *Workspace) WhereSaved(j job.Job) string {
	if id, _ := w.site.Mirror.Ref(saved + j.Branch); id == "" { // a ref that cannot be read cannot be fetched
		return ""
	}
	return " To get it, " + w.site.whereKept(w.site.Mirror.Dir, saved+j.Branch)
}

func (s Site) inState(path string) string {
	inside, _ := filepath.Rel(string(s.State), path) // both are absolute
	return inside
}

// note adds a sentence for the report, unless it is there.
func (l *ledger) note(text string) {
	if !slices.Contains(l.Kept, text) {
		l.Kept = append(l.Kept, text)
	}
}

// keepStrays gives a ref to each commit that the agent left beside the branch. The note comes first, so that none is kept unnamed.
func (w *Workspace) keepStrays(ctx context.Context, l *ledger, strays []string) error {
	s := w.site
	for _, id := range strays {
		ref := keptRef(l.Job.Branch, id)
		known, err := s.Mirror.Ref(ref)
		if err != nil {
			return err
		}
		if known != "" {
			continue
		}
		commit, err := s.Mirror.Commit(ctx, id)
		if errors.Is(err, git.ErrNotCommit) {
			continue
		}
		if err != nil {
			return err
		}
		l.note(fmt.Sprintf("**Work beside the branch was not pushed:** %s. To get it, %s",
			s.list([]string{fmt.Sprintf("%.100s", commit.Subject())}), s.whereKept(s.Mirror.Dir, ref)))
		if err := w.save(*l); err != nil {
			return err
		}
		if err := s.setRef(ctx, ref, id); err != nil {
			return err
		}
	}
	return nil
}

// setAside moves a tree that git cannot read out of the way, whole, so that the next session gets a new one.
func (w *Workspace) setAside(l *ledger, cause error) error {
	place := filepath.Join(w.site.State.Kept(w.site.Repo.Repo), filepath.Base(w.dir)+"-"+l.Run)
	l.Unreadable = fmt.Sprintf("hb could not take the work out of the workspace: %.1000s\n\nThe whole workspace is kept in `STATE/%s` on the machine that ran the session, "+
		"where STATE is the folder that `hb status` shows.", w.site.Secrets.String(cause.Error()), w.site.inState(place))
	if err := os.MkdirAll(filepath.Dir(place), 0o700); err != nil {
		return err
	}
	if err := w.save(*l); err != nil {
		return err
	}
	if err := os.Rename(w.path("tree"), place); err != nil {
		return err
	}
	l.Taken, l.Dirty, l.Before, l.Made = "", false, nil, nil
	return w.save(*l)
}
