package persona

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/job"
)

// assemble applies the rules that span the team.
func assemble(src config.Source, cfg *config.Config, drafts []draft) (Team, error) {
	team := make(Team, len(drafts))
	for i, d := range drafts {
		team[i] = d.Persona
	}
	for i, d := range drafts {
		team[i].EscalatesTo = d.superior(team)
		d.checkAgainst(team[:i])
	}
	for i, d := range drafts {
		if loop := team.loopFrom(team[i]); loop != nil && slices.Min(loop) == d.Name {
			d.file.Fail("escalates_to", "makes a loop: "+strings.Join(loop, " → "), "end the chain: give one of them `escalates_to: board`")
		}
	}
	if cfg != nil {
		for _, d := range drafts {
			d.checkAgainstConfig(cfg)
		}
	}
	err := mistakes(drafts)
	if !slices.ContainsFunc(team, func(p Persona) bool { return p.Default }) {
		err = errors.Join(err, &config.Error{
			File: src.Path(Dir), Key: "default", Problem: "no persona is the default",
			Remedy: "add `default: true` to the config.yaml of the one that takes unlabelled issues",
		})
	}
	if cfg != nil && cfg.Triage.Persona != config.TriagePersona && !job.HasName(team.Names(), cfg.Triage.Persona) {
		err = errors.Join(err, &config.Error{
			File: src.Path(config.FileName), Key: "triage.persona", Problem: "names no persona", Remedy: config.Suggest(cfg.Triage.Persona, team.Names()),
		})
	}
	if cfg != nil && cfg.Review != "" && !job.HasName(team.Names(), cfg.Review) {
		err = errors.Join(err, &config.Error{
			File: src.Path(config.FileName), Key: "review", Problem: "names no persona", Remedy: config.Suggest(cfg.Review, team.Names()),
		})
	}
	if err != nil {
		return nil, err
	}
	// Sorted last, so that a clash is blamed on the folder that is being added.
	slices.SortFunc(team, func(a, b Persona) int { return strings.Compare(a.Name, b.Name) })
	return team, nil
}

// superior resolves escalates_to. A persona copied from another repository may
// name one that is absent here, which means the board; a near miss is a typo.
func (d draft) superior(team Team) string {
	if d.EscalatesTo == "" || job.SameName(d.EscalatesTo, Board) {
		return ""
	}
	if p, ok := team.Find(d.EscalatesTo); ok {
		return p.Name
	}
	others := slices.DeleteFunc(team.Names(), func(name string) bool { return name == d.Name })
	if near := config.Nearest(d.EscalatesTo, others); near != "" {
		d.file.Fail("escalates_to", fmt.Sprintf("there is no persona %q", d.EscalatesTo), fmt.Sprintf("did you mean %q? To ask people, write board", near))
	}
	return ""
}

func (d draft) checkAgainst(others Team) {
	for _, other := range others {
		switch {
		case job.SameName(d.Name, other.Name):
			d.file.Fail("", fmt.Sprintf("the name differs from %s only in case", other.Name), "rename one of the two folders")
		case d.Label != "" && job.SameName(d.Label, other.Label):
			d.file.Fail("label", fmt.Sprintf("%q is also the label of %s", d.Label, other.Name), "give each persona a label of its own")
		}
		if d.Default && other.Default {
			d.file.Fail("default", other.Name+" is the default too", "remove `default: true` from one of the two; that one then takes issues by its label")
		}
	}
}

func (d draft) checkAgainstConfig(cfg *config.Config) {
	if key := cfg.LabelKey(d.Label); key != "" {
		d.file.Fail("label", fmt.Sprintf("%q is also %s in the config", d.Label, key), "give the persona a label of its own")
	}
	d.file.KeepAppKeys("mcp", cfg, Team{d.Persona}.ServerVariables())
	hasNone := func(r config.Repo) bool { return len(r.Command) == 0 }
	if d.Harness == "command" && len(d.Command) == 0 && slices.ContainsFunc(cfg.Repos, hasNone) {
		d.file.Fail("command", "is missing, and the command harness needs it", "add `command: [/path/to/agent]`")
	}
}

// loopFrom returns the chain of escalation that leads from p back to p, if any.
func (t Team) loopFrom(p Persona) []string {
	chain := []string{p.Name}
	for range t {
		if p.EscalatesTo == "" {
			break
		}
		p, _ = t.Find(p.EscalatesTo)
		chain = append(chain, p.Name)
		if p.Name == chain[0] {
			return chain
		}
	}
	return nil
}
