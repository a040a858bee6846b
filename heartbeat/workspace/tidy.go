package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hb/internal/paths"
)

// Free deletes the workspace, after taking any work in it into the mirror. If
// that fails, the workspace stays.
func (w *Workspace) Free(ctx context.Context) error {
	l, err := w.load()
	if err != nil {
		return err
	}
	// The ledger is then clean, so a half-deleted tree is not taken for work.
	l.sweep()
	l.Cells = nil
	if err := w.take(ctx, &l); err != nil {
		return err
	}
	return paths.RemoveAll(w.dir)
}

// Tidy frees the workspaces that have been idle that long and whose lock it
// gets. It repacks the mirror, and empties the build caches, if that is due.
func (s Site) Tidy(ctx context.Context, idle time.Duration, lock func(number int) (unlock func(), err error)) error {
	entries, err := os.ReadDir(s.State.Workspaces(s.Repo.Repo))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		name := entry.Name()
		number, bad := strconv.Atoi(name[strings.LastIndex(name, "-")+1:])
		w := s.named(name)
		if bad != nil || !w.idle(idle) {
			continue
		}
		if unlock, busy := lock(number); busy == nil {
			if w.idle(idle) {
				err = errors.Join(err, w.Free(ctx))
			}
			unlock()
		}
	}
	return errors.Join(err, s.repack(ctx), s.boundCaches(largestCaches))
}

// idle goes by the folder, which changes each time that the ledger is replaced.
func (w *Workspace) idle(long time.Duration) bool {
	info, err := os.Stat(w.dir)
	return err == nil && time.Since(info.ModTime()) >= long
}

// repack uses git's own thresholds: 50 packs, or 6,700 loose objects as judged
// by one of their 256 folders. It keeps objects that no ref names, since a
// workspace or an unfinished job may need them.
func (s Site) repack(ctx context.Context) error {
	packs, _ := fs.Glob(os.DirFS(s.Mirror.Objects()), "pack/*.pack")
	loose, _ := os.ReadDir(filepath.Join(s.Mirror.Objects(), "17"))
	if len(packs) <= 50 && len(loose) <= 27 {
		return nil
	}
	return s.Mirror.Locked(ctx, func() error {
		_, err := s.mirror().Run(ctx, "repack", "-a", "-d", "-q", "-n", "--keep-unreachable", "--no-write-bitmap-index")
		return err
	})
}
