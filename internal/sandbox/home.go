package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"hb/internal/paths"
	"hb/internal/sandbox/toolchain"
	"hb/internal/shell"
)

// MoveIn gives the sandbox a home folder of its own, and opens what the user has
// made writable. A new home gets links to the user's toolchains, copies of their
// settings without logins, and links to the build caches in the folder caches.
//
// An agent can write to both folders, so hb follows no link that leads out of them.
func (s *Sandbox) MoveIn(home, caches string) error {
	if s.Policy.Disabled {
		s.Grant(nil, s.options.Writable) // a harness's own sandbox may want to know
		return nil
	}
	s.Home, s.caches = home, caches
	s.Grant(nil, append(s.notHidden(s.options.Writable), home, caches))
	settings := s.user().Settings()
	for _, file := range settings {
		s.read(toolchain.Access{Readable: file.Readable})
	}
	s.read(toolchain.Access{Readable: s.user().Downloads()})
	if err := s.makeCaches(); err != nil {
		return fmt.Errorf("make the sandbox's caches: %w", err)
	}
	if !paths.Missing(home) {
		return nil
	}
	if err := s.furnish(settings); err != nil {
		return fmt.Errorf("make the sandbox's home folder: %w", errors.Join(err, paths.RemoveAll(home)))
	}
	return nil
}

// makeCaches also serves a home folder that exists, since its caches may have been emptied meanwhile.
func (s *Sandbox) makeCaches() error {
	if err := errors.Join(os.MkdirAll(s.caches, 0o700), os.Chmod(s.caches, 0o700)); err != nil {
		return err
	}
	for _, name := range toolchain.Caches() {
		if err := s.inFolderOf(name, func(root *os.Root) error { return makeFolder(root, name) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) furnish(settings []toolchain.Settings) error {
	for _, name := range toolchain.Caches() {
		link := filepath.Join(s.Home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(filepath.Join(s.caches, name), link)); err != nil {
			return err
		}
	}
	s.Link(s.user().Links()...)
	s.linkUsual(slices.Concat(s.options.Readable, s.options.Writable))
	// A login shell, which Codex starts, sets the PATH anew and then reads one of these.
	profile := "export PATH=" + shell.Quote(s.Env.Get("PATH")) + "\n"
	own := []toolchain.Settings{{Name: ".profile", Text: profile}, {Name: ".zprofile", Text: profile}, toolchain.NodePreload()}
	for _, file := range slices.Concat(settings, own) {
		if err := s.WriteFile(file.Name, file.Text); err != nil {
			return err
		}
	}
	return nil
}

// inFolderOf calls do with the folder that really holds a path of Home.
func (s *Sandbox) inFolderOf(name string, do func(*os.Root) error) error {
	dir := s.Home
	if paths.WithinAny(name, toolchain.Caches()) {
		dir = s.caches
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only a handle
	return do(root)
}

// makeFolder creates a folder and those above it, in place of any file or link that is in the way.
func makeFolder(root *os.Root, name string) error {
	if name == "." {
		return nil
	}
	if err := makeFolder(root, filepath.Dir(name)); err != nil {
		return err
	}
	switch info, err := root.Lstat(name); {
	case err == nil && info.IsDir() && info.Mode().Perm()&0o700 == 0o700:
		return nil
	case err == nil && info.IsDir():
		return root.Chmod(name, 0o700)
	case err == nil:
		_ = root.Remove(name) // another session may have been quicker
	}
	return root.MkdirAll(name, 0o700)
}

// WriteFile replaces a file in Home, whole.
func (s *Sandbox) WriteFile(name, text string) error {
	return s.inFolderOf(name, func(root *os.Root) error {
		if err := makeFolder(root, filepath.Dir(name)); err != nil {
			return err
		}
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			_ = root.RemoveAll(name) // the renaming reports what stays
		}
		temp := name + "." + rand.Text()
		return errors.Join(root.WriteFile(temp, []byte(text), 0o600), root.Rename(temp, name))
	})
}

// Remove deletes a file or folder in Home.
func (s *Sandbox) Remove(name string) error {
	return s.inFolderOf(name, func(root *os.Root) error {
		if err := makeFolder(root, filepath.Dir(name)); err != nil {
			return err
		}
		return paths.RemoveAll(filepath.Join(root.Name(), name))
	})
}

// Link adds links to Home. It leaves alone what is there already, and a tool that misses its link says so.
func (s *Sandbox) Link(links ...toolchain.Link) {
	if s.Home == "" {
		return
	}
	for _, link := range links {
		_ = s.inFolderOf(link.Name, func(root *os.Root) error {
			if err := root.MkdirAll(filepath.Dir(link.Name), 0o700); err != nil {
				return err
			}
			if target, err := root.Readlink(link.Name); err == nil && paths.Missing(target) {
				_ = root.Remove(link.Name) // a cache outlives what the user has since deleted
			}
			return root.Symlink(link.Target, link.Name)
		})
	}
}

func (s *Sandbox) linkUsual(files []string) {
	for _, file := range files {
		if link, ok := s.user().LinkTo(file); ok {
			s.Link(link)
		}
	}
}

// Seed links into the caches those packages of a project that the user has downloaded.
// read returns the text of each of the project's files that has a name.
func (s *Sandbox) Seed(read func(name string) []string) {
	if s.Home == "" {
		return
	}
	links, files := s.user().Seeds(read)
	s.Link(links...)
	for _, file := range files {
		_ = s.WriteFile(file.Name, file.Text) // the tool then asks the package's server
	}
}
