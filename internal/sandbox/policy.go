package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Policy says what a program may touch. What it does not name is readable and
// not writable, and the network is open. Paths are files or folders; links are
// resolved, and missing paths are allowed.
//
// Of two entries, the deeper decides. For one and the same path, Hidden beats
// Writable, unless Readable names it too: that is how to open a default.
//
// On Linux, a folder that has a stricter entry somewhere below it keeps its
// access only for the entries it holds at the start: nothing can be created
// directly in it, and a file that is put there later cannot be read.
type Policy struct {
	Disabled bool // supervise only
	Writable []string
	Readable []string // read-only, although below a Hidden or Writable path
	Hidden   []string
	Sockets  []string // Unix sockets to reach, besides those below Writable
}

type access int

const (
	hidden access = iota
	readable
	writable
)

// zone is a path whose access holds down to the next zone.
type zone struct {
	path   string
	access access
}

// zones resolves p, parents first, starting with the root.
func (p Policy) zones() []zone {
	read, write := p.opened(p.Readable), p.opened(p.Writable)
	byPath := map[string]access{"/": readable}
	for _, path := range read {
		byPath[path] = readable
	}
	for _, path := range write {
		byPath[path] = writable
	}
	for _, path := range resolveAll(p.Hidden) {
		if !slices.Contains(read, path) {
			byPath[path] = hidden
		}
	}
	var zones []zone
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		// A missing path is not worth closing a writable folder to new files for.
		if _, err := os.Lstat(path); err != nil && accessAt(zones, path) == writable {
			continue
		}
		zones = append(zones, zone{path, byPath[path]})
	}
	return zones
}

// opened resolves paths, leaving out those that a link leads out of another
// opened folder: an earlier run may have planted it.
func (p Policy) opened(paths []string) []string {
	dirs := slices.Concat(p.Readable, p.Writable)
	return resolveAll(slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			return dir != "" && dir != path && within(path, dir) && !within(resolve(path), resolve(dir))
		})
	}))
}

func accessAt(zones []zone, path string) access {
	for _, z := range slices.Backward(zones) {
		if within(path, z.path) {
			return z.access
		}
	}
	return readable
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, resolve(path))
		}
	}
	return resolved
}

// resolve makes path absolute and follows the links in the part of it that exists.
func resolve(path string) string {
	if abs, err := filepath.Abs(path); err == nil && path != "" {
		path = abs
	}
	if !filepath.IsAbs(path) {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}
