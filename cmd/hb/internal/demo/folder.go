package demo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"hb/internal/config"
)

const (
	// marker shows that a folder is a playground, and is locked while that runs.
	marker = ".hb-playground"
	// contents are all else that a playground puts in its folder.
	contents = "agent.sh bin env gh github home repo state"
)

// A folder belongs to one running playground.
type folder struct {
	dir     string
	scratch bool
	lock    *flock.Flock
}

// claim takes dir, which must be new, empty or an earlier playground, and empties it.
func claim(dir string) (f *folder, err error) {
	f = &folder{scratch: dir == ""}
	if f.scratch {
		dir, err = os.MkdirTemp("", "hb-demo-")
		if err != nil {
			return nil, err
		}
	}
	f.dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	refuse := func(problem string) error {
		return &config.Error{Key: "--dir", Problem: problem, Remedy: "name a new or empty folder"}
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return nil, refuse(err.Error())
	}
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, refuse(err.Error())
	}
	marked := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == marker })
	for _, e := range entries {
		if !marked || e.Name() != marker && !slices.Contains(strings.Fields(contents), e.Name()) {
			return nil, refuse(fmt.Sprintf("%s holds %s, which is not from an earlier playground", dir, e.Name()))
		}
	}

	f.lock = flock.New(filepath.Join(f.dir, marker))
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, refuse(err.Error())
	} else if !locked {
		return nil, refuse("a playground is still running in " + dir)
	}
	for name := range strings.FieldsSeq(contents) {
		if err := os.RemoveAll(filepath.Join(f.dir, name)); err != nil {
			return nil, errors.Join(err, f.lock.Unlock())
		}
	}
	return f, nil
}

// release removes at least the env file, which would point at a port that is no longer served.
func (f *folder) release() error {
	gone := filepath.Join(f.dir, "env")
	if f.scratch {
		gone = f.dir
	}
	return errors.Join(os.RemoveAll(gone), f.lock.Unlock())
}
