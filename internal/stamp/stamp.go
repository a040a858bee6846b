// Package stamp writes files that people may edit. Each ends with its own
// checksum, which tells an older hb's copy from an edited one.
package stamp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// File is a generated file. Start and End enclose the checksum in a comment.
type File struct {
	Path, Text string
	Start, End string
}

// State is how the file on disk compares with the generated one.
type State string

// The states.
const (
	Missing  State = "missing"
	Current  State = "current"
	Outdated State = "outdated"
	Edited   State = "edited"
)

// Change is what was done to a file.
type Change struct {
	Path   string `json:"path"`
	State  string `json:"state"`            // installed, updated, unchanged, replaced, removed or missing
	Backup string `json:"backup,omitempty"` // the user's version, if it had to go
}

func (f File) stamped(text string) string {
	return fmt.Sprintf("%s%s%.8x%s", text, f.Start, sha256.Sum256([]byte(text)), f.End)
}

// Read returns what is on disk.
func (f File) Read() (State, []byte, error) {
	data, err := os.ReadFile(f.Path)
	present := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"))
	body, _, _ := strings.Cut(present, f.Start)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Missing, nil, nil
	case err != nil:
		return "", nil, fmt.Errorf("%w; make it a readable file, or remove it", err)
	case present == f.stamped(f.Text):
		return Current, data, nil
	case present == f.stamped(body):
		return Outdated, data, nil
	}
	return Edited, data, nil
}

// Write brings the file up to date. It replaces an edited copy only with force, and keeps that.
func (f File) Write(force bool) (Change, error) {
	state, backup, err := f.makeWay("replace", force)
	c := Change{f.Path, map[State]string{Missing: "installed", Current: "unchanged", Outdated: "updated", Edited: "replaced"}[state], backup}
	if err != nil || state == Current {
		return c, err
	}
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return c, err
	}
	return c, renameio.WriteFile(f.Path, []byte(f.stamped(f.Text)+"\n"), 0o666, renameio.WithTempDir(filepath.Dir(f.Path)))
}

// Remove deletes the file, with the same care for edits as Write.
func (f File) Remove(force bool) (Change, error) {
	state, backup, err := f.makeWay("remove", force)
	if err != nil || state == Missing {
		return Change{Path: f.Path, State: string(state)}, err
	}
	return Change{f.Path, "removed", backup}, os.Remove(f.Path)
}

func (f File) makeWay(verb string, force bool) (state State, backup string, err error) {
	state, data, err := f.Read()
	if state != Edited {
		return state, "", err
	}
	if !force {
		return state, "", fmt.Errorf("%s has edits that are not hb's, so it was left alone; pass --force to %s it and keep a copy", f.Path, verb)
	}
	kept, err := os.CreateTemp(filepath.Dir(f.Path), filepath.Base(f.Path)+".*.bak")
	if err != nil {
		return state, "", err
	}
	if _, err := kept.Write(data); errors.Join(err, kept.Close()) != nil {
		return state, "", fmt.Errorf("could not copy %s to %s; check the disk", f.Path, kept.Name())
	}
	return state, kept.Name(), nil
}
