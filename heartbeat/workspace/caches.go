package workspace

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/state"
)

// largestCaches bounds one repository's build caches, in bytes.
const largestCaches = 10 << 30

// caches is the folder of the build caches that the repository's sessions share. No program outside the sandbox uses them.
func (s Site) caches() string { return s.State.Caches(s.Repo.Repo) }

// cachesFor keeps a session that reads a stranger's work from leaving code in the caches that later sessions run.
func (w *Workspace) cachesFor(j job.Job) string {
	if j.Access == job.Untrusted {
		return w.path("caches")
	}
	return w.site.caches()
}

// useCaches keeps the shared caches from being emptied until leave is called.
func (s Site) useCaches(ctx context.Context) (leave func(), err error) {
	return state.LockShared(ctx, s.caches()+".lock")
}

// boundCaches empties the caches if they hold more than limit bytes and no session is using them.
// Tools cannot cope with a cache that has lost some of its files, so all of it goes.
func (s Site) boundCaches(limit int64) error {
	var size int64
	_ = filepath.WalkDir(s.caches(), func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // a session may be deleting it
		}
		if info, err := d.Info(); err == nil {
			size += info.Size()
		}
		if size > limit {
			return fs.SkipAll
		}
		return nil
	})
	if size <= limit {
		return nil
	}
	unlock, err := state.TryLock(s.caches() + ".lock")
	if errors.Is(err, state.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	return paths.RemoveAll(s.caches())
}
