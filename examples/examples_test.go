package examples

import (
	"os"
	"path/filepath"
	"testing"

	"hb/internal/config"
	"hb/persona"
	"hb/templates"
)

// checkout copies an example config, the starter team and every example persona into a .hb.
func checkout(t testing.TB, example string) config.Source {
	src := config.OnDisk(t.TempDir())
	for _, err := range []error{
		os.CopyFS(src.Dir, os.DirFS(example)),
		os.CopyFS(src.Dir, templates.Starter()),
		os.CopyFS(filepath.Join(src.Dir, persona.Dir), os.DirFS("personas")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return src
}

func load(t testing.TB, src config.Source) persona.Team {
	cfg, err := config.Load(src)
	if err != nil {
		t.Fatal(err)
	}
	team, err := persona.With(src, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return team
}

func TestExamples(t *testing.T) {
	configs, _ := filepath.Glob("configs/*")
	personas, _ := filepath.Glob("personas/*")
	if len(configs) == 0 || len(personas) == 0 {
		t.Fatal("found no examples")
	}
	for _, example := range configs {
		team := load(t, checkout(t, example))
		for _, dir := range personas {
			if p, _ := team.Find(filepath.Base(dir)); p.Description == "" {
				t.Errorf("%s with %s: not loaded, or has no description", dir, example)
			}
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	src := checkout(b, "configs/full")
	for b.Loop() {
		load(b, src)
	}
}
