package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Ref returns the id that a ref holds, or "" if there is no such ref.
func (m *Mirror) Ref(name string) (string, error) {
	store, err := m.openRefs()
	if err != nil {
		return "", err
	}
	ref, err := store.Ref(plumbing.ReferenceName(name))
	switch {
	case errors.Is(err, plumbing.ErrReferenceNotFound):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading %s in %s: %w", name, m.Dir, err)
	}
	return ref.Hash().String(), nil
}

// Refs maps the names of the refs that start with prefix to their ids.
func (m *Mirror) Refs(prefix string) (map[string]string, error) {
	store, err := m.openRefs()
	if err != nil {
		return nil, err
	}
	refs, err := store.Refs()
	if err != nil {
		return nil, fmt.Errorf("reading the refs in %s: %w", m.Dir, err)
	}
	ids := map[string]string{}
	for _, ref := range refs {
		if name := ref.Name().String(); strings.HasPrefix(name, prefix) && !ref.Hash().IsZero() {
			ids[name] = ref.Hash().String()
		}
	}
	return ids, nil
}

// openRefs needs no lock. go-git reads a ref's own file before the packed refs,
// and git packs a ref before it removes that file.
func (m *Mirror) openRefs() (*dotgit.DotGit, error) {
	// A mirror that is not there must not pass for one without refs.
	if _, err := os.Stat(filepath.Join(m.Dir, "HEAD")); err != nil {
		return nil, err
	}
	return dotgit.New(refFiles{osfs.New(m.Dir)}), nil
}

// refFiles hides the files that are not refs: git's locks, and what a power cut
// left empty. go-git would list them as refs, or fail on them.
type refFiles struct{ billy.Filesystem }

// ReadDir also passes over a file that git removes meanwhile.
func (f refFiles) ReadDir(dir string) ([]fs.FileInfo, error) {
	entries, err := os.ReadDir(filepath.Join(f.Root(), dir))
	if err != nil {
		return nil, err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist), strings.HasSuffix(entry.Name(), ".lock"):
		case err != nil:
			return nil, err
		case info.IsDir() || info.Size() > 0:
			files = append(files, info)
		}
	}
	return files, nil
}
