package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/persona"
)

// ImportPersonas adds another tool's personas to src, and returns them with
// notes on what it left out. A name, if given, renames the only one.
func ImportPersonas(src config.Source, cfg *config.Config, path, name string, dryRun bool) (added persona.Team, notes []persona.Note, err error) {
	im, err := persona.ReadImport(path)
	if err == nil && name != "" {
		err = im.Rename(name)
	}
	if err != nil {
		return nil, nil, err
	}
	folders, team, err := im.Fit(src, cfg)
	if err != nil {
		return nil, nil, err
	}
	for _, folder := range folders {
		if !dryRun {
			if err := folder.Write(src); err != nil {
				return nil, nil, fmt.Errorf("%w; run the same command again to import the rest", err)
			}
		}
		p, _ := team.Find(folder.Name)
		added = append(added, p)
	}
	noteSettingsLeft(im)
	return added, importNotes(im), nil
}

// noteSettingsLeft is for a repository that has a config already.
func noteSettingsLeft(im *persona.Import) {
	if im.Config != nil {
		im.Notes = append(im.Notes, persona.Note{File: im.Config.File, Text: "its repository, Project, labels and limits left out: only a first `hb init --import` takes those"})
	}
}

// importNotes groups the notes by file.
func importNotes(im *persona.Import) []persona.Note {
	if im == nil {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(im.Notes), func(a, b persona.Note) int { return strings.Compare(a.File, b.File) })
}

// offerImport reads the checkout's githubclip or woterclip folder, if there is one and the user wants it.
func (r *run) offerImport() error {
	dirs := persona.ClipDirs()
	i := slices.IndexFunc(dirs, func(name string) bool {
		info, err := os.Lstat(filepath.Join(r.src.Checkout, name))
		return err == nil && info.IsDir()
	})
	wanted := r.Import != nil && *r.Import
	if i < 0 && wanted {
		return &config.Error{Key: "--import", Problem: "this checkout has no " + strings.Join(dirs, " or ") + " folder", Remedy: "leave the flag out, then use `hb persona import PATH`"}
	} else if i < 0 {
		return nil
	}
	// Once there is a team, the offer has been answered.
	starters, err := persona.Starters(r.src)
	if err == nil && r.Import == nil && len(starters) > 0 {
		wanted, err = r.ask.Confirm(fmt.Sprintf("Import the personas and settings in %s, instead of the starter team?", dirs[i]))
		if !wanted {
			r.declined = dirs[i]
		}
	}
	if err != nil || !wanted {
		return err
	}
	dir := filepath.Join(r.src.Checkout, dirs[i])
	if cwd, err := os.Getwd(); err == nil && cwd == r.src.Checkout {
		dir = dirs[i] // for shorter notes
	}
	r.imported, err = persona.ReadImport(dir)
	return err
}

// adoptBoard fills the options that no flag gave from the imported config.
func (r *run) adoptBoard() {
	if r.imported == nil || r.imported.Config == nil {
		return
	}
	old := r.imported.Config
	note := func(format string, args ...any) {
		r.imported.Notes = append(r.imported.Notes, persona.Note{File: old.File, Text: fmt.Sprintf(format, args...)})
	}
	// A fork carries the folder of its upstream, whose board is not the user's to work.
	if old.Repo != "" && !r.repo.Is(old.Repo) {
		note("its Project and people left out: it was written for %s, and this is %s", old.Repo, r.repo)
		return
	}
	if len(r.Board) == 0 && old.Board != "" {
		r.Board = []string{old.Board}
	}
	if old.Project == "" || r.Project != "" || r.CreateProject {
		note("its queue left out: put the open issues on the Project that hb uses")
		return
	}
	r.Project = old.Project
	if r.QueueLabel == nil && !r.isApp() {
		r.QueueLabel, r.assignee = new(""), r.remote.Viewer // the issues that githubclip took
	}
}

// adoptSettings returns a new config's text with the imported keys that are valid in it.
func adoptSettings(src config.Source, text string, im *persona.Import) string {
	if im == nil || im.Config == nil {
		return text
	}
	for _, s := range im.Config.Settings {
		edited, err := config.Edit(src, text, s.Key, s.Value)
		if err == nil {
			text = edited
		} else if n := (persona.Note{File: im.Config.File, Text: "left out: " + err.Error()}); !slices.Contains(im.Notes, n) {
			im.Notes = append(im.Notes, n)
		}
	}
	return text
}
