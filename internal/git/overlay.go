package git

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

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
	ids, err := from.Refs("refs/")
	if err != nil || len(ids) == 0 {
		return err
	}
	var packed []byte
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		packed = fmt.Appendf(packed, "%s %s\n", ids[name], name)
	}
	return state.WriteFile(filepath.Join(m.Dir, "packed-refs"), packed)
}
