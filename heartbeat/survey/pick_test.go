package survey

import (
	"math"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/sim/hub"
)

var (
	shop = job.ParseRepo(hub.Host, "acme/shop")
	noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadConfig(t *testing.T, more string) *config.Config {
	t.Helper()
	text := "version: 1\nrepo: " + hub.Host + "/acme/shop\nproject: acme/1\n" + more
	cfg, err := config.Load(config.Source{FS: fstest.MapFS{config.FileName: {Data: []byte(text)}}, Name: config.DirName})
	must(t, err)
	return cfg
}

// card is an open issue on the board.
func card(number int, status, priority string) job.Item {
	ref := job.Ref{Repo: shop, Number: number}
	return job.Item{Ref: ref, ID: ref.String(), Card: "card of " + ref.String(), Open: true, Status: status, Priority: priority}
}

func numbers(items []job.Item) (found []int) {
	for _, it := range items {
		found = append(found, it.Number)
	}
	return found
}

func words(skip *job.Skip) string {
	if skip == nil {
		return ""
	}
	return string(skip.Standing) + ": " + skip.Why
}

func TestPickRanks(t *testing.T) {
	board := job.Board{Priority: job.Field{Options: []job.Option{{Name: "High"}, {Name: "Low"}}}}
	for _, c := range []struct {
		name    string
		items   []job.Item
		horizon int
		want    []int
	}{
		{"position breaks ties", []job.Item{card(3, "Todo", ""), card(1, "Todo", ""), card(2, "Todo", "")}, math.MaxInt, []int{3, 1, 2}},
		{"no priority is last", []job.Item{card(1, "Todo", ""), card(2, "Todo", "Low"), card(3, "Todo", "high")}, math.MaxInt, []int{3, 2, 1}},
		{"an unknown priority is none", []job.Item{card(1, "Todo", "Gone"), card(2, "Todo", ""), card(3, "Todo", "Low")}, math.MaxInt, []int{3, 1, 2}},
		{"started work is first", []job.Item{card(1, "Todo", "High"), card(2, "In Progress", ""), card(3, "In Review", "Low")}, math.MaxInt, []int{3, 2, 1}},
		{"a horizon within Todo", []job.Item{card(1, "Todo", "Low"), card(2, "Todo", "High")}, todoRank, []int{2}},
		{"a horizon before Todo", []job.Item{card(1, "Todo", "High"), card(2, "In Progress", "")}, todoRank - 1, []int{2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := Pick(Snapshot{Board: board, Items: c.items, Horizon: c.horizon}, NewNotes(), loadConfig(t, ""), noon)
			if got := numbers(d.Queue); !slices.Equal(got, c.want) || len(d.Skipped) > 0 {
				t.Errorf("queued %v and skipped %v, want only the queue %v", got, d.Skipped, c.want)
			}
		})
	}
}

func TestPickSkips(t *testing.T) {
	asked := *job.NeedsPerson.Because("it asked")
	for _, c := range []struct {
		name   string
		status string
		change func(*job.Item, *Notes)
		want   string // empty if it is queued
	}{
		{"another repository", "Todo", func(it *job.Item, _ *Notes) { it.Repo.Name = "other" }, "skipped: acme/other is not in the config"},
		{"another spelling", "Todo", func(it *job.Item, _ *Notes) { it.Repo.Name = "SHOP" }, ""},
		{"another column", "Done", func(*job.Item, *Notes) {}, "skipped: it is in Done"},
		{"blocked", "Todo", func(it *job.Item, _ *Notes) { it.Blockers = 1 }, "waiting: it is blocked by 1 open issue"},
		{"closed but started, so it may be owed a chore", "In Review", func(it *job.Item, _ *Notes) { it.Open = false }, ""},
		{"watched in another column", "Done", func(it *job.Item, n *Notes) { n.Watch(it.Card, true) }, ""},
		{"a parent, which hb may have split", "Todo", func(it *job.Item, _ *Notes) { it.Children, it.OpenChildren = 1, 1 }, ""},
		{"noted", "In Progress", func(it *job.Item, n *Notes) { n.Add(*it, asked, noon) }, "blocked: it asked"},
		{"noted as runnable", "Done", func(it *job.Item, n *Notes) { n.Add(*it, job.Skip{Standing: job.Runnable}, noon) }, ""},
		{"noted a day ago", "In Progress", func(it *job.Item, n *Notes) { n.Add(*it, asked, noon.Add(-noteLife)) }, ""},
		{"noted until now", "In Progress", func(it *job.Item, n *Notes) { n.Add(*it, *asked.LookAgainAt(noon), noon.Add(-time.Hour)) }, ""},
		{"noted and commented on", "In Progress", func(it *job.Item, n *Notes) {
			n.Add(*it, asked, noon)
			it.Comments++
		}, ""},
		{"noted and forgotten", "In Progress", func(it *job.Item, n *Notes) {
			n.Add(*it, asked, noon)
			n.Forget(*it)
		}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			it, notes := card(1, c.status, ""), NewNotes()
			c.change(&it, notes)
			d := Pick(Snapshot{Items: []job.Item{it}, Horizon: math.MaxInt}, notes, loadConfig(t, ""), noon)
			switch {
			case len(d.Queue)+len(d.Skipped) != 1:
				t.Errorf("the item is not listed once: %+v", d)
			case c.want == "" && (len(d.Queue) == 0 || d.Queue[0].Repo != shop):
				t.Errorf("got %+v, want it queued in %s", d, shop)
			case c.want != "" && (len(d.Skipped) == 0 || words(&d.Skipped[0].Skip) != c.want):
				t.Errorf("got %+v, want %q", d, c.want)
			}
		})
	}
}

