package persona

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"hb/internal/config"
	"hb/internal/job"
)

// ClipConfig is what hb can use of a githubclip or woterclip config.
type ClipConfig struct {
	File          string
	Repo, Project string
	Board         string
	Settings      []ClipSetting
}

// ClipSetting is a key of hb's config and its value, as config.Edit takes them.
type ClipSetting struct{ Key, Value string }

// clip reads the root folder of githubclip or woterclip.
func (im *Import) clip(d foreignDir) {
	f, err := d.fields(config.FileName)
	if err != nil { // without it, labels and the default would be guesses
		im.note(d.path(""), "left out: %v", err)
		return
	}
	entries := f.cut("personas")
	folders := map[string]string{}
	for _, key := range entries.unread(1) {
		folders[key] = filepath.Clean(cmp.Or(entries.text(key+".path"), filepath.Join(Dir, key)))
	}
	listed := slices.Collect(maps.Values(folders))
	for _, name := range d.sub(Dir).entries() {
		if rel := filepath.Join(Dir, name); folders[name] == "" && !slices.Contains(listed, rel) && !strings.HasPrefix(name, ".") {
			folders[name] = rel
		}
	}
	for _, key := range slices.Sorted(maps.Keys(folders)) {
		if filepath.IsLocal(folders[key]) {
			im.clipPersona(d.sub(folders[key]), key, entries.cut(key))
		} else {
			im.note(d.path(config.FileName), "left out %s: its path leads out of the folder", key)
		}
	}
	if im.Config == nil {
		im.Config = clipConfig(d.path(config.FileName), f)
	}
	im.noteList(d.path(config.FileName), "keys left out", f.unread(2))
	im.noteOthers(d, config.FileName, Dir)
}

func clipConfig(file string, f fields) *ClipConfig {
	c := &ClipConfig{File: file, Repo: f.text("github.repo"), Board: cmp.Or(f.text("github.user_name"), f.text("github.board_user"))}
	f.text("version")
	f.text("github.project.owner_type")
	owner := f.text("github.owner")
	if owner != "" && c.Repo != "" && !strings.Contains(c.Repo, "/") {
		c.Repo = owner + "/" + c.Repo
	}
	owner = cmp.Or(f.text("github.project.owner_login"), owner)
	if number := f.text("github.project.project_number"); number != "" && owner != "" && f.text("provider") != "linear" {
		c.Project = owner + "/" + number
	}
	for _, names := range [][2]string{
		{"labels.working", "labels.working"},
		{"labels.blocked", "labels.blocked"},
		{"github.close_on_done", "close_on_done"},
		{"heartbeat.max_consecutive_failures", "limits.issue.failures"},
		{"heartbeat.cooldown.max_consecutive_failures", "limits.issue.failures"},
	} {
		if value := f.text(names[0]); value != "" {
			c.Settings = append(c.Settings, ClipSetting{names[1], value})
		}
	}
	return c
}

// clipPersona reads one persona's folder. Its entry in the root config wins, as it did there.
func (im *Import) clipPersona(d foreignDir, name string, entry fields) {
	f, configErr := d.fields(config.FileName)
	soul, soulErr := d.read(soulFile)
	tools, toolsErr := d.read(toolsFile)
	if err := cmp.Or(configErr, soulErr, toolsErr); err != nil || soul == "" {
		im.note(d.path(""), "left out: %v", cmp.Or(err, errors.New("it has no "+soulFile)))
		return
	}
	c := newCandidate(d.path(""), name, soul, tools)
	role := f.text("role")
	c.Description = strings.Trim(cmp.Or(f.text("name"), name)+", "+role, ", ")
	c.Label = norm.NFC.String(cmp.Or(entry.text("label"), f.text("label")))
	c.Default = isTrue(cmp.Or(entry.text("is_default"), f.text("is_default")))
	c.EscalatesTo = f.text("escalates_to")
	if config.Nearest(norm.NFKC.String(role), []string{"orchestrator", "strategist"}) != "" { // a typo must not grant write access
		c.Access = string(job.Read)
	}
	c.setModel("claude", f.text("runtime.model"))
	c.Effort = f.text("runtime.thinking_effort")
	c.MaxTurns = f.count("runtime.max_turns", DefaultMaxTurns)
	im.takeSettings(d.path(config.FileName), f, &c) // the folder may be one of hb's own
	if err := im.liftFrontMatter(d, &c); err != nil {
		im.note(d.path(""), "left out: %v", err)
		return
	}

	var dropped []string
	for _, tool := range f.list("required_tools") {
		server, isMCP := strings.CutPrefix(tool, "mcp__")
		server, _, _ = strings.Cut(server, "__")
		// hb does the tracker's part itself, and claude.ai's connectors are in no config that it could check.
		if lower := strings.ToLower(server); !isMCP || lower == "" || strings.Contains(lower, "github") || strings.Contains(lower, "linear") || strings.HasPrefix(lower, "claude_ai_") {
			dropped = append(dropped, tool)
		} else {
			c.RequiredTools = append(c.RequiredTools, "mcp:"+server)
		}
	}
	file := d.path(config.FileName)
	im.noteList(file, "required_tools left out", dropped)
	im.noteList(file, "extra_args left out, to add under args if you still want them", f.list("runtime.extra_args"))
	if isTrue(f.text("runtime.enable_chrome")) {
		im.note(file, "enable_chrome left out: give the persona a browser under mcp")
	}
	if n, ok := f["runtime.timeout"]; ok && n.Value == "0" { // hb's own limit applies
		delete(f, "runtime.timeout")
	}
	im.noteList(file, "keys left out", append(f.unread(2), entry.unread(1)...))
	im.noteOthers(d, config.FileName, soulFile, toolsFile)
	im.add(c)
}
