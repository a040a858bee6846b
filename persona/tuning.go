package persona

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/internal/job"
)

// Server is an MCP server as it is written.
type Server struct {
	Name    string      `yaml:"name" json:"name" jsonschema:"what its tools are listed under"`
	Command config.Argv `yaml:"command" json:"command,omitempty" jsonschema:"the program and its arguments"`
	URL     string      `yaml:"url" json:"url,omitempty" jsonschema:"its address, in place of a command"`
	Env     []string    `yaml:"env" json:"env,omitempty" jsonschema:"names of variables that the program gets; with a url, the one that holds the bearer token"`
}

// Tuning is what the persona adds to the named harness.
func (p Persona) Tuning(name string) job.Tuning {
	t := job.Tuning{Args: p.Args[name], Settings: p.settings[name]}
	for _, tool := range p.RequiredTools {
		if server, ok := ServerIn(tool); ok {
			t.UsersServers = append(t.UsersServers, server)
		}
	}
	for _, s := range p.MCP {
		t.MCP = append(t.MCP, job.MCPServer{Name: s.Name, Command: s.Command, URL: s.URL, Env: s.Env})
	}
	return t
}

// ServerIn returns the MCP server that an entry of required_tools names, as in mcp:NAME.
func ServerIn(tool string) (name string, ok bool) {
	prefix, name, _ := strings.Cut(tool, ":")
	return strings.TrimSpace(name), strings.EqualFold(prefix, "mcp")
}

// ServerVariables names the variables that the team's MCP servers get.
func (t Team) ServerVariables() []string {
	var names []string
	for _, p := range t {
		for _, s := range p.MCP {
			names = append(names, s.Env...)
		}
	}
	return names
}

// harnessesIn lists the keys of a map that are harnesses. Any other is a mistake.
func harnessesIn[V any](d *config.Decoder, key string, byHarness map[string]V) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(byHarness)) {
		if slices.Contains(harness.Names(), name) {
			names = append(names, name)
		} else {
			d.Fail(key+"."+name, "is not a harness", config.Suggest(name, harness.Names()))
		}
	}
	return names
}

// tune checks mcp, args and settings, and reads the settings files.
func (p *Persona) tune(src config.Source, d *config.Decoder) {
	for i, s := range p.MCP {
		s.check(d, fmt.Sprintf("mcp[%d]", i), p.MCP[:i])
	}
	for _, name := range harnessesIn(d, "args", p.Args) {
		if err := harness.CheckArgs(name, p.Args[name]); err != nil {
			d.Fail("args."+name, err.Error(), "remove it; a persona has the keys models, effort, max_turns, access, mcp and settings for such things")
		}
	}
	for _, name := range harnessesIn(d, "settings", p.SettingsFiles) {
		if p.settings == nil {
			p.settings = map[string]string{}
		}
		p.settings[name] = p.readSettings(src, d, name)
	}
}

func (p *Persona) readSettings(src config.Source, d *config.Decoder, name string) string {
	key, file := "settings."+name, path.Clean(p.SettingsFiles[name])
	if name == "command" {
		d.Fail(key, "the command harness has no settings file", "pass what it needs in args")
		return ""
	}
	if !fs.ValidPath(file) || file == "." || strings.HasPrefix(file, "~") {
		d.Fail(key, fmt.Sprintf("%q is not a file in the persona's folder", p.SettingsFiles[name]), "put the file beside SOUL.md, and write its name here")
		return ""
	}
	file = path.Join(Dir, p.Name, file)
	text, err := src.Read(file)
	if unfit, ok := errors.AsType[*config.Error](err); ok {
		d.Fail(key, unfit.File+" "+unfit.Problem, unfit.Remedy)
	} else if err != nil {
		d.Fail(key, "there is no file "+src.Path(file), "add it, and commit it with the persona")
	} else if err := harness.CheckSettings(name, text); err != nil {
		d.Fail(key, src.Path(file)+" "+err.Error(), "write it as you would your own settings for "+name)
	}
	return text
}

// check never quotes a url or an entry of env that may hold a secret.
func (s Server) check(d *config.Decoder, key string, earlier []Server) {
	address, err := url.Parse(s.URL)
	switch {
	case !config.IsName(s.Name, "-_"):
		d.Fail(key, "needs a name of letters, digits, dashes and underscores", "write it like {name: docs, command: [docs-server, --stdio]}")
	case slices.ContainsFunc(earlier, func(other Server) bool { return job.SameName(other.Name, s.Name) }):
		d.Fail(key, fmt.Sprintf("there is already a server called %s", s.Name), "rename or remove one of the two")
	case (s.URL == "") == (len(s.Command) == 0 || s.Command[0] == ""):
		d.Fail(key, "needs either a command or a url", "give exactly one of the two")
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil):
		d.Fail(key+".url", "is not an http or https address without a login", "write it like https://example.com/mcp, and name a token's variable in env")
	case s.URL != "" && len(s.Env) > 1:
		d.Fail(key+".env", "a server with a url takes one variable, its bearer token", "remove the others")
	}
	d.CheckVariables(key+".env", s.Env)
}
