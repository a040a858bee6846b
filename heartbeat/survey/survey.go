// Package survey reads as little of GitHub as it takes to know what may need a
// job, ranks the board's items, and remembers what has been looked at.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// The first request's pages, with the watched cards, come to 3 points.
const (
	startedPage = 100
	todoPage    = 40
)

// Survey reads as little of the board as the pick needs: one request, unless
// Todo is long and nothing before it can be worked.
type Survey struct {
	github    *github.Client
	config    *config.Config
	notes     *Notes
	interests []Interest
	ask       github.Survey
	found     github.Surveyed // of the first request

	started *lane
	todo    []*lane // one, or one for each priority in order
	split   bool    // splitting by priority has been tried
	rest    []job.Item
	lost    []error // see Lost
}

type lane struct {
	github.Lane
	items []job.Item
	total int
	done  bool
}

// Open makes the first request. With explain, it also reads some of the items
// that the filter keeps out, to be able to say why.
func Open(ctx context.Context, gh *github.Client, cfg *config.Config, notes *Notes, interests []Interest, explain bool) (s *Survey, err error) {
	s = &Survey{github: gh, config: cfg, notes: notes, interests: interests, started: &lane{}}
	if cfg.Project == nil {
		s.found, err = gh.Survey(ctx, github.Survey{Recent: s.recent(gh)})
	} else {
		err = s.openBoard(ctx, explain)
	}
	if err != nil {
		return nil, err
	}
	return s, s.follow(ctx)
}

func (s *Survey) openBoard(ctx context.Context, explain bool) error {
	cfg := s.config
	s.ask = github.Survey{Owner: cfg.Project.Owner, Project: cfg.Project.Number, Filter: github.Filter{Label: cfg.Queue.Label, Assignee: cfg.Queue.Assignee}}
	s.ask.Priority = cmp.Or(s.notes.cache.Priority, "Priority")
	s.started = &lane{Lane: github.Lane{Columns: cfg.Status.Started(), Size: startedPage}}
	s.todo = []*lane{{Lane: github.Lane{Columns: cfg.Status.Todo, OpenOnly: true, Size: todoPage}}}
	for _, repo := range cfg.Repos {
		s.ask.Filter.Repos = append(s.ask.Filter.Repos, repo.Repo)
	}
	first, unfiltered := s.ask, &lane{Lane: github.Lane{Size: 100}}
	first.Cards, first.Strays = slices.Clone(newest(s.notes.cursors.Watched, mostWatched)), cfg.Queue.Label != ""
	first.Recent = s.recent(s.github)
	first.Pulls = newest(slices.Sorted(maps.Values(s.notes.cache.Pulls)), 100) // one that is left out is read by itself
	lanes := []*lane{s.started, s.todo[0]}
	if explain {
		lanes = append(lanes, unfiltered)
	}
	var err error
	s.found, err = s.read(ctx, first, lanes...)
	if err != nil {
		return err
	}
	if err := checkBoard(s.found.Board, cfg); err != nil {
		return err
	}
	if spelled := s.found.Board.Priority.Name; spelled != "" && spelled != s.ask.Priority {
		s.notes.cache.Priority, s.notes.cacheChanged = spelled, true
		return s.openBoard(ctx, explain)
	}
	for !s.started.done {
		if _, err := s.read(ctx, s.ask, s.started); err != nil {
			return err
		}
	}
	for _, card := range first.Cards {
		if !slices.ContainsFunc(s.found.Cards, func(it job.Item) bool { return it.Card == card }) {
			s.notes.Watch(card, false)
		}
	}
	s.rest = unfiltered.items
	return s.awaitTestMerges(ctx)
}

func (s *Survey) read(ctx context.Context, ask github.Survey, lanes ...*lane) (github.Surveyed, error) {
	for _, l := range lanes {
		ask.Lanes = append(ask.Lanes, l.Lane)
	}
	found, err := s.github.Survey(ctx, ask)
	for i, page := range found.Pages {
		l := lanes[i]
		l.items, l.total = append(l.items, page.Items...), page.Total
		l.After, l.done, l.Size = page.Next, page.Next == "", 100
	}
	return found, err
}

