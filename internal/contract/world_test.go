package contract

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// world is one fact's view of GitHub. What its methods make, they remove when the fact has been checked.
type world struct {
	*testing.T
	settings
	ctx    context.Context
	gh     *github.Client
	wire   *wire
	home   github.SetupRepo
	board  job.Board
	mirror *git.Mirror // has the default branch

	todo, doing, done job.Option
}

// connect only reads.
func connect(t *testing.T, s settings) world {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	if deadline, ok := t.Deadline(); ok && s.pace > 0 { // go test's own timeout would skip the clean-up
		ctx, stop = context.WithDeadline(ctx, deadline.Add(-time.Minute))
		t.Cleanup(stop)
	}
	w := world{T: t, settings: s, ctx: ctx, wire: &wire{next: s.network, pace: s.pace}}
	original := http.DefaultTransport
	http.DefaultTransport = w.wire
	t.Cleanup(func() { http.DefaultTransport = original })
	t.Setenv("GH_TOKEN", s.token)
	t.Setenv("GH_ENTERPRISE_TOKEN", s.token)

	var err error
	w.gh, err = github.Connect(s.repo.Host)
	w.must(err)
	w.home, err = w.gh.SetupRepo(ctx, s.repo)
	w.must(err)
	w.board = w.survey(github.Survey{}).Board
	w.todo, _ = w.board.Status.Find("Todo")
	w.doing, _ = w.board.Status.Find("In Progress")
	w.done, _ = w.board.Status.Find("Done")
	switch {
	case w.home.DefaultBranch == "" || !w.home.HasIssues || w.home.ReadOnly:
		t.Fatalf("%s needs a first commit and issues turned on, and the token needs write access to it", s.repo)
	case w.todo.ID == "" || w.doing.ID == "" || w.done.ID == "" || len(w.board.Priority.Options) < 2 || w.board.Priority.OnIssue:
		t.Fatalf("Project %s must exist, with the columns Todo, In Progress and Done, and a Priority field of its own with two options", s.project)
	}
	w.mirror = w.newMirror()
	w.must(w.mirror.Fetch(ctx, "refs/heads/"+w.home.DefaultBranch))
	return w
}

// unique is a name that no other run has, and that shows where it came from.
func unique() string { return "hb-contract-" + word() }

func word() string { return strings.ToLower(rand.Text()[:12]) }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// eventually repeats look until it gives want, as GitHub's indexes lag. Both are compared as they print.
func (w *world) eventually(what string, want any, look func() any) {
	w.Helper()
	began := time.Now()
	for pause := w.pace; ; pause = min(2*pause, 30*time.Second) {
		got, waited := fmt.Sprint(look()), time.Since(began)
		if got == fmt.Sprint(want) {
			if pause > w.pace {
				w.Logf("%s: showed after %s", what, waited.Round(time.Second))
			}
			return
		}
		if waited >= w.patience || !retry.Sleep(w.ctx, pause) {
			w.Fatalf("%s: got %s, want %v, after %s", what, got, want, waited.Round(time.Second))
		}
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) refused(what string, err error) {
	w.Helper()
	if !github.Is(err, github.Refused) {
		w.Errorf("%s: got %v, want a refusal", what, err)
	}
}

// afterwards undoes something even when the run has been interrupted.
func (w *world) afterwards(what string, undo func(context.Context) error) {
	w.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if err := undo(ctx); err != nil {
			w.Errorf("remove %s by hand: %v", what, err)
		}
	})
}

func (w *world) label(name string) string {
	id, _, err := w.gh.EnsureLabel(w.ctx, w.repo, github.Label{Name: name})
	w.must(err)
	w.afterwards("the label "+name, func(context.Context) error { return w.wire.byHand(w.token, "deleteLabel", map[string]string{"id": id}) })
	return id
}

func (w *world) issue(is github.NewIssue) job.Item {
	is.Repo, is.Title = w.home.ID, strings.TrimSpace("hb-contract "+is.Title)
	id, number, err := w.gh.CreateIssue(w.ctx, is)
	w.must(err)
	it := job.Item{Ref: job.Ref{Repo: w.repo, Number: number}, ID: id}
	w.afterwards(fmt.Sprint("issue ", number), func(ctx context.Context) error {
		if err := w.wire.byHand(w.token, "deleteIssue", map[string]string{"issueId": id}); err != nil {
			w.Logf("closing issue %d, which cannot be deleted: %v", number, err)
			return w.gh.Dismiss(ctx, it)
		}
		return nil
	})
	return it
}

// card makes an issue on the board. priority may be empty.
func (w *world) card(column job.Option, priority string, labels ...string) job.Item {
	it := w.issue(github.NewIssue{Labels: labels})
	var err error
	it.Card, err = w.gh.AddCard(w.ctx, w.board, it.ID)
	w.must(err)
	w.afterwards(fmt.Sprint("the card of issue ", it.Number), func(context.Context) error {
		return w.wire.byHand(w.token, "deleteProjectV2Item", map[string]string{"projectId": w.board.ID, "itemId": it.Card})
	})
	w.tick() // the workflow "Item added to project" goes first
	w.edit(it, github.Edit{Status: column.ID, Priority: priority})
	return it
}

func (w *world) edit(it job.Item, e github.Edit) {
	w.Helper()
	e.Issue, e.Card = it.ID, it.Card
	w.must(w.gh.Edit(w.ctx, w.board, e))
}

func (w *world) read(it job.Item) job.Issue {
	w.Helper()
	is, err := w.gh.Issue(w.ctx, github.Reading{Ref: it.Ref, IsPull: it.IsPull, Project: w.board.ID})
	w.must(err)
	return is
}

func (w *world) survey(s github.Survey) github.Surveyed {
	w.Helper()
	s.Owner, s.Project = w.project.Owner, w.project.Number
	found, err := w.gh.Survey(w.ctx, s)
	w.must(err)
	return found
}

func numbers(items ...job.Item) (list []int) {
	for _, it := range items {
		list = append(list, it.Number)
	}
	return list
}
