package workspace

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"hb/internal/job"
	"hb/internal/paths"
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
	if err := w.take(ctx, &l); err != nil {
		return run.Work, err
	}
	if l.Run == run.ID && l.Taken != "" {
		run.Work.Head = l.Taken
	}
	work, err := w.Assess(ctx, run)
	work.Note = strings.Join(l.Kept, "\n\n")
	return work, err
}

// take moves the tree's work to the mirror's saved ref.
func (w *Workspace) take(ctx context.Context, l *ledger) error {
	if err := w.settle(ctx, l); err != nil || !l.Dirty {
		return err
	}
	// Without its index, an empty tree would read as the deletion of every file.
	if entries, err := os.ReadDir(w.path("tree")); len(entries) > 0 {
		head, err := w.site.receive(ctx, l.Taken, func(out io.Writer) error {
			return w.script(ctx, *l, "collect", collectScript, out, []string{"interrupted=" + interrupted})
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
		if err := w.keepModules(ctx, l); err != nil {
			return err
		}
	} else if err != nil && !os.IsNotExist(err) {
		return err
	}
	l.Cells = slices.DeleteFunc(l.Cells, paths.Missing)
	l.Dirty = len(l.Cells) > 0
	return w.save(*l)
}

// receive runs a script that prints a commit and then, unless that is known, a
// pack. It returns the commit once the mirror has it.
func (s Site) receive(ctx context.Context, known string, script func(out io.Writer) error) (string, error) {
	r, out := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- script(out)
		_ = out.Close()
	}()
	pack := bufio.NewReader(r)
	line, _, _ := pack.ReadLine()
	head := string(line)
	var err error
	if _, bad := hex.DecodeString(head); bad != nil || len(head) != len(known) {
		err = errors.New("the workspace did not name its last commit")
	} else if head != known {
		err = s.mirror().Stream(ctx, pack, nil, "index-pack", "--strict", "--stdin")
	}
	_, _ = io.Copy(io.Discard, r) // lets the script end, and say what went wrong
	return head, cmp.Or(<-done, err)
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
	kept, err := s.Mirror.Ref(ref)
	if err != nil || kept == "" {
		return err
	}
	if covered, err := s.Mirror.Holds(ctx, work.Head, kept); err != nil || !covered {
		return err
	}
	return s.setRef(ctx, ref, "")
}
