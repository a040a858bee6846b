package persona

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hb/internal/config"
	"hb/internal/job"
	"hb/templates"
)

// Create checks a new persona against the team and writes its folder. With no
// soul, it gets an outline to fill in.
func Create(src config.Source, cfg *config.Config, name string, s Settings, soul string) (Persona, error) {
	team, err := With(src, cfg)
	if err != nil {
		return Persona{}, err
	}
	if err := team.CheckNewName(name); err != nil {
		return Persona{}, err
	}
	// Loading forgives an absent persona here, for the sake of copied folders.
	if superiors := append(team.Names(), Board); s.EscalatesTo != "" && !job.HasName(superiors, s.EscalatesTo) {
		return Persona{}, &config.Error{Key: "escalates_to", Problem: fmt.Sprintf("there is no persona %q", s.EscalatesTo), Remedy: config.Suggest(s.EscalatesTo, superiors)}
	}
	if _, found := findFrontMatter(soul); found {
		return Persona{}, &config.Error{Key: "soul", Problem: frontMatterProblem, Remedy: "run `hb persona import` on the file, or remove the front matter and give its settings as flags, which go to config.yaml"}
	}
	outline := strings.NewReplacer("$NAME", name, "$DESCRIPTION", strings.TrimRight(s.Description, ". ")).Replace(templates.NewSoul)
	folder := Folder{Name: name, Config: s.render(), Soul: cmp.Or(soul, outline)}
	team, err = With(src, cfg, folder)
	if err != nil {
		return Persona{}, err
	}
	p, _ := team.Find(name)
	return p, folder.Write(src)
}

// CheckNewName says why a new persona cannot have this name.
func (t Team) CheckNewName(name string) error {
	if p, taken := t.Find(name); taken {
		return &config.Error{Problem: fmt.Sprintf("the persona %s already exists", p.Name), Remedy: "edit its files, or choose another name"}
	}
	if err := checkName(name); err != nil {
		return &config.Error{Problem: err.Error(), Remedy: "choose another"}
	}
	return nil
}

// render writes the settings that are given, as a person would.
func (s Settings) render() string {
	var b strings.Builder
	line := func(given bool, key, value string) {
		if given {
			fmt.Fprintf(&b, "%s: %s\n", key, value)
		}
	}
	text := func(key, value string) { line(value != "", key, config.Quote(value)) }
	var models []string
	for _, harness := range slices.Sorted(maps.Keys(s.Models)) {
		models = append(models, config.Quote(harness)+": "+config.Quote(s.Models[harness]))
	}
	text("description", s.Description)
	text("label", s.Label)
	line(s.Default, "default", "true")
	text("escalates_to", s.EscalatesTo)
	text("access", s.Access)
	line(s.PlanFirst, "plan_first", "true")
	text("harness", s.Harness)
	line(len(s.Command) > 0, "command", config.QuoteList(s.Command))
	line(len(models) > 0, "models", "{"+strings.Join(models, ", ")+"}")
	text("effort", s.Effort)
	line(true, "max_turns", strconv.Itoa(s.MaxTurns))
	line(len(s.RequiredTools) > 0, "required_tools", config.QuoteList(s.RequiredTools))
	return b.String()
}

// Starters returns the starter personas that src lacks, or none if its team has
// a default. The default comes last, so an interrupted write is taken up again,
// while a starter that was deleted on purpose stays away.
func Starters(src config.Source) ([]Folder, error) {
	present, err := readFolders(src)
	if err != nil {
		return nil, err
	}
	isDefault := func(f Folder) bool {
		d, err := parse(src, f)
		return err == nil && d.Default
	}
	if slices.ContainsFunc(present, isDefault) {
		return nil, nil
	}
	starters, err := readFolders(config.Source{FS: templates.Starter()})
	var missing, last []Folder
	for _, f := range starters {
		switch {
		case slices.ContainsFunc(present, func(p Folder) bool { return job.SameName(p.Name, f.Name) }):
		case isDefault(f):
			last = append(last, f)
		default:
			missing = append(missing, f)
		}
	}
	return append(missing, last...), err
}
