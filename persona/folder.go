package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"hb/internal/config"
	"hb/internal/job"
)

// The layout of personas in a config.Source.
const (
	Dir       = "personas"
	soulFile  = "SOUL.md"
	toolsFile = "TOOLS.md"
)

const maxPersonas = 200

func tooMany(src config.Source) error {
	return &config.Error{File: src.Path(Dir), Problem: fmt.Sprintf("a team has at most %d personas", maxPersonas), Remedy: "keep fewer; a folder whose name starts with _ does not count"}
}

// Folder is the text of a persona's files, unchecked.
type Folder struct {
	Name                string
	Config, Soul, Tools string
}

func (f *Folder) files() map[string]*string {
	return map[string]*string{config.FileName: &f.Config, soulFile: &f.Soul, toolsFile: &f.Tools}
}

// readFolders passes over loose files, empty folders, and names that start
// with a dot or an underscore.
func readFolders(src config.Source) ([]Folder, error) {
	entries, err := fs.ReadDir(src.FS, Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &config.Error{File: src.Path(Dir), Problem: err.Error(), Remedy: "make it a readable folder"}
	}
	var folders []Folder
	var errs []error
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || entry.Type().IsRegular() {
			continue
		}
		if f, found, err := readFolder(src, name); err != nil {
			errs = append(errs, err)
		} else if found {
			folders = append(folders, f)
		}
		if len(folders) > maxPersonas {
			return nil, tooMany(src)
		}
	}
	return folders, errors.Join(errs...)
}

// readFolder ignores the case of file names, so that a folder made on macOS works on Linux.
func readFolder(src config.Source, name string) (f Folder, found bool, err error) {
	f.Name = name
	dir := path.Join(Dir, name)
	entries, err := fs.ReadDir(src.FS, dir)
	if err != nil {
		return f, false, &config.Error{File: src.Path(dir), Problem: err.Error(), Remedy: "make it a readable folder, or remove it"}
	}
	var errs []error
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		for known, text := range f.files() {
			// Passing over these could give a reading persona write access. Notepad adds the .txt.
			if job.SameName(entry.Name(), known+".txt") || known == config.FileName && job.SameName(entry.Name(), "config.yml") {
				errs = append(errs, &config.Error{File: src.Path(file), Problem: "is not read", Remedy: "rename it to " + known})
			}
			if !job.SameName(entry.Name(), known) {
				continue
			}
			found = true
			*text, err = src.Read(file)
			if errors.Is(err, fs.ErrNotExist) {
				err = &config.Error{File: src.Path(file), Problem: "links to a file that hb cannot find", Remedy: "replace the link with the file"}
			}
			errs = append(errs, err)
		}
	}
	return f, found, errors.Join(errs...)
}

// Write adds the folder to a source on disk, whole or not at all. It never
// replaces a folder that holds anything.
func (f Folder) Write(src config.Source) error {
	parent := filepath.Join(src.Dir, Dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	temp, err := os.MkdirTemp(parent, ".new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }() // a leftover is ignored, as it starts with a dot

	staged, final := filepath.Join(temp, f.Name), filepath.Join(parent, f.Name)
	err = os.Mkdir(staged, 0o777)
	for name, text := range f.files() {
		if err == nil && *text != "" {
			err = os.WriteFile(filepath.Join(staged, name), []byte(*text), 0o666)
		}
	}
	if err != nil {
		return err
	}
	_ = os.Remove(final) // succeeds only on an empty folder, which Rename would refuse
	return os.Rename(staged, final)
}