func checkBoard(board job.Board, cfg *config.Config) error {
	mistake := func(key, problem, remedy string) error {
		return &config.Error{File: cfg.File, Key: key, Problem: problem, Remedy: remedy}
	}
	if board.ID == "" {
		return mistake("project", fmt.Sprintf("GitHub shows this token no Project %s/%d", cfg.Project.Owner, cfg.Project.Number),
			"copy the address from the Project's page, and check that the token can reach Projects")
	}
	var errs []error
	check := func(key string, columns ...string) {
		for _, column := range columns {
			if _, ok := board.Status.Find(column); !ok && column != "" {
				errs = append(errs, mistake("status."+key, fmt.Sprintf("the Project has no column %q", column),
					"add it to the Project, or name one of: "+strings.Join(board.Status.Names(), ", ")))
			}
		}
	}
	check("todo", cfg.Status.Todo...)
	check("in_progress", cfg.Status.InProgress)
	check("in_review", cfg.Status.InReview)
	check("done", cfg.Status.Done)
	return errors.Join(errs...)
}

// Snapshot is what has been read so far.
func (s *Survey) Snapshot() Snapshot {
	snapshot := Snapshot{Board: s.found.Board, Horizon: math.MaxInt}
	items := slices.Clone(s.started.items)
	for rank, l := range s.todo {
		items = append(items, l.items...)
		if !l.done {
			snapshot.Horizon = min(snapshot.Horizon, todoRank+rank)
		}
	}
	if len(s.todo) == 1 && !s.todo[0].done && len(snapshot.Board.Priority.Options) > 0 {
		snapshot.Horizon = todoRank - 1 // the most urgent may be the last
	}
	// What the filter found in Todo has its true position; the unfiltered page adds only the other items.
	for _, it := range s.rest {
		if !s.config.Status.IsTodo(it.Status) || snapshot.Horizon == math.MaxInt {
			items = append(items, it)
		}
	}

	listed := make(map[string]int, len(items))
	snapshot.Items = items[:0]
	add := func(items []job.Item, current bool) {
		for _, it := range items {
			if i, twice := listed[it.ID]; !twice {
				listed[it.ID], snapshot.Items = len(snapshot.Items), append(snapshot.Items, it)
			} else if current {
				snapshot.Items[i] = it
			}
		}
	}
	add(items, false)
	add(s.found.Cards, true) // read by id, so they do not lag
	add(s.found.Strays, false)
	for i := 0; len(s.found.Pulls) > 0 && i < len(snapshot.Items); i++ {
		it := &snapshot.Items[i]
		if pull, found := s.found.Pulls[s.notes.cache.Pulls[it.Key()]]; found && !it.Links(pull) {
			it.Pulls = append(slices.Clip(it.Pulls), pull)
		}
	}
	return snapshot
}

// WatchesClosed reports whether an issue that this machine has worked on may have been closed.
func (s *Survey) WatchesClosed() bool {
	closed := func(it job.Item) bool { return !it.Open }
	return slices.ContainsFunc(s.found.Cards, closed) || slices.ContainsFunc(s.started.items, closed)
}

// Shows reports whether an issue is among the items that have been read so far.
func (s *Survey) Shows(ref job.Ref) bool {
	lists := [][]job.Item{s.started.items, s.found.Cards}
	for _, l := range s.todo {
		lists = append(lists, l.items)
	}
	for _, items := range lists {
		if slices.ContainsFunc(items, func(it job.Item) bool { return it.Number == ref.Number && it.Repo.Is(ref.Repo.String()) }) {
			return true
		}
	}
	return false
}

// Board is the Project, or zero without one.
func (s *Survey) Board() job.Board { return s.found.Board }

// Complete reports whether all of Todo has been read.
func (s *Survey) Complete() bool {
	return !slices.ContainsFunc(s.todo, func(l *lane) bool { return !l.done })
}

// More moves the horizon on. GitHub cannot sort by priority, so a long Todo
// column is asked for once per priority, in one request.
func (s *Survey) More(ctx context.Context) error {
	priorities := s.found.Board.Priority.Names()
	if s.split || len(priorities) == 0 {
		_, err := s.read(ctx, s.ask, s.todo[slices.IndexFunc(s.todo, func(l *lane) bool { return !l.done })])
		return err
	}
	s.split = true
	var lanes []*lane
	for _, priority := range append(priorities, "") {
		lanes = append(lanes, &lane{Lane: github.Lane{Columns: s.config.Status.Todo, OpenOnly: true, Priority: &priority, Size: todoPage}})
	}
	if _, err := s.read(ctx, s.ask, lanes...); err != nil {
		return err
	}
	// A filter that GitHub does not understand matches all or nothing. Then the column is paged through instead.
	total := 0
	for _, l := range lanes {
		total += l.total
	}
	if total == s.todo[0].total {
		s.todo = lanes
	}
	return nil
}
