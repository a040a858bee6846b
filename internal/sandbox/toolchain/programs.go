package toolchain

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hb/internal/paths"
)

// Access is what must be readable for programs to run, and what in there must not be.
type Access struct {
	Readable, Hidden []string
}

// Finder finds the installations behind programs. It never opens a folder that
// holds other things too, such as the home folder, ~/.local or a checkout.
type Finder struct {
	Access
	user   User
	system []string // readable anyway
	wide   []string // neither these nor a folder above one is opened
	open   []string // an agent can write here, so nothing here says what to open
	seen   map[string]bool
}

// NewFinder takes the folders that are readable anyway, those that must stay closed, and those that an agent can write to.
func (u User) NewFinder(system, closed, writable []string) *Finder {
	wide := slices.Concat(closed, []string{u.Home, "/tmp", "/var/tmp", "/var/lib", "/run", "/srv", "/mnt", "/media", os.TempDir()},
		paths.Under(u.Home, ".local Library Desktop Documents Downloads"))
	for _, folder := range movable() {
		wide = append(wide, u.find(folder))
	}
	return &Finder{user: u, system: paths.ResolveAll(system), wide: paths.ResolveAll(wide), open: paths.ResolveAll(writable), seen: map[string]bool{}}
}

// Path adds what the programs on the user's PATH need, and the installations that variables name.
func (f *Finder) Path() {
	for _, dir := range filepath.SplitList(f.user.Env.Get("PATH")) {
		// The first four are long, and link only within the system. The last holds WSL's programs for Windows.
		if filepath.IsAbs(dir) && !paths.WithinAny(dir, []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/mnt/c"}) {
			f.programs(paths.Resolve(dir))
		}
	}
	for name := range strings.FieldsSeq(`GOROOT JAVA_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH NVM_DIR ASDF_DIR
		SDKROOT DEVELOPER_DIR LD_LIBRARY_PATH PKG_CONFIG_PATH GIT_EXEC_PATH`) {
		for _, dir := range filepath.SplitList(f.user.Env.Get(name)) {
			if filepath.IsAbs(dir) {
				f.whole(paths.Resolve(dir))
			}
		}
	}
}

func (u User) lookPath(name string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, dir := range filepath.SplitList(u.Env.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}

// programs adds a folder of programs, the installation around it, and what its links lead to.
func (f *Finder) programs(dir string) {
	if f.seen[dir] || paths.WithinAny(dir, f.open) {
		return
	}
	f.seen[dir] = true
	entries, _ := os.ReadDir(dir) // a PATH often names folders that are not there
	if len(entries) == 0 {
		return
	}
	f.folder(dir, entries)
	f.around(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type() != fs.ModeSymlink && !f.isWide(dir) || !isProgram(path) {
			continue
		}
		f.file(paths.Resolve(path))
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && !strings.HasPrefix(filepath.Base(path), ".")
}

// file adds one program, and the installation that it belongs to.
func (f *Finder) file(path string) {
	dir := filepath.Dir(path)
	if f.isSystem(path) || paths.WithinAny(path, f.open) {
		return
	}
	if !paths.WithinAny(path, f.Readable) {
		f.Readable = append(f.Readable, path)
	}
	if packages, _, inside := strings.Cut(path, "/node_modules/"); inside {
		f.whole(packages + "/node_modules")
	} else if filepath.Base(dir) == "bin" && isProgram(path) {
		f.programs(dir)
	}
}

// around adds the installation that a folder of programs belongs to. A folder
// such as ~/.cargo also holds a login, and ~/go holds source code, so unless
// the installation is of a known kind, only its usual parts are added.
func (f *Finder) around(dir string) {
	parent := filepath.Dir(dir)
	switch name := filepath.Base(dir); {
	case f.isSystem(dir):
	case name == "shims", name == ".bin", filepath.Base(parent) == "vendor":
		f.whole(parent)
	case name != "bin" && name != "sbin":
	case slices.ContainsFunc(paths.Under(parent, "pkg/tool jmods conda-meta Cellar boot bin/m2.conf bin/flutter"), exists):
		f.whole(parent)
	default:
		for _, part := range paths.Under(parent, "lib lib64 libexec include share conf/security etc/gitconfig release pyvenv.cfg") {
			if exists(part) && !f.isWide(part) && paths.Resolve(part) == part {
				f.Readable = append(f.Readable, part)
			}
		}
	}
}

func exists(path string) bool { return !paths.Missing(path) }

func (f *Finder) whole(dir string) {
	if !slices.Contains(f.Readable, dir) {
		entries, _ := os.ReadDir(dir) // what cannot be listed is of no use
		f.folder(dir, entries)
	}
}

// folder adds a folder, but for the files directly in it that are more likely a login than a part of a program.
func (f *Finder) folder(dir string, entries []fs.DirEntry) {
	if len(entries) == 0 || f.isSystem(dir) || f.isWide(dir) || paths.WithinAny(dir, f.open) {
		return
	}
	f.Readable = append(f.Readable, dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type().IsRegular() && loginName().MatchString(entry.Name()) && !isProgram(path) {
			f.Hidden = append(f.Hidden, path)
		}
	}
}

var loginName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\.env.*|\..*rc|auth\.\w+|config\.\w+)$|credential|secret|token|\.(pem|key)$`)
})

// isSystem reports whether path is readable anyway. A checkout or a home folder may lie inside a system folder.
func (f *Finder) isSystem(path string) bool {
	return paths.WithinAny(path, f.system) && !paths.WithinAny(path, f.wide)
}

func (f *Finder) isWide(dir string) bool {
	return slices.ContainsFunc(f.wide, func(wide string) bool { return paths.Within(wide, dir) })
}

func glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // hb's patterns are valid
	return names
}
