package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// IsDamaged has git read the whole mirror, so it is for after a failure that has no other explanation.
func (m *Mirror) IsDamaged(ctx context.Context) bool {
	if _, err := os.Stat(m.Dir); err != nil || m.original != nil {
		return false
	}
	out, err := m.Run(ctx, "fsck", "--no-dangling", "--no-progress")
	failure, failed := errors.AsType[*Error](err)
	if !failed {
		return false
	}
	// "error in commit" is about a mistake in the project's history, which a new copy would have too.
	return slices.ContainsFunc(strings.Split(out+"\n"+failure.Stderr, "\n"), func(line string) bool {
		word, _, _ := strings.Cut(line, " ")
		return slices.Contains([]string{"error:", "fatal:", "missing", "broken"}, word)
	})
}

// Rebuild replaces a damaged mirror with a new copy of the branches, and carries over
// all other refs that can still be read. If one cannot, the old mirror is kept beside the new one.
func (m *Mirror) Rebuild(ctx context.Context) error {
	fresh := NewMirror(m.Dir+".new", m.URL, m.Token)
	return m.Locked(ctx, func() error {
		if err := os.RemoveAll(fresh.Dir); err != nil {
			return err
		}
		if err := fresh.Fetch(ctx, "refs/heads/*", "refs/tags/*"); err != nil {
			return err
		}
		whole := fresh.rescue(ctx, m)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		old := m.Dir + ".damaged-" + time.Now().UTC().Format("20060102-150405")
		if err := os.Rename(m.Dir, old); err != nil {
			return err
		}
		if err := os.Rename(fresh.Dir, m.Dir); err != nil {
			return err
		}
		err := os.Rename(filepath.Join(old, "lfs"), filepath.Join(m.Dir, "lfs"))
		if whole && (err == nil || errors.Is(err, fs.ErrNotExist)) {
			return os.RemoveAll(old)
		}
		return nil
	})
}

// rescue copies the refs that m lacks out of a damaged mirror, and reports whether it got them all.
func (m *Mirror) rescue(ctx context.Context, damaged *Mirror) (whole bool) {
	refs, err := damaged.Refs("refs/")
	whole = err == nil
	if !whole { // hb's own refs are mostly in files of their own, which can be read without the packed ones
		packed := filepath.Join(damaged.Dir, "packed-refs")
		_ = os.Rename(packed, packed+".damaged") // if this fails, so does the second reading
		refs, _ = damaged.Refs("refs/")
	}
	// m's own objects come first, so a damaged copy of one of GitHub's is never read.
	reader := Repo{Dir: m.Dir, Env: append(slices.Clip(m.Env), "GIT_ALTERNATE_OBJECT_DIRECTORIES="+damaged.Objects())}
	var updates []Update
	for ref, id := range refs {
		if !strings.HasPrefix(ref, "refs/heads/") && !strings.HasPrefix(ref, "refs/tags/") {
			updates = append(updates, Update{Ref: ref, To: id})
		}
	}
	copyAll := func(updates ...Update) error {
		var ids []string
		for _, u := range updates {
			ids = append(ids, u.To)
		}
		objects, err := reader.Feed(ctx, strings.Join(ids, "\n")+"\n", "rev-list", "--objects", "--stdin", "--not", "--branches")
		if err == nil && objects != "" {
			_, err = reader.Feed(ctx, objects+"\n", "pack-objects", "-q", "--no-reuse-object", filepath.Join(m.Objects(), "pack", "pack"))
		}
		if err != nil {
			return err
		}
		return m.Set(ctx, updates...)
	}
	if len(updates) == 0 || copyAll(updates...) == nil {
		return whole
	}
	for _, u := range updates {
		whole = copyAll(u) == nil && whole
	}
	return whole
}
