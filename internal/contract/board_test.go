package contract

import (
	"slices"
	"strings"

	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/state"
)

// GitHub ignores a filter that it does not understand, so each must keep some items and drop others.
func boardFilter(w *world) {
	name, high, low := unique()+" queue", w.board.Priority.Options[0], w.board.Priority.Options[1]
	label := w.label(name)
	urgent, unranked, started, closed := w.card(w.todo, high.ID, label), w.card(w.todo, "", label), w.card(w.doing, low.ID, label), w.card(w.done, low.ID, label)
	unlabelled := w.card(w.todo, high.ID)
	w.edit(closed, github.Edit{Close: true})
	ours := numbers(urgent, unranked, started, closed, unlabelled)
	lane := func(label string, l github.Lane) func() any {
		l.Size = 100
		return func() any {
			found := w.survey(github.Survey{Filter: github.Filter{Repos: []job.Repo{w.repo}, Label: label}, Lanes: []github.Lane{l}})
			return slices.DeleteFunc(numbers(found.Pages[0].Items...), func(n int) bool { return !slices.Contains(ours, n) })
		}
	}
	todo, all := []string{w.todo.Name}, []string{w.todo.Name, w.doing.Name, w.done.Name}
	w.eventually("several columns, in board order", ours, lane("", github.Lane{Columns: all}))
	w.eventually("label", numbers(urgent, unranked, started, closed), lane(name, github.Lane{Columns: all}))
	w.eventually("one column", numbers(urgent, unranked), lane(name, github.Lane{Columns: todo}))
	w.eventually("names in another case", numbers(started), lane(strings.ToUpper(name), github.Lane{Columns: []string{strings.ToUpper(w.doing.Name)}}))
	w.eventually("is:open", numbers(urgent, unranked, started), lane(name, github.Lane{Columns: all, OpenOnly: true}))
	w.eventually("priority", numbers(urgent), lane(name, github.Lane{Columns: all, Priority: &high.Name}))
	w.eventually("no:priority", numbers(unranked), lane(name, github.Lane{Columns: all, Priority: new("")}))
}

// The timeline tells a person's move from the Project's own.
func moves(w *world) {
	it := w.card(w.todo, "")
	before := w.read(it)
	again, err := w.gh.AddCard(w.ctx, w.board, it.ID)
	w.must(err)
	w.equal("the card, added twice", again, it.Card)
	w.tick()
	w.edit(it, github.Edit{Status: w.doing.ID})
	w.equal("the column, read by id at once", w.read(it).Status, w.doing.Name)
	w.eventually("a move changes the card's updatedAt", true, func() any { return w.read(it).CardUpdatedAt.After(before.CardUpdatedAt) })
	w.eventually("a person's move: column, actor, automated, trusted", []any{w.doing.Name, w.home.Viewer, false, true}, func() any {
		move, _ := w.read(it).LastMove()
		return []any{move.Name, move.Actor, move.Automated, move.Trusted}
	})
	w.tick()
	w.edit(it, github.Edit{Close: true})
	w.tick()
	w.eventually(`the move by the workflow "Item closed": column, automated`, []any{w.done.Name, true}, func() any {
		move, _ := w.read(it).LastMove()
		return []any{move.Name, move.Automated}
	})
}

// Options that are saved with their ids keep their items.
func fieldOptions(w *world) {
	priority := w.board.Priority.Options[1]
	it := w.card(w.todo, priority.ID)
	project, err := w.gh.SetupProject(w.ctx, w.project.Owner, w.project.Number)
	w.must(err)
	w.must(w.gh.SaveField(w.ctx, project.ID, project.Field("Priority")))
	w.tick()
	w.equal("the card's priority", w.read(it).Priority, priority.Name)
	w.equal("the options", w.survey(github.Survey{}).Board.Priority, w.board.Priority)
}

// The idle beat's survey, at its largest: a queue label, summons and 20 watched cards.
func surveyCost(w *world) {
	cfg := &config.Config{
		Repos: []config.Repo{{Repo: w.repo}}, Project: &w.project, Queue: config.Queue{Label: unique()},
		Status: config.Status{Todo: []string{w.todo.Name}, InProgress: w.doing.Name, Done: w.done.Name},
		Labels: config.Labels{Working: unique()}, Summons: config.Summons{Enabled: true},
	}
	var watched []string
	for range 20 {
		watched = append(watched, w.card(w.todo, "").Card)
	}
	w.tick()
	w.tick()
	var costs []int
	for range 3 { // the account's other tokens draw on the same points
		m := &machine.Machine{Config: cfg, State: state.Dir(w.TempDir()), GitHub: w.gh}
		notes := m.Notes(w.ctx)
		for _, card := range watched {
			notes.Watch(card, true)
		}
		m.SaveNotes(w.ctx, notes)
		w.survey(github.Survey{})
		before := w.gh.Quota().Remaining
		_, err := source.Open(w.ctx, m, source.Options{})
		w.must(err)
		cost := before - w.gh.Quota().Remaining
		costs = append(costs, cost)
		if 1 <= cost && cost <= 3 {
			w.Logf("the survey costs %d points", cost)
			return
		}
	}
	w.Errorf("the survey cost %v points, want 1 to 3", costs)
}

// What is missing is NOT_FOUND, beside the rest of the reply.
func notFound(w *world) {
	const unused = 9_999_999
	_, err := w.gh.SetupProject(w.ctx, w.project.Owner, unused)
	w.equal("a missing Project is not found", github.Is(err, github.NotFound), true)
	gone, err := w.gh.ClosedBefore(w.ctx, w.repo, []int{w.issue(github.NewIssue{}).Number, unused}, w.gh.Now())
	w.must(err)
	w.equal("the issues that are gone", gone, []int{unused})
}

func search(w *world) {
	name, one, other := unique(), word(), word()
	label := w.label(name)
	first, second := w.issue(github.NewIssue{Title: one}), w.issue(github.NewIssue{Title: other, Labels: []string{label}})
	carded := w.card(w.todo, "", label)
	w.eventually("either word", numbers(first, second), func() any {
		similar, err := w.gh.Similar(w.ctx, carded.Ref, one+" "+other)
		w.must(err)
		var found []int
		for _, s := range similar {
			found = append(found, s.Number)
		}
		return slices.Sorted(slices.Values(found))
	})
	w.eventually("labelled and not on the board", numbers(second), func() any {
		return numbers(w.survey(github.Survey{Filter: github.Filter{Repos: []job.Repo{w.repo}, Label: name}, Strays: true}).Strays...)
	})
}
