package survey

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"hb/internal/job"
	"hb/internal/state"
	"hb/persona"
)

// The file is as the last release without cursors.json wrote it, against the simulator.
// One summons has been answered, another waits, and so does an outsider's issue.
func TestLoadNotesOfFormat1(t *testing.T) {
	dir, cfg := t.TempDir(), loadConfig(t, "")
	must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	fieldsOf := func(name string) map[string]any {
		fields, err := state.Load[map[string]any](filepath.Join(dir, name))
		must(t, err)
		return fields
	}
	old := fieldsOf(cacheFile)
	for _, beat := range []string{"first", "second"} {
		n, err := LoadNotes(dir, cfg, nil)
		must(t, err)
		for kind, want := range map[job.Kind][]int{job.SummonsJob: {3}, job.TriageJob: {5, 3}} {
			if got := numbers(unreadAt(n, following(kind, noon), noon)); !slices.Equal(got, want) {
				t.Errorf("%s beat: %v wait for %s, want %v", beat, got, kind, want)
			}
		}
		n.SetDay(n.Day()) // so that the old file is overwritten
		must(t, n.Save(dir, noon))
	}
	if got, want := fieldsOf(cursorsFile), (map[string]any{"watched": old["watched"], "feeds": old["feeds"]}); !reflect.DeepEqual(got, want) {
		t.Errorf("the cursors are\n%v, want\n%v", got, want)
	}
	if cached := fieldsOf(cacheFile); !reflect.DeepEqual(cached["day"], old["day"]) || cached["feeds"] != nil {
		t.Errorf("the cache is %v", cached)
	}
}

func TestNotesThatSurvive(t *testing.T) {
	type kept struct{ verdict, day, cursors, warning bool }
	damage := func(name string) func(string) error {
		return func(dir string) error { return state.WriteFile(filepath.Join(dir, name), []byte("{")) }
	}
	for _, c := range []struct {
		name   string
		harm   func(dir string) error
		config string
		team   persona.Team
		want   kept
	}{
		{name: "nothing changes", want: kept{verdict: true, day: true, cursors: true}},
		{name: "another config", config: "queue: {label: agent}\n", want: kept{day: true, cursors: true}},
		{name: "another team", team: persona.Team{{Name: "docs"}}, want: kept{day: true, cursors: true}},
		{name: "the cache is deleted", harm: func(dir string) error { return os.Remove(filepath.Join(dir, cacheFile)) }, want: kept{cursors: true}},
		{name: "the cache is damaged", harm: damage(cacheFile), want: kept{cursors: true, warning: true}},
		{name: "the cursors are damaged", harm: damage(cursorsFile), want: kept{verdict: true, day: true, warning: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir, it, in := t.TempDir(), card(1, "Todo", ""), following(job.TriageJob, noon)
			n, err := LoadNotes(dir, loadConfig(t, ""), nil)
			must(t, err)
			n.Add(it, job.Skip{Standing: job.Runnable}, noon)
			n.SetDay([]job.Session{{Run: "run"}})
			n.Watch(it.Card, true)
			survey(n, in, change(2, time.Minute, 0))
			must(t, n.Save(dir, noon))
			if c.harm != nil {
				must(t, c.harm(dir))
			}

			n, err = LoadNotes(dir, loadConfig(t, c.config), c.team)
			got := kept{n.Runnable(it, noon), len(n.Day()) == 1, n.Watches(it.Card) && len(unreadAt(n, in, noon)) == 1, err != nil}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestNotesSaveOnlyWhatHasChanged(t *testing.T) {
	for want, change := range map[string]func(*Notes){
		"[]":             func(n *Notes) { n.Watch("never watched", false) },
		"[cursors.json]": func(n *Notes) { n.Watch("card", true) },
		"[notes.json]":   func(n *Notes) { n.Add(card(1, "Todo", ""), job.Skip{}, noon) },
	} {
		dir, n := t.TempDir(), NewNotes()
		change(n)
		must(t, n.Save(dir, noon))
		must(t, n.Save(filepath.Join(dir, "again"), noon))
		files, err := fs.Glob(os.DirFS(dir), "*")
		if got := fmt.Sprint(files); got != want || err != nil {
			t.Errorf("wrote %s, %v; want %s", got, err, want)
		}
	}
}

func TestWatchForgetsTheOldestCards(t *testing.T) {
	n := NewNotes()
	n.Watch("idle", true)
	for i := range 20 * mostWatched {
		n.Watch(fmt.Sprint(i), true)
		if i%mostWatched == 0 {
			n.Watch("busy", true)
		}
	}
	if n.Watches("idle") || !n.Watches("busy") {
		t.Errorf("idle: %t, busy: %t", n.Watches("idle"), n.Watches("busy"))
	}
}

func TestSpendCountsARunOnce(t *testing.T) {
	n, other := NewNotes(), job.Session{Run: "other"}
	n.SetDay([]job.Session{other})
	// The session begins, ends, and is withdrawn.
	for _, sessions := range [][]job.Session{{{Run: "run"}}, {{Run: "run", Outcome: job.Done}}, nil} {
		n.Spend("run", job.Record{Sessions: sessions})
		if want := append([]job.Session{other}, sessions...); !reflect.DeepEqual(n.Day(), want) {
			t.Errorf("the day is %+v, want %+v", n.Day(), want)
		}
	}
}
