package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/job"
)

// maxImportFiles bounds the search of a folder that was named by mistake.
const maxImportFiles = 2000

// ClipDirs lists the folders in which githubclip and woterclip keep their files.
func ClipDirs() []string { return []string{".githubclip", ".woterclip"} }

// ReadImport finds the personas of other tools in a file or folder. It writes nothing.
func ReadImport(path string) (*Import, error) {
	im := &Import{}
	path = filepath.Clean(path)
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 { // the one link that is followed anywhere
		path, err = filepath.EvalSymlinks(path)
		if err == nil {
			info, err = os.Stat(path)
		}
	}
	const remedy = "name a .githubclip or .woterclip folder, a Paperclip agent or export, or a Claude Code subagent or its folder"
	switch {
	case err != nil:
		return nil, &config.Error{Problem: err.Error(), Remedy: remedy}
	case info.IsDir():
		im.search(path)
	case job.HasName([]string{agentsFile, soulFile, config.FileName}, info.Name()):
		im.search(filepath.Dir(path))
	default:
		im.subagent(foreignDir{root: filepath.Dir(path)}, info.Name())
	}
	if im.seen > maxImportFiles {
		return nil, &config.Error{File: path, Problem: fmt.Sprintf("holds more than %d files", maxImportFiles), Remedy: remedy}
	}
	if len(im.found) == 0 {
		errs := []error{&config.Error{File: path, Problem: "holds no persona that hb can import", Remedy: remedy}}
		for _, n := range im.Notes[:min(len(im.Notes), 10)] {
			errs = append(errs, errors.New(n.String()))
		}
		return nil, errors.Join(errs...)
	}
	return im, nil
}

func (im *Import) search(dir string) {
	d := foreignDir{root: dir}
	entries, err := os.ReadDir(dir)
	im.seen += len(entries)
	if im.seen > maxImportFiles {
		return
	} else if err != nil {
		im.note(dir, "left out: %v", err)
	}
	known := slices.DeleteFunc(append(ClipDirs(), ".claude/agents"), func(name string) bool {
		info, err := os.Lstat(d.path(name))
		return err != nil || !info.IsDir()
	})
	switch {
	case len(known) > 0 || d.has(".git") && !d.has("COMPANY.md") && d.has(agentsFile): // a checkout's AGENTS.md is no persona
		for _, name := range known {
			im.search(d.path(name))
		}
	case d.has(config.FileName) && d.has(Dir):
		im.clip(d)
	case d.sub("instructions").has(agentsFile):
		im.paperclip(d.sub("instructions"))
		im.noteOthers(d, "instructions")
	case d.has("HEARTBEAT.md") || d.has(agentsFile) && !d.has("COMPANY.md"):
		im.paperclip(d)
	case d.has(soulFile):
		im.clipPersona(d, d.name(), fields{})
	default:
		for _, e := range entries {
			switch name := e.Name(); {
			case strings.HasPrefix(name, "."):
			case e.IsDir() && name != "skills" && name != "node_modules":
				im.search(d.path(name))
			case strings.EqualFold(filepath.Ext(name), ".md"):
				im.subagent(d, name)
			default:
				im.note(d.path(name), "left out: not a persona")
			}
		}
	}
}

// foreignDir is a folder of another tool. No path or link leads out of root,
// so an import cannot copy some other file of the user's into the repository.
type foreignDir struct{ root, rel string }

func (d foreignDir) sub(name string) foreignDir {
	return foreignDir{d.root, filepath.Join(d.rel, name)}
}

func (d foreignDir) path(name string) string { return filepath.Join(d.root, d.rel, name) }

func (d foreignDir) name() string {
	abs, _ := filepath.Abs(d.path("")) // it fails without a working directory, and the persona is then nameless
	return filepath.Base(abs)
}

func (d foreignDir) entries() (names []string) {
	dir, err := os.OpenInRoot(d.root, filepath.Clean(d.rel)+"/.")
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ = dir.Readdirnames(maxImportFiles) // an unreadable folder is an empty one
	slices.Sort(names)
	return names
}

func (d foreignDir) has(name string) bool { return job.HasName(d.entries(), name) }

// read returns a text file, whatever the case of its name, or "" if there is none.
func (d foreignDir) read(name string) (string, error) {
	names := d.entries()
	i := job.IndexName(names, name)
	if i < 0 {
		return "", nil
	} else if !slices.Contains(names, name) {
		name = names[i]
	}
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()
	text, err := config.Source{FS: root.FS()}.Read(filepath.Join(d.rel, name))
	if mistake, ok := errors.AsType[*config.Error](err); ok {
		err = errors.New(mistake.Problem)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

func (d foreignDir) fields(name string) (fields, error) {
	text, err := d.read(name)
	if err != nil {
		return nil, err
	}
	f, err := parseFields(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return f, nil
}

// noteOthers lists the files that were not read.
func (im *Import) noteOthers(d foreignDir, read ...string) {
	others := slices.DeleteFunc(d.entries(), func(name string) bool { return job.HasName(read, name) })
	im.noteList(d.path(""), "files left out", others)
}
