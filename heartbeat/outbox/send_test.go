package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/sim/hub"
)

var shop = job.ParseRepo(hub.Host, "acme/shop")

func issue(number int) job.Ref { return job.Ref{Repo: shop, Number: number} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a simulated GitHub whose one issue is In Progress, with work on its branch.
type world struct {
	t      *testing.T
	hub    *hub.Hub
	github *github.Client
	board  job.Board
}

func newWorld(t *testing.T) *world {
	t.Helper()
	h, err := hub.New(t.TempDir(), hub.Board{
		Repo:      shop.String(),
		Fields:    map[string][]string{"Status": {"Todo", "In Progress", "In Review", "Done"}, "Priority": {"High", "Low"}},
		Workflows: []string{},
		Issues:    []hub.BoardIssue{{Title: "Task", Status: "In Progress", Labels: []string{"working"}}},
	})
	must(t, err)
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	proxy, err := url.Parse(server.URL)
	must(t, err)
	original := http.DefaultTransport
	http.DefaultTransport = &http.Transport{Proxy: http.ProxyURL(proxy)}
	t.Cleanup(func() { http.DefaultTransport = original })
	t.Setenv("GH_CONFIG_DIR", t.TempDir())
	t.Setenv("GH_TOKEN", h.Token("owner"))

	w := &world{t: t, hub: h}
	w.github, err = github.Connect(hub.Host)
	must(t, err)
	found, err := w.github.Survey(t.Context(), github.Survey{Owner: "acme", Project: 1})
	must(t, err)
	w.board = found.Board
	w.act("push", "hb/issue-1", "work.txt", "work\n")
	return w
}

func (w *world) act(words ...string) {
	w.t.Helper()
	_, err := w.hub.Act("owner", words...)
	must(w.t, err)
}

// sender reads the issue afresh, as each beat does.
func (w *world) sender() *Sender {
	w.t.Helper()
	reading := github.Reading{Ref: issue(1), Project: w.board.ID, Branch: "hb/issue-1"}
	is, err := w.github.Issue(w.t.Context(), reading)
	must(w.t, err)
	return &Sender{GitHub: w.github, Board: w.board, Reading: reading, Issue: is}
}

// shown is all that effects can change, on one line.
func (w *world) shown() string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	text := func(body string) string {
		_, text := job.Unmark(body)
		return text
	}
	state := w.hub.State()
	for _, is := range state.Issues {
		add("#%d %s %s %v", is.Number, is.State, strings.TrimSpace(is.Status+" "+is.Priority), is.Labels)
		if is.Parent != "" {
			add("part of %s after %v", is.Parent, is.BlockedBy)
		}
		for _, c := range is.Comments {
			add("comment %s", text(c.Body))
		}
	}
	for _, p := range state.Pulls {
		add("#%d pull", p.Number)
		for _, r := range p.Reviews {
			add("review %s with %d inline", text(r.Body), len(r.Inline))
		}
	}
	return strings.Join(parts, "; ")
}

