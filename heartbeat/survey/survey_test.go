package survey

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/sim/hub"
)

// simulate sends every request of the test to a simulated GitHub with these issues.
func simulate(t *testing.T, issues ...hub.BoardIssue) (*hub.Hub, *github.Client) {
	t.Helper()
	fields := map[string][]string{"Status": {"Todo", "In Progress", "In Review", "Done"}, "Priority": {"High", "Low"}}
	h, err := hub.New(t.TempDir(), hub.Board{Repo: shop.String(), Fields: fields, Issues: issues})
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
	gh, err := github.Connect(hub.Host)
	must(t, err)
	return h, gh
}

func TestSurveyReadsOnlyAsFarAsThePick(t *testing.T) {
	long := hub.BoardIssue{Title: "Task", Status: "Todo", Count: 2 * todoPage}
	urgent := hub.BoardIssue{Title: "Urgent", Status: "Todo", Priority: "High"}
	for _, c := range []struct {
		name            string
		issues          []hub.BoardIssue
		first, requests int
	}{
		{"a short column", []hub.BoardIssue{{Title: "Task", Status: "Todo"}, urgent}, 2, 1},
		{"the most urgent is last in a long column", []hub.BoardIssue{long, urgent}, long.Count + 1, 2},
		{"started work spares reading a long column", []hub.BoardIssue{long, {Title: "Begun", Status: "In Progress"}}, long.Count + 1, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			h, gh := simulate(t, c.issues...)
			cfg, notes := loadConfig(t, ""), NewNotes()
			s, err := Open(t.Context(), gh, cfg, notes, nil, false)
			must(t, err)
			queue := func() []int { return numbers(Pick(s.Snapshot(), notes, cfg, noon).Queue) }
			for len(queue()) == 0 && !s.Complete() {
				must(t, s.More(t.Context()))
			}
			if got, requests := queue(), h.State().Requests; slices.Index(got, c.first) != 0 || requests != c.requests {
				t.Errorf("got %v in %d requests, want #%d first in %d", got, requests, c.first, c.requests)
			}
		})
	}
}

func TestSurveyNamesAMissingColumn(t *testing.T) {
	_, gh := simulate(t)
	_, err := Open(t.Context(), gh, loadConfig(t, "status: {done: Shipped}\n"), NewNotes(), nil, false)
	if err == nil || !strings.Contains(err.Error(), `no column "Shipped"`) {
		t.Errorf("got %v", err)
	}
}

func TestSurveyPagesBackThroughChangesOnce(t *testing.T) {
	const changes = 3 * recentPage
	h, gh := simulate(t)
	in, notes := following(job.SummonsJob, time.Now().Add(-time.Hour)), NewNotes()
	for range changes {
		_, err := h.Act("stranger", "open", "Help", "Please.")
		must(t, err)
	}
	for _, want := range []int{2, 3} {
		_, err := Open(t.Context(), gh, loadConfig(t, ""), notes, []Interest{in}, false)
		must(t, err)
		if unread, requests := len(unreadAt(notes, in, noon)), h.State().Requests; unread != changes || requests != want {
			t.Errorf("%d unread after %d requests, want %d after %d", unread, requests, changes, want)
		}
	}
}