func TestScreen(t *testing.T) {
	const byLabel = "queue: {label: agent}\n"
	for _, c := range []struct {
		name, config string
		item         job.Item
		want         string
		wantIfNew    string // if it differs
	}{
		{name: "ready", item: job.Item{Open: true, Card: "c", Status: "todo"}},
		{name: "closed", item: job.Item{Card: "c", Status: "Done"}, want: "skipped: it is closed"},
		{name: "archived", item: job.Item{Open: true, Card: "c", Status: "Todo", Archived: true}, want: "skipped: it is archived"},
		{name: "off the board", item: job.Item{Open: true}, want: "skipped: it is not on the board"},
		{name: "labelled, off the board", config: byLabel, item: job.Item{Open: true, Labels: []string{"Agent"}, Blockers: 1}},
		{name: "unlabelled", config: byLabel, item: job.Item{Open: true, Card: "c", Status: "Todo"}, want: "skipped: it lacks the label agent"},
		{name: "blocked", item: job.Item{Open: true, Card: "c", Status: "Todo", Blockers: 2}, want: "waiting: it is blocked by 2 open issues"},
		{name: "open parts", item: job.Item{Open: true, Card: "c", Status: "Todo", Children: 3, OpenChildren: 1}},
		{name: "blocked part", item: job.Item{Open: true, Card: "c", Status: "Todo", Blockers: 2, ParentID: "p"}},
		{name: "closed parts", item: job.Item{Open: true, Card: "c", Status: "Todo", Children: 3}},
		{name: "in review", item: job.Item{Open: true, Card: "c", Status: "In Review"}, wantIfNew: "skipped: it is in In Review"},
		{name: "no status", item: job.Item{Open: true, Card: "c"}, wantIfNew: "skipped: it has no status"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg := loadConfig(t, c.config)
			if got := words(Screen(c.item, cfg)); got != c.want {
				t.Errorf("Screen: got %q, want %q", got, c.want)
			}
			if got, want := words(ScreenNew(c.item, cfg)), c.want+c.wantIfNew; got != want {
				t.Errorf("ScreenNew: got %q, want %q", got, want)
			}
		})
	}
}
