package persona

import (
	"errors"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"hb/internal/config"
	"hb/internal/job"
)

type files = map[string]string

// load reads a default persona, a ceo and a dev, with these files added or replaced.
func load(more files) (Team, error) {
	fsys := fstest.MapFS{config.FileName: {Data: []byte("version: 1\nrepo: acme/shop")}}
	base := files{"boss/config.yaml": "default: true", "boss/SOUL.md": "Route.", "ceo/SOUL.md": "Decide.", "dev/SOUL.md": "Build."}
	for _, set := range []files{base, more} {
		for name, text := range set {
			fsys[path.Join(Dir, name)] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return Load(config.Source{FS: fsys, Name: config.DirName})
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		files  files
		change func(*Persona)
	}{
		{files{"README.md": "x", "_old/SOUL.md": "", ".git/SOUL.md": "", "dev/notes.txt": "x"}, func(*Persona) {}},
		{files{"dev/config.yaml": "escalates_to: architect"}, func(*Persona) {}},
		{files{"dev/config.yaml": "escalates_to: CEO"}, func(p *Persona) { p.EscalatesTo = "ceo" }},
		{files{"dev/Config.yaml": "\uFEFFAccess: Read \r\n"}, func(p *Persona) { p.Access = job.Read }},
		{files{"dev/tools.md": "a\r\nb\r\n"}, func(p *Persona) { p.Tools = "a\nb" }},
		{files{"dev/config.yaml": "required_tools: go, mcp:db"}, func(p *Persona) { p.RequiredTools = []string{"go", "mcp:db"} }},
		{files{"dev/config.yaml": "models: {Codex: GPT-5.5}"}, func(p *Persona) { p.Models = map[string]string{"codex": "GPT-5.5"} }},
	} {
		team, err := load(c.files)
		want := Persona{Name: "dev", Label: "dev", Access: job.Write, MaxTurns: DefaultMaxTurns, Soul: "Build."}
		c.change(&want)
		if got, _ := team.Find("dev"); len(team) != 3 || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", c.files, got, err)
		}
	}
}

func TestMistakes(t *testing.T) {
	dev := func(text string) files { return files{"dev/config.yaml": text} }
	for want, more := range map[string]files{
		`dev/config.yaml:1: acess: unknown key; did you mean "access"?`: dev("acess: read"),
		`access: unknown value "readonly"`:                              dev("access: readonly"),
		"config.yaml.txt: is not read":                                  {"dev/config.yaml.txt": "access: read"},
		"models: must hold keys":                                        dev("models: opus"),
		"models.claud: is not a harness":                                dev("models: {claud: opus}"),
		"is also the label of ceo":                                      dev("label: CEO"),
		"is also labels.blocked":                                        dev("label: agent-blocked"),
		"boss is the default too":                                       dev("default: true"),
		"makes a loop: dev → dev":                                       dev("escalates_to: dev"),
		`did you mean "ceo"?`:                                           dev("escalates_to: coe"),
		"command: is missing":                                           dev("harness: command"),
		"no persona is the default":                                     {"boss/config.yaml": ""},
		"dev/SOUL.md: is missing or empty":                              {"dev/SOUL.md": " \n"},
		"rename it to config.yaml":                                      {"dev/config.yml": "access: read"},
		"only in case":                                                  {"Dev/SOUL.md": "x"},
		"rename the folder":                                             {"dev copy/SOUL.md": "x"},
	} {
		_, err := load(more)
		e, ok := errors.AsType[*config.Error](err)
		if !ok || !strings.HasPrefix(e.File, ".hb/personas") || e.Remedy == "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q with file and remedy", more, err, want)
		}
	}
}

func TestRoute(t *testing.T) {
	team, err := load(nil)
	if err != nil {
		t.Fatal(err)
	}
	for labels, want := range map[string]string{"": "boss", "bug DEV": "dev", "ceo dev": "boss"} {
		if got := team.Route(strings.Fields(labels)).Name; got != want {
			t.Errorf("%q: got %s, want %s", labels, got, want)
		}
	}
}

func TestDocs(t *testing.T) {
	page, err := os.ReadFile("../docs/personas.md")
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[Settings]().Fields() {
		if key := field.Tag.Get("yaml"); !strings.Contains(string(page), "\n| `"+key+"` | ") {
			t.Errorf("the page has no row for %s", key)
		}
	}
}
