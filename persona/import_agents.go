package persona

import (
	"cmp"
	"hb/internal/harness"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const agentsFile = "AGENTS.md"

// subagent reads one of Claude Code's.
func (im *Import) subagent(d foreignDir, file string) {
	from := d.path(file)
	text, readErr := d.read(file)
	f, body, err := splitMarkdown(text)
	if err := cmp.Or(readErr, err); err != nil {
		im.note(from, "left out: %v", err)
		return
	}
	c := newCandidate(from, f.text("name"), body, "")
	c.Description = f.text("description")
	if c.name == "" || c.Description == "" {
		im.note(from, "left out: not a subagent, which has a name and a description in its front matter")
		return
	}
	im.takeSettings(from, f, &c)
	im.noteList(from, "keys left out", f.unread(1))
	im.add(c)
}

// paperclip reads an agent's folder, from an export or a live instance.
func (im *Import) paperclip(d foreignDir) {
	from := d.path("")
	main, mainErr := d.read(agentsFile)
	soul, soulErr := d.read(soulFile)
	tools, toolsErr := d.read(toolsFile)
	heartbeat, heartbeatErr := d.read("HEARTBEAT.md")
	f, body, err := splitMarkdown(main)
	if err := cmp.Or(mainErr, soulErr, toolsErr, heartbeatErr, err); err != nil {
		im.note(from, "left out: %v", err)
		return
	}
	var duties string
	if parts := regexp.MustCompile(`(?m)^---+[ \t]*$`).Split(heartbeat, 2); len(parts) == 2 {
		duties = parts[1]
		im.note(d.path("HEARTBEAT.md"), "left out the steps above its rule line: hb does those itself")
	} else if heartbeat != "" {
		im.note(d.path("HEARTBEAT.md"), "left out: no rule line parts the role's duties from Paperclip's steps")
	}
	folder, title := d.name(), f.text("name")
	if folder == "instructions" {
		folder = cmp.Or(title, d.sub("..").name())
	}
	c := newCandidate(from, cmp.Or(f.text("slug"), folder), soul, tools)
	c.Description = cmp.Or(f.text("description"), f.text("title"), title, c.name)
	c.EscalatesTo = f.text("reportsTo")
	im.limitAccess(d.path(agentsFile), f, &c)
	if err := im.liftFrontMatter(d, &c); err != nil {
		im.note(from, "left out: %v", err)
		return
	}
	texts := []string{strings.TrimSpace(c.soul), strings.TrimSpace(body), strings.TrimSpace(duties)}
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	c.soul = strings.Join(texts, "\n\n")
	im.noteList(d.path(agentsFile), "keys left out", f.unread(1))
	im.noteOthers(d, agentsFile, soulFile, toolsFile, "HEARTBEAT.md")
	im.paperclipAdapter(foreignDir{root: filepath.Join(from, "..", "..")}, &c)
	im.add(c)
}

// paperclipAdapter takes an agent's harness and model from the root of its export.
func (im *Import) paperclipAdapter(export foreignDir, c *candidate) {
	const file = ".paperclip.yaml"
	all, err := export.fields(file)
	f := all.cut("agents." + c.name)
	if err != nil {
		im.note(c.from, "model and limits left out: %v", err)
	} else if len(f) == 0 {
		im.note(c.from, "model and budget left out: they are not in its files")
	}
	adapter := f.text("adapter.type")
	if name, ok := strings.CutSuffix(adapter, "_local"); ok && slices.Contains(harness.Names(), name) {
		c.Harness = name
		c.setModel(name, f.text("adapter.config.model"))
	} else if adapter != "" {
		im.note(c.from, "the adapter %s left out: it runs on the repository's harness", adapter)
	}
	c.MaxTurns = f.count("adapter.config.maxTurnsPerRun", c.MaxTurns)
	im.noteList(export.path(file), "keys of "+c.name+" left out", f.unread(3))
	all.cut("agents")
	all.text("schema")
	im.noteList(export.path(file), "keys left out", all.unread(1))
}
