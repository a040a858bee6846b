package git

import (
	"context"
	"path/filepath"

	"hb/internal/state"
)

// Overlay returns a mirror in dir that starts with all that m has, and whose fetches leave m as it is.
func (m *Mirror) Overlay(dir string) *Mirror {
	overlay := NewMirror(dir, m.URL, m.Token)
	overlay.original = m
	return overlay
}

// copyOriginal borrows the original's objects, and copies its refs.
func (m *Mirror) copyOriginal() error {
	from := m.original
	err := state.WriteFile(filepath.Join(m.Objects(), "info/alternates"), []byte(from.Objects()+"\n"))
	if err != nil {
		return err
	}
	// git reads the refs, since a beat may be changing their files. It lists them sorted, as a file of packed refs must be.
	refs, err := from.Run(context.Background(), "for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil || refs == "" {
		return err
	}
	return state.WriteFile(filepath.Join(m.Dir, "packed-refs"), []byte(refs+"\n"))
}
