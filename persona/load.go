package persona

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strings"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/job"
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

	MCP           []Server               `yaml:"mcp" jsonschema:"MCP servers, on top of the user's own"`
	Args          map[string]config.Argv `yaml:"args" jsonschema:"more arguments for each harness"`
	SettingsFiles map[string]string      `yaml:"settings" jsonschema:"for each harness, a settings file in the persona's folder"`
}

func defaultSettings() Settings {
	return Settings{Access: string(job.Write), MaxTurns: DefaultMaxTurns}
}

func accesses() []string { return []string{string(job.Write), string(job.Read)} }

// Efforts lists the values of the effort key.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh", "max"} }

// draft is a persona being checked, with the decoder that holds its mistakes.
type draft struct {
	Persona
	file *config.Decoder
}

// Load reads and checks every persona. Each mistake is a *config.Error.
func Load(src config.Source) (Team, error) {
	cfg, _ := config.Load(src) // a broken config is reported by whoever loads it
	return With(src, cfg)
}

// With is the team that src would hold with these folders added. It is checked
// against cfg too, unless that is nil.
func With(src config.Source, cfg *config.Config, added ...Folder) (Team, error) {
	folders, err := readFolders(src)
	if len(folders)+len(added) > maxPersonas {
		return nil, tooMany(src)
	}
	var drafts []draft
	for _, folder := range append(folders, added...) {
		d, parseErr := parse(src, folder)
		err = errors.Join(err, parseErr)
		if parseErr == nil {
			drafts = append(drafts, d)
		}
	}
	if len(drafts) == 0 && err == nil {
		err = &config.Error{File: src.Path(Dir), Problem: "holds no persona", Remedy: "run `hb init` to write the starter team"}
	}
	if err != nil {
		// Rules over the whole team would mislead with a member missing.
		return nil, errors.Join(err, mistakes(drafts))
	}
	return assemble(src, cfg, drafts)
}

// parse makes a persona of its files. It returns an error if nothing can be
// made of them; lesser mistakes stay in the draft.
func parse(src config.Source, f Folder) (draft, error) {
	name := f.Name
	folder := src.Path(path.Join(Dir, name))
	if err := checkName(name); err != nil {
		return draft{}, &config.Error{File: folder, Problem: err.Error(), Remedy: "rename the folder"}
	}
	d := &config.Decoder{File: path.Join(folder, config.FileName)}
	s := defaultSettings()
	if !d.Decode(f.Config, &s) {
		return draft{}, d.Err()
	}
	p := Persona{
		Name:          name,
		Description:   job.OneLine(s.Description),
		Label:         s.Label,
		Default:       s.Default,
		EscalatesTo:   s.EscalatesTo,
		Access:        job.Access(d.Choose("access", s.Access, accesses())),
		PlanFirst:     s.PlanFirst,
		Command:       s.Command,
		Models:        s.Models,
		MaxTurns:      s.MaxTurns,
		RequiredTools: s.RequiredTools,
		MCP:           s.MCP,
		Args:          s.Args,
		SettingsFiles: s.SettingsFiles,
		Soul:          strings.TrimSpace(f.Soul),
		Tools:         strings.TrimSpace(f.Tools),
	}
	if p.Label != "" || !p.Default {
		p.Label = cmp.Or(p.Label, name)
		d.CheckLabel("label", p.Label)
	}
	if s.Harness != "" {
		p.Harness = d.Choose("harness", s.Harness, harness.Names())
	}
	if s.Effort != "" {
		p.Effort = d.Choose("effort", s.Effort, Efforts())
	}
	harnessesIn(d, "models", s.Models)
	p.tune(src, d)
	if p.Soul == "" {
		return draft{}, errors.Join(d.Err(), &config.Error{
			File: path.Join(folder, soulFile), Problem: "is missing or empty", Remedy: "describe in it who this persona is and how it works",
		})
	}
	soulErr := refuseFrontMatter(path.Join(folder, soulFile), f.Soul)
	toolsErr := refuseFrontMatter(path.Join(folder, toolsFile), f.Tools)
	if soulErr != nil || toolsErr != nil {
		return draft{}, errors.Join(d.Err(), soulErr, toolsErr)
	}
	return draft{p, d}, nil
}

// checkName says why name cannot be a persona's. A name is a folder, a word
// after /hb in a comment, and by default a label.
func checkName(name string) error {
	if job.SameName(name, Board) {
		return fmt.Errorf("%q is what escalates_to calls the people, so no persona can have that name", name)
	}
	if job.HasName([]string{"base", "merge", "leave"}, name) {
		return fmt.Errorf("%q is kept for the command `/hb %[1]s`, so no persona can have that name", name)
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
