package persona

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"hb/internal/job"
)

// splitMarkdown parts a file's front matter from its text. The fields are empty if it has none.
func splitMarkdown(text string) (f fields, body string, err error) {
	matter, found := findFrontMatter(text)
	switch {
	case !found:
		return fields{}, text, nil
	case !matter.closed:
		return nil, "", errors.New("has front matter that does not end; repeat its first line after the last setting")
	case matter.toml:
		f, err = parseTOMLFields(matter.text)
		return f, matter.body, err
	}
	f, err = parseFields(matter.text)
	if err != nil {
		// Descriptions are often written with bare colons, which YAML refuses.
		f, err = parseFields(regexp.MustCompile(`(?m)^description: `).ReplaceAllString(matter.text, "description: >-\n  "))
	}
	return f, matter.body, err
}

func parseTOMLFields(text string) (fields, error) {
	var table map[string]any // its keys and their types are another tool's
	if err := toml.Unmarshal([]byte(text), &table); err != nil {
		return nil, fmt.Errorf("has front matter that is not TOML: %w", err)
	}
	var root yaml.Node
	if err := root.Encode(table); err != nil {
		return nil, err
	}
	f := fields{}
	return f, f.add("", &root)
}

// liftFrontMatter moves the front matter of c's SOUL.md and TOOLS.md to its settings.
func (im *Import) liftFrontMatter(d foreignDir, c *candidate) error {
	lift := func(file, text string) (string, error) {
		f, body, err := splitMarkdown(text)
		if err != nil {
			return "", fmt.Errorf("%s %w", file, err)
		}
		im.takeSettings(d.path(file), f, c)
		im.noteList(d.path(file), "keys left out", f.unread(1))
		return body, nil
	}
	var soulErr, toolsErr error
	c.soul, soulErr = lift(soulFile, c.soul)
	c.tools, toolsErr = lift(toolsFile, c.tools)
	return cmp.Or(soulErr, toolsErr)
}

// takeSettings reads the keys of a Claude Code subagent, and hb's own names for them.
func (im *Import) takeSettings(from string, f fields, c *candidate) {
	c.Description = cmp.Or(f.text("description"), c.Description)
	if model := f.text("model"); !job.SameName(model, "inherit") {
		c.setModel("claude", model)
	}
	c.Effort = cmp.Or(f.text("effort"), c.Effort)
	c.MaxTurns = f.count("max_turns", f.count("maxTurns", c.MaxTurns))
	c.EscalatesTo = cmp.Or(f.text("escalates_to"), c.EscalatesTo)
	c.PlanFirst = isTrue(f.text("plan_first")) || c.PlanFirst
	im.limitAccess(from, f, c)
}

// limitAccess takes write access away if the fields do. It never grants it.
func (im *Import) limitAccess(from string, f fields, c *candidate) {
	for _, key := range f.unread(1) {
		// Anything but "write" means read, because a typo must not grant write access.
		if job.SameName(key, "access") && !job.SameName(f.text(key), string(job.Write)) {
			c.Access = string(job.Read)
		}
	}
	_, limited := f["tools"]
	allowed, denied, mode := f.list("tools"), f.list("disallowedTools"), f.text("permissionMode")
	may := func(tool string) bool {
		granted := slices.ContainsFunc(allowed, func(t string) bool { return t == tool || t == "*" || strings.HasPrefix(t, tool+"(") })
		return (granted || !limited) && !job.HasName(denied, tool)
	}
	if job.SameName(mode, "plan") || !slices.ContainsFunc([]string{"Write", "Edit"}, may) && !slices.Contains(allowed, "MultiEdit") {
		c.Access = string(job.Read)
	}
	im.noteList(from, "tools left out, beyond access: "+c.Access, allowed)
	im.noteList(from, "disallowedTools left out, beyond access: "+c.Access, denied)
	if mode != "" && !job.SameName(mode, "plan") {
		im.note(from, "permissionMode %s left out: hb's sandbox decides what a session may do", mode)
	}
}
