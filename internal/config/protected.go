package config

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// ProtectedByDefault lists the paths that only unprotected_paths opens.
func ProtectedByDefault() []string { return []string{".github/workflows", DirName} }

// protectedPaths adds to the paths that are protected by default, less those that are lifted.
func (d *Decoder) protectedPaths(added, lifted []string) []string {
	defaults := ProtectedByDefault()
	paths := slices.Clone(defaults)
	for _, p := range d.repoPaths("unprotected_paths", lifted) {
		if !slices.Contains(defaults, p) {
			d.Fail("unprotected_paths", fmt.Sprintf("%q is not one of the paths that are protected by default", p), "name "+strings.Join(defaults, " or "))
		}
		paths = slices.DeleteFunc(paths, func(protected string) bool { return protected == p })
	}
	for _, p := range d.repoPaths("protected_paths", added) {
		if !slices.Contains(paths, p) {
			paths = append(paths, p)
		}
	}
	return paths
}

func (d *Decoder) repoPaths(key string, paths []string) []string {
	var clean []string
	for _, p := range paths {
		c := path.Clean(strings.TrimLeft(p, "/"))
		// A pattern would match nothing, and protect nothing, in silence.
		if !filepath.IsLocal(c) || c == "." || strings.ContainsAny(c, `*?\`) {
			d.Fail(key, fmt.Sprintf("%q is not a file or folder in the repository", p),
				"write a path from its root, with forward slashes and no wildcard: a folder covers all that is in it")
		}
		clean = append(clean, c)
	}
	return clean
}
