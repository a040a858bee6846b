package adapter

import (
	"path/filepath"
	"slices"
	"strings"
)

// NamedImages are the images that this turn's prompt names. A turn that carries on a session so gets only the new ones.
func (t Turn) NamedImages() []string {
	return slices.DeleteFunc(slices.Clone(t.Images), func(path string) bool { return !strings.Contains(t.Prompt, path) })
}

// FromDir is a path as seen from the working directory. It is for flags that
// split their value at commas, of which the state directory's name may have one.
func (t Turn) FromDir(path string) string {
	relative, err := filepath.Rel(t.Dir, path)
	if err != nil {
		return path
	}
	return relative
}
