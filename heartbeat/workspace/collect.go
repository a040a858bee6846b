package workspace

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/redact"
)

// interrupted is the subject of a commit of files that were in conflict, outside a merge.
const interrupted = "Save changes that were in conflict"

// Collect commits what the agent left, takes the commits into the mirror and
// assesses them. It is safe to repeat, also after a kill.
func (w *Workspace) Collect(ctx context.Context, run job.Run) (job.Work, error) {
	l, err := w.load()
	if err != nil {
		return run.Work, err
	}
	if result := run.Result(); result != nil {
		l.Job.Title = cmp.Or(result.Title, l.Job.Title)
	}
	if err := w.take(ctx, &l); err != nil {
		return run.Work, err
	}
	return w.Assess(ctx, run)
}

// take moves the tree's work into the mirror. A tree that git cannot read is set aside.
func (w *Workspace) take(ctx context.Context, l *ledger) error {
	err := w.settle(ctx, l)
	if err == nil {
		err = w.takeTree(ctx, l)
	}
	if w.isTreesFault(ctx, err) {
		return w.setAside(l, err)
	}
	return err
}

// isTreesFault reports whether err is git failing on something in the workspace.
func (w *Workspace) isTreesFault(ctx context.Context, err error) bool {
	byGit := errors.As(err, new(*git.Error)) || errors.Is(err, errNoCommit)
	return byGit && !errors.Is(err, syscall.ENOSPC) && ctx.Err() == nil && !w.site.Mirror.IsDamaged(ctx)
}

// takeTree moves the branch's work to the mirror's saved ref, and any other to kept refs.
func (w *Workspace) takeTree(ctx context.Context, l *ledger) error {
	if l.Taken != "" {
		w.retake(ctx, l)
	}
	if !l.Dirty {
		return nil
	}
	_ = os.Chmod(w.path("tree"), 0o700) // the agent may have closed it, or it may be gone
	entries, err := os.ReadDir(w.path("tree"))
	if err != nil && !os.IsNotExist(err) {
		return err
	}
	// Without its index, an empty tree would read as the deletion of every file.
	if len(entries) > 0 {
		if err := w.receiveTree(ctx, l); err != nil {
			return err
		}
	}
	l.Cells = slices.DeleteFunc(l.Cells, paths.Missing)
	l.Dirty = len(l.Cells) > 0
	return w.save(*l)
}

// retake has the work taken again if a rebuilt mirror has lost it.
func (w *Workspace) retake(ctx context.Context, l *ledger) {
	if _, err := w.site.Mirror.Commit(ctx, l.Taken); !errors.Is(err, git.ErrNoObject) {
		return
	}
	if t, err := w.site.tips(l.Job); err == nil {
		l.Taken, l.Dirty = cmp.Or(t.began.builtOn, t.began.base, t.base), l.Job.Access == job.Write
	}
}

func (w *Workspace) receiveTree(ctx context.Context, l *ledger) error {
	w.adoptEdited(l)
	title := fmt.Sprintf("title=%.200s", cmp.Or(job.OneLine(w.site.Secrets.String(redact.Plain(l.Job.Title))), "Save uncommitted changes"))
	head, strays, err := w.site.receive(ctx, l.Taken, func(out io.Writer) error {
		return w.script(ctx, *l, "collect", collectScript, out, []string{"interrupted=" + interrupted, title})
	})
	if err != nil {
		return err
	}
	if err := w.takeLFS(); err != nil {
		return err
	}
	if head != l.Taken {
		if err := w.site.setRef(ctx, saved+l.Job.Branch, head); err != nil {
			return err
		}
	}
	l.Taken = head
	if err := w.keepStrays(ctx, l, strays); err != nil {
		return err
	}
	return w.keepModules(ctx, l)
}

var errNoCommit = errors.New("the workspace did not name its last commit")

// receive runs a script that prints a line of commits and then, unless that is
// only known, a pack. It returns the first and the others once the mirror has them.
func (s Site) receive(ctx context.Context, known string, script func(out io.Writer) error) (head string, others []string, err error) {
	r, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- script(out)
		_ = out.Close()
	}()

	pack := bufio.NewReaderSize(r, 1<<20)
	line, _, _ := pack.ReadLine()
	ids := strings.Split(string(line), " ")
	malformed := slices.ContainsFunc(ids, func(id string) bool {
		_, bad := hex.DecodeString(id)
		return bad != nil || len(id) != len(known)
	})
	if malformed {
		err = errNoCommit
	} else if string(line) != known {
		err = s.mirror().Stream(ctx, pack, nil, "index-pack", "--strict", "--stdin")
	}
	_, _ = io.Copy(io.Discard, r) // lets the script end, and say what went wrong
	return ids[0], ids[1:], cmp.Or(<-done, err)
}

// HasTree reports whether the workspace's files are those of work's Head. They are not if others' commits have been merged in.
func (w *Workspace) HasTree(ctx context.Context, work job.Work) (bool, error) {
	l, err := w.load()
	if l.Taken == "" || err != nil {
		return false, err
	}
	tree, err := w.site.treeOf(ctx, l.Taken)
	return tree == work.Tree, err
}

// KeepFixes makes what verify has changed in the files of this work a part of it, as a
// formatter means it to be. It reports whether there was any. Changes to other files stay nobody's.
func (w *Workspace) KeepFixes(ctx context.Context) (bool, error) {
	if list, err := os.Lstat(w.path("tree/.git/rewritten")); err != nil || list.Size() == 0 {
		return false, nil //nolint:nilerr // without the list, nothing was changed
	}
	l, err := w.load()
	if err != nil {
		return false, err
	}
	const body = `git diff --name-only --no-renames "origin/$base...$taken" >.git/info/own
awk -F '\t' 'FILENAME == ARGV[1] { own[$0]; next } $2 in own { print >".git/info/fixed"; next } 1' .git/info/own .git/rewritten >.git/info/others
mv .git/info/others .git/rewritten
if [ -s .git/info/fixed ]; then echo yes; fi`
	l.Dirty = true
	if err := w.save(l); err != nil {
		return false, err
	}
	var out strings.Builder
	err = w.script(ctx, l, "fixes", body, &out, nil)
	return out.Len() > 0, err
}

// Pushed records that run.Work.Head is on GitHub, at run.Work.Target.
func (w *Workspace) Pushed(ctx context.Context, run job.Run) error {
	s, work := w.site, run.Work
	if work.Target == "" {
		return nil
	}
	// A fetch since the push may have brought something newer.
	tip, err := s.Mirror.Ref(heads + work.Target)
	known := false
	if tip != "" {
		known, err = s.Mirror.Holds(ctx, tip, work.Head)
	}
	if err == nil && !known {
		err = s.setRef(ctx, heads+work.Target, work.Head)
	}
	if err != nil {
		return err
	}
	ref := saved + run.Job.Branch
	unpushed, err := s.Mirror.Ref(ref)
	if err != nil || unpushed == "" {
		return err
	}
	if covered, err := s.Mirror.Holds(ctx, work.Head, unpushed); err != nil || !covered && unpushed != work.Left {
		return err
	}
	return s.setRef(ctx, ref, "")
}
