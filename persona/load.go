package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
)

// The layout of personas in a config.Source.
const (
	Dir       = "personas"
	soulFile  = "SOUL.md"
	toolsFile = "TOOLS.md"
)

// Board is what escalates_to calls the people at the end of every chain.
const Board = "board"

// DefaultMaxTurns bounds a persona that sets no max_turns.
const DefaultMaxTurns = 100

// Settings is a persona's config.yaml as it is written.
type Settings struct {
	Description   string            `yaml:"description" jsonschema:"the work it takes, in one line; other personas route by it"`
	Label         string            `yaml:"label" jsonschema:"the label that sends an issue to it; by default its name"`
	Default       bool              `yaml:"default" jsonschema:"it takes issues with no persona label, or several"`
	EscalatesTo   string            `yaml:"escalates_to" jsonschema:"the persona that answers its questions; by default the board"`
	Access        string            `yaml:"access" jsonschema:"write or read"`
	PlanFirst     bool              `yaml:"plan_first" jsonschema:"it needs an approved plan before it changes anything"`
	Harness       string            `yaml:"harness" jsonschema:"the coding agent that runs it; by default the repository's"`
	Command       config.Argv       `yaml:"command" jsonschema:"the program and arguments of the command harness"`
	Models        map[string]string `yaml:"models" jsonschema:"its model on each harness"`
	Effort        string            `yaml:"effort" jsonschema:"how hard the model thinks"`
	MaxTurns      int               `yaml:"max_turns" jsonschema:"the most turns in one session"`
	RequiredTools []string          `yaml:"required_tools" jsonschema:"programs, or mcp:SERVER, that a machine needs to run it"`
}

// Efforts lists the values of the effort key.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// draft is a persona being checked, with the decoder that holds its mistakes.
type draft struct {
	Persona
	file *config.Decoder
}

// Load reads and checks every persona. Each mistake is a *config.Error.
func Load(src config.Source) (Team, error) {
	drafts, err := readAll(src)
	if len(drafts) == 0 && err == nil {
		err = &config.Error{File: src.Path(Dir), Problem: "holds no persona", Remedy: "run `hb init` to write the starter team"}
	}
	if err != nil {
		// Rules over the whole team would mislead with a member missing.
		return nil, errors.Join(err, mistakes(drafts))
	}
	return assemble(src, drafts)
}

func readAll(src config.Source) ([]draft, error) {
	entries, err := fs.ReadDir(src.FS, Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, &config.Error{File: src.Path(Dir), Problem: err.Error(), Remedy: "make it a readable folder"}
	}
	var drafts []draft
	var errs []error
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") || entry.Type().IsRegular() {
			continue
		}
		files, err := readFolder(src, name)
		if err == nil && len(files) > 0 {
			var d draft
			if d, err = parse(src, name, files); err == nil {
				drafts = append(drafts, d)
			}
		}
		errs = append(errs, err)
	}
	return drafts, errors.Join(errs...)
}

// readFolder returns the persona's files by their proper names. It ignores
// case, so that a folder made on macOS works on Linux.
func readFolder(src config.Source, name string) (map[string]string, error) {
	folder := path.Join(Dir, name)
	entries, err := fs.ReadDir(src.FS, folder)
	if err != nil {
		return nil, &config.Error{File: src.Path(folder), Problem: err.Error(), Remedy: "make it a readable folder, or remove it"}
	}
	known := []string{soulFile, toolsFile, config.FileName}
	files := map[string]string{}
	var errs []error
	for _, entry := range entries {
		file := path.Join(folder, entry.Name())
		if job.SameName(entry.Name(), "config.yml") {
			// Ignoring it would give a reading persona write access.
			errs = append(errs, &config.Error{File: src.Path(file), Problem: "is not read", Remedy: "rename it to " + config.FileName})
		} else if i := job.IndexName(known, entry.Name()); i >= 0 {
			files[known[i]], err = src.Read(file)
			if errors.Is(err, fs.ErrNotExist) {
				err = &config.Error{File: src.Path(file), Problem: "links to a file that hb cannot find", Remedy: "replace the link with the file"}
			}
			errs = append(errs, err)
		}
	}
	return files, errors.Join(errs...)
}

// parse makes a persona of its files. It returns an error if nothing can be
// made of them; lesser mistakes stay in the draft.
func parse(src config.Source, name string, files map[string]string) (draft, error) {
	folder := src.Path(path.Join(Dir, name))
	if err := CheckName(name); err != nil {
		return draft{}, &config.Error{File: folder, Problem: err.Error(), Remedy: "rename the folder"}
	}
	d := &config.Decoder{File: path.Join(folder, config.FileName)}
	s := Settings{Access: string(job.Write), MaxTurns: DefaultMaxTurns}
	if !d.Decode(files[config.FileName], &s) {
		return draft{}, d.Err()
	}
	p := Persona{
		Name:          name,
		Description:   strings.Join(strings.Fields(s.Description), " "),
		Label:         s.Label,
		Default:       s.Default,
		EscalatesTo:   s.EscalatesTo,
		Access:        job.Access(d.Choose("access", s.Access, []string{string(job.Write), string(job.Read)})),
		PlanFirst:     s.PlanFirst,
		Command:       s.Command,
		Models:        s.Models,
		MaxTurns:      s.MaxTurns,
		RequiredTools: s.RequiredTools,
		Soul:          strings.TrimSpace(files[soulFile]),
		Tools:         strings.TrimSpace(files[toolsFile]),
	}
	if p.Label != "" || !p.Default {
		p.Label = cmp.Or(p.Label, name)
		d.CheckLabel("label", p.Label)
	}
	if s.Harness != "" {
		p.Harness = d.Choose("harness", s.Harness, config.Harnesses())
	}
	if s.Effort != "" {
		p.Effort = d.Choose("effort", s.Effort, Efforts())
	}
	for _, harness := range slices.Sorted(maps.Keys(s.Models)) {
		if !slices.Contains(config.Harnesses(), harness) {
			d.Fail("models."+harness, "is not a harness", config.Suggest(harness, config.Harnesses()))
		}
	}
	if p.Soul == "" {
		return draft{}, errors.Join(d.Err(), &config.Error{
			File: path.Join(folder, soulFile), Problem: "is missing or empty", Remedy: "describe in it who this persona is and how it works",
		})
	}
	return draft{p, d}, nil
}

// CheckName says why name cannot be a persona's. A name is a folder, a word
// after /hb in a comment, and by default a label.
func CheckName(name string) error {
	if job.SameName(name, Board) {
		return fmt.Errorf("%q is what escalates_to calls the people, so no persona can have that name", name)
	}
	if !config.IsName(name, "-_.") || !config.IsName(name[:1], "") || len(name) > 50 {
		return fmt.Errorf("%q is not a persona's name, which is up to 50 letters, digits, dots, dashes and underscores, and starts with a letter or digit", name)
	}
	return nil
}

func mistakes(drafts []draft) error {
	var errs []error
	for _, d := range drafts {
		errs = append(errs, d.file.Err())
	}
	return errors.Join(errs...)
}