// Each delivery is sent on a good network, and on one that loses its first write or the reply to that. Then a later beat sends it again.
func TestSendMakesEachEffectOnce(t *testing.T) {
	const untouched = "#1 open In Progress [working]"
	pull := job.Effect{Pull: &job.PullEffect{Base: "main", Title: "Task"}}
	review := func(line int) job.Effect {
		return job.Effect{Review: &job.ReviewEffect{Key: "run", Stance: job.Commenting, Body: "Short", Whole: "Whole", Inline: []job.Remark{{Path: "work.txt", Line: line, Text: "Here"}}}}
	}
	openPull := []string{"pull", "hb/issue-1", "Task"}
	for _, c := range []struct {
		name    string
		before  []string // what a person does first
		effects []job.Effect
		want    string
	}{
		{"comment", nil, []job.Effect{{Comment: &job.CommentEffect{Key: "run", Text: "Hello"}}}, untouched + "; comment Hello"},
		{"comment in a deleted thread", nil, []job.Effect{{Comment: &job.CommentEffect{Key: "run", Text: "Hello", Thread: "gone"}}}, untouched + "; comment Hello"},
		{
			"pull request and its link", nil, []job.Effect{pull, {Comment: &job.CommentEffect{Key: "run", Text: job.PullLink}}},
			untouched + "; comment http://github.localhost/acme/shop/pull/2; #2 pull",
		},
		{"pull request that a person has opened", openPull, []job.Effect{pull}, untouched + "; #2 pull"},
		{
			"card", nil, []job.Effect{{Card: &job.CardEffect{Add: []string{"new"}, Remove: []string{"working", "absent"}, Priority: "High", From: "In Progress", To: "In Review"}}},
			"#1 open In Review High [new]",
		},
		{"card that closes", nil, []job.Effect{{Card: &job.CardEffect{From: "In Progress", To: "Done", Close: true}}}, "#1 closed Done [working]"},
		{
			"card that a person has moved", []string{"move", "1", "Todo"},
			[]job.Effect{{Card: &job.CardEffect{Remove: []string{"working"}, From: "In Progress", To: "Done", Close: true}}}, "#1 open Todo []",
		},
		{
			"parts", nil,
			[]job.Effect{
				{Part: &job.PartEffect{Key: "run/part-1", Title: "First", Status: "Todo", Labels: []string{"backend"}}},
				{Part: &job.PartEffect{Key: "run/part-2", Title: "Second", Status: "Todo", Priority: "Low", After: []string{"run/part-1"}}},
			},
			untouched + "; #2 open Todo [backend]; part of 1 after []; #3 open Todo Low []; part of 1 after [2]",
		},
		{"review", openPull, []job.Effect{review(1)}, untouched + "; #2 pull; review Short with 1 inline"},
		{"review of a line outside the diff", openPull, []job.Effect{review(99)}, untouched + "; #2 pull; review Whole with 0 inline"},
		{"close", nil, []job.Effect{{Close: true}}, "#1 closed In Progress [working]"},
		{"reaction to a deleted post", nil, []job.Effect{{React: "gone"}}, untouched},
	} {
		for _, loses := range []string{"nothing", "a request", "a reply"} {
			t.Run(c.name+"/loses "+loses, func(t *testing.T) {
				w := newWorld(t)
				if c.before != nil {
					w.act(c.before...)
				}
				var lost atomic.Bool
				w.hub.OnWrite(func(write hub.Write) {
					if loses != "nothing" && write.After == (loses == "a reply") && !lost.Swap(true) {
						write.Drop()
					}
				})
				for _, beat := range []string{"first", "second"} {
					must(t, w.sender().Send(t.Context(), c.effects...))
					if got := w.shown(); got != c.want {
						t.Fatalf("after the %s beat:\n got %s\nwant %s", beat, got, c.want)
					}
				}
			})
		}
	}
}

func TestSendStopsAtTheFirstFailure(t *testing.T) {
	errLost := errors.New("the lease is lost")
	comment := job.Effect{Comment: &job.CommentEffect{Key: "run", Text: "Hello"}}
	var unknown job.Effect
	must(t, json.Unmarshal([]byte(`{"milestone": {"title": "From a newer hb"}}`), &unknown))
	for _, c := range []struct {
		name    string
		first   job.Effect
		prepare func(*world, *Sender)
		wanted  func(error) bool
	}{
		{"an unknown kind", unknown, func(*world, *Sender) {}, func(err error) bool { return errors.Is(err, ErrUnknownEffect) && !Refused(err) }},
		{"a refusal", comment, func(w *world, _ *Sender) { w.act("lock", "1") }, Refused},
		{"no right to write", comment, func(_ *world, s *Sender) {
			s.Confirm = func(context.Context) error { return errLost }
		}, func(err error) bool { return errors.Is(err, errLost) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			before, s := w.shown(), w.sender()
			c.prepare(w, s)
			if err := s.Send(t.Context(), c.first, job.Effect{Close: true}); !c.wanted(err) {
				t.Errorf("got the error %v", err)
			}
			if got := w.shown(); got != before {
				t.Errorf("it wrote to GitHub: %s", got)
			}
		})
	}
}

func TestSendKeepsADecidedCardDecided(t *testing.T) {
	s := &Sender{Inbox: Inbox(t.TempDir())} // a draft needs no GitHub
	card := draft("1-a", issue(1), 0)
	must(t, s.Send(t.Context(), job.Effect{Draft: &card}))
	_, err := s.Inbox.Change(t.Context(), card.ID, func(d *job.Draft) error {
		d.Stage = job.Ignored
		return nil
	})
	must(t, err)
	must(t, s.Send(t.Context(), job.Effect{Draft: &card}))
	wantCards(t, s.Inbox, job.Ref{}, "")
}
