package persona

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/job"
)

// Import is what another tool's files hold, on its way into a team.
type Import struct {
	Config *ClipConfig // nil unless they are githubclip's or woterclip's
	Notes  []Note      // what was left out or changed, and what to look at

	found []candidate
	seen  int // files
}

// Note is a remark on one imported file or folder.
type Note struct {
	File string `json:"file"`
	Text string `json:"text"`
}

func (n Note) String() string { return n.File + ": " + n.Text }

type candidate struct {
	Settings
	from, name, soul, tools string
}

func newCandidate(from, name, soul, tools string) candidate {
	return candidate{defaultSettings(), from, name, soul, tools}
}

func (c *candidate) setModel(harness, model string) {
	if model != "" {
		c.Models = map[string]string{harness: model}
	}
}

func (c *candidate) folder() Folder {
	return Folder{Name: c.name, Config: c.render(), Soul: strings.TrimSpace(c.soul) + "\n", Tools: c.tools}
}

func (im *Import) note(file, format string, args ...any) {
	if n := (Note{file, fmt.Sprintf(format, args...)}); !slices.Contains(im.Notes, n) {
		im.Notes = append(im.Notes, n)
	}
}

func (im *Import) noteList(file, what string, items []string) {
	if len(items) > 0 {
		im.note(file, "%s: %s", what, strings.Join(items, ", "))
	}
}

// personaName makes "QA Lead" qa-lead, and keeps a name that is valid already.
func personaName(name string) string {
	if config.IsName(name, "-_.") {
		return name
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !config.IsName(string(r), "_") }), "-")
}

// add applies what holds for every format.
func (im *Import) add(c candidate) {
	c.name, c.EscalatesTo = personaName(c.name), personaName(c.EscalatesTo)
	c.Effort = strings.ToLower(c.Effort)
	if c.Effort != "" && !slices.Contains(Efforts(), c.Effort) {
		im.note(c.from, "the effort %q left out: hb has no such level", c.Effort)
		c.Effort = ""
	}
	// Every persona's description is in every routing prompt.
	short := []rune(job.OneLine(regexp.MustCompile(`\\n|Examples?:|<example>`).Split(c.Description, 2)[0]))
	short = short[:min(len(short), 300)]
	if len(short) < len([]rune(job.OneLine(c.Description))) {
		im.note(c.from, "the description was shortened")
	}
	c.Description = string(short)
	foreign := regexp.MustCompile(`\$\{?AGENT_HOME\}?|PAPERCLIP_\w+|/api/(?:agents|issues|companies)|para-memory-files|mcp__\w*?(?i:github|linear)|\bgh (?:issue|pr|api|project)\b|\bgit push\b|\.(?:github|woter)clip\b`)
	mentions := foreign.FindAllString(c.soul+"\n"+c.tools, -1)
	slices.Sort(mentions)
	im.noteList(c.from, "edit the imported text, which relies on what an hb session does not have", slices.Compact(mentions))
	im.found = append(im.found, c)
}

// Rename names the only persona that was found.
func (im *Import) Rename(name string) error {
	if len(im.found) != 1 {
		return &config.Error{Key: "--name", Problem: fmt.Sprintf("there are %d personas to import", len(im.found)), Remedy: "name the file or folder of one"}
	}
	im.found[0].name, im.found[0].Label = name, ""
	return Team{}.CheckNewName(name)
}

// Fit returns the folders to add to src, the default last, and the team that
// they make. A persona that is there already wins every clash.
func (im *Import) Fit(src config.Source, cfg *config.Config) ([]Folder, Team, error) {
	present, err := readFolders(src)
	var team Team
	for _, f := range present {
		d, parseErr := parse(src, f)
		team, err = append(team, d.Persona), errors.Join(err, parseErr)
	}
	if err != nil {
		return nil, nil, err
	}
	var taken []candidate
	for _, c := range im.found {
		if err := im.admit(src, cfg, team, &c); err != nil {
			im.note(c.from, "left out: %v", err)
			continue
		}
		taken = append(taken, c)
		team = append(team, Persona{Name: c.name, Label: c.Label, Default: c.Default, EscalatesTo: c.EscalatesTo})
	}
	if len(taken) > 0 && team.Route(nil).Name == "" {
		c := &taken[max(0, slices.IndexFunc(taken, func(c candidate) bool { return c.name == "orchestrator" }))]
		c.Default = true
		im.note(c.from, "made the default, since the team had none")
	}
	var folders, last []Folder
	for i, c := range taken {
		p := &team[len(present)+i]
		if _, known := team.Find(c.EscalatesTo); c.EscalatesTo != "" && !job.SameName(c.EscalatesTo, Board) && (!known || team.loopFrom(*p) != nil) {
			im.note(c.from, "escalates to the board, since %s is absent or would make a loop", c.EscalatesTo)
			c.EscalatesTo, p.EscalatesTo = Board, ""
		}
		if c.Default {
			last = append(last, c.folder())
		} else {
			folders = append(folders, c.folder())
		}
	}
	folders = append(folders, last...)
	team, err = With(src, cfg, folders...)
	return folders, team, err
}

// admit settles c's clashes with the team, or says why it cannot join.
func (im *Import) admit(src config.Source, cfg *config.Config, team Team, c *candidate) error {
	if err := checkName(c.name); err != nil {
		return fmt.Errorf("%w; import it by itself with --name", err)
	}
	_, clash := team.Find(c.name)
	if _, err := fs.Lstat(src.FS, path.Join(Dir, c.name)); clash || err == nil {
		return fmt.Errorf("%s already exists; delete that folder first, or import this one by itself with --name", c.name)
	}
	if strings.TrimSpace(c.soul) == "" {
		return errors.New("it has no instructions")
	}
	if len(c.folder().Soul) > config.MaxFileSize {
		return fmt.Errorf("its instructions are larger than %d KiB", config.MaxFileSize>>10)
	}
	if other := team.Route(nil); c.Default && other.Name != "" {
		im.note(c.from, "not the default: %s stays that", other.Name)
		c.Default = false
	}
	if c.Label != "" || !c.Default {
		wanted := cmp.Or(c.Label, c.name)
		labels := []string{wanted, c.name, "persona-" + c.name}
		i := slices.IndexFunc(labels, func(label string) bool {
			var d config.Decoder
			d.CheckLabel("label", label)
			return d.Err() == nil && cfg.LabelKey(label) == "" && !slices.ContainsFunc(team, func(p Persona) bool { return job.SameName(p.Label, label) })
		})
		if i < 0 {
			return fmt.Errorf("the label %q is taken; import it by itself with --name", wanted)
		}
		c.Label = labels[i]
		if i > 0 {
			im.note(c.from, "its label is %q, since %q is taken or not allowed", c.Label, wanted)
		}
	}
	d, err := parse(src, c.folder())
	if err != nil {
		return err
	}
	return d.file.Err()
}
