package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"hb/internal/textfile"
)

const (
	// DirName is the folder, at a repository's root, that holds the config and the personas.
	DirName = ".hb"
	// FileName is the name of the config, and of each persona's settings.
	FileName = "config.yaml"
)

// Source is the place that the config and the personas are read from.
type Source struct {
	FS       fs.FS
	Name     string // how messages name it: ".hb", "main:.hb" or the folder given
	Checkout string // the root of the user's checkout, "" if there is none
	Dir      string // the folder on disk, "" away from the default branch

	// Notes say where the settings in force are not those of the files on disk.
	Notes []string
	// Shadowed is set if the default branch's config.yaml stands in for the one on disk.
	Shadowed bool

	base string // the default branch's ref, "" for a folder that the user named
	kept []keptLimit
}

// OnDisk is the .hb folder of a checkout as it is now, whatever the branch.
func OnDisk(checkout string) Source {
	dir := filepath.Join(checkout, DirName)
	return Source{FS: os.DirFS(dir), Name: DirName, Checkout: checkout, Dir: dir}
}

// Path is how messages name one of the source's files.
func (s Source) Path(name string) string { return path.Join(s.Name, name) }

// Read returns a file's text, without the no-break spaces that come with copying
// from a web page. The error is fs.ErrNotExist or an *Error.
func (s Source) Read(name string) (string, error) {
	fail := func(problem, remedy string) (string, error) {
		return "", &Error{File: s.Path(name), Problem: problem, Remedy: remedy}
	}
	var data []byte
	info, err := fs.Stat(s.FS, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fs.ErrNotExist
	case err != nil:
	case !info.Mode().IsRegular():
		return fail("is not a regular file", "replace it with one")
	case info.Size() > MaxFileSize:
		return fail(fmt.Sprintf("is larger than %d KiB", MaxFileSize>>10), "shorten it")
	default:
		data, err = fs.ReadFile(s.FS, name)
	}
	if err != nil {
		return fail(err.Error(), "make it readable")
	}
	text := textfile.Decode(data)
	if !utf8.ValidString(text) {
		return fail("is not UTF-8 text", "save it as UTF-8")
	}
	if before, _, found := strings.Cut(text, "\x00"); found { // no program could be handed it as an argument
		return fail(fmt.Sprintf("has a NUL byte on line %d", 1+strings.Count(before, "\n")), "remove it, or save the file as UTF-8")
	}
	return strings.ReplaceAll(text, "\u00A0", " "), nil
}

// StateDir is the absolute path of the folder for hb's state on this machine.
// It may not exist yet.
func StateDir() (string, error) {
	if dir := os.Getenv("HB_STATE_DIR"); dir != "" {
		return filepath.Abs(dir)
	}
	// The XDG specification says to ignore a relative path.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "hb"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", &Error{Problem: "there is no folder for hb's state: " + err.Error(), Remedy: "set HB_STATE_DIR"}
	}
	return filepath.Abs(filepath.Join(home, ".local", "state", "hb"))
}
