package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"hb/internal/paths"
)

// Policy says what a program may touch. What it does not name is closed, but for
// the names of files. Paths are files or folders; links are resolved, and
// missing paths are allowed.
//
// Of two entries, the deeper decides. For one and the same path, Hidden beats
// Writable, which beats Readable.
//
// On Linux, a folder that has a stricter entry somewhere below it keeps its
// access only for the entries it holds at the start: nothing can be created
// directly in it, and a file that is put there later cannot be read.
type Policy struct {
	Disabled bool // supervise only
	Readable []string
	Writable []string
	Hidden   []string // closed, although below a Readable or Writable path
	Sockets  []string // Unix sockets to reach, besides those below Writable
	Network  Network
	UDP      bool // with Loopback; an open network always has it
}

// Network is how far a program's sockets reach.
type Network int

// The reaches.
const (
	NoSockets Network = iota
	Loopback          // TCP to this machine
	Anywhere
)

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
	byPath := map[string]access{"/": hidden}
	for _, path := range p.opened(p.Readable) {
		byPath[path] = readable
	}
	for _, path := range p.opened(p.Writable) {
		byPath[path] = writable
	}
	for _, path := range paths.ResolveAll(p.Hidden) {
		byPath[path] = hidden
	}
	var zones []zone
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		around := accessAt(zones, path)
		// Readable only ever opens, and a missing path is not worth closing a writable folder to new files for.
		_, err := os.Lstat(path)
		if around == writable && (byPath[path] == readable || err != nil) {
			continue
		}
		if path == "/" || byPath[path] != around {
			zones = append(zones, zone{path, byPath[path]})
		}
	}
	return zones
}

// opened resolves a list of paths, leaving out those that a link leads out of a
// writable folder: an earlier run may have planted it.
func (p Policy) opened(list []string) []string {
	return paths.ResolveAll(slices.DeleteFunc(slices.Clone(list), func(path string) bool {
		return slices.ContainsFunc(p.Writable, func(dir string) bool {
			below := dir != filepath.Clean(path) && paths.Within(path, dir)
			return below && !paths.Within(paths.Resolve(path), paths.Resolve(dir))
		})
	}))
}

func accessAt(zones []zone, path string) access {
	for _, z := range slices.Backward(zones) {
		if paths.Within(path, z.path) {
			return z.access
		}
	}
	return hidden
}
