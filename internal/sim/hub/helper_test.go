package hub

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

const shop = `
repo: acme/shop
users: {teammate: write, outsider: read}
fields:
  Status: [Todo, In Progress, In Review, Done]
  Priority: [High, Low]
issues:
  - {title: First, labels: [backend], status: Todo, priority: Low}
  - {title: Second, labels: [Backend, bug], status: In Progress, assignees: [teammate], comments: [{author: teammate, body: Seen it}]}
  - {title: Third, status: Todo, priority: High, blocked_by: [1, 4], parent: 2}
  - {title: Fourth, status: Done, state: closed}
  - {title: Fifth, labels: [bug], on_board: false}
`

// world is a served hub and a client that reaches it as the proxy.
type world struct {
	testing.TB
	*Hub
	url    string
	client *http.Client
	login  string
}

func start(t testing.TB, board string) *world {
	t.Helper()
	b, err := LoadBoard(strings.NewReader(board))
	if err != nil {
		t.Fatal(err)
	}
	h, err := New(t.TempDir(), b)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(h)
	proxy, _ := url.Parse(server.URL)
	t.Cleanup(func() {
		server.Close()
		for _, v := range h.Violations() {
			t.Error(v)
		}
	})
	return &world{t, h, server.URL, &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}, "owner"}
}

func (w world) as(login string) *world {
	w.login = login
	return &w
}

func (w *world) send(method, path, body string) (reply, error) {
	req, err := http.NewRequestWithContext(w.Context(), method, "http://api."+Host+path, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	req.Header.Set("Authorization", "bearer "+w.Token(w.login))
	resp, err := w.client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, resp.Header, text}, err
}

func (w *world) post(query string, variables map[string]any) (reply, error) {
	body, _ := json.Marshal(graphQLRequest{Query: query, Variables: variables})
	return w.send(http.MethodPost, "/graphql", string(body))
}

// ask returns the reply with its quotes taken out, which keeps expectations short.
func (w *world) ask(query string) string {
	w.Helper()
	answer, err := w.post(query, nil)
	if err != nil {
		w.Fatal(err)
	}
	return strings.ReplaceAll(string(answer.body), `"`, "")
}

func (w *world) contains(got string, want ...string) {
	w.Helper()
	for _, part := range want {
		if !strings.Contains(got, part) {
			w.Errorf("missing %s\nin %s", part, got)
		}
	}
}

func (w *world) expect(query string, want ...string) {
	w.Helper()
	w.contains(w.ask(query), want...)
}

// id returns the first id that a query selects, in quotes.
func (w *world) id(query string) string {
	w.Helper()
	got := w.ask(query)
	_, rest, found := strings.Cut(got, "id:")
	if !found {
		w.Fatalf("no id in %s", got)
	}
	return `"` + rest[:strings.IndexAny(rest, ",}")] + `"`
}

func inRepo(selection string) string {
	return `{repository(owner:"acme",name:"shop"){` + selection + `}}`
}
func inProject(selection string) string { return inRepo(`projectV2(number:1){` + selection + `}`) }

func (w *world) act(words ...string) string {
	w.Helper()
	result, err := w.Act(w.login, words...)
	if err != nil {
		w.Fatal(err)
	}
	return result
}

func (w *world) try(dir, program string, arg ...string) (string, error) {
	cmd := exec.CommandContext(w.Context(), program, arg...)
	cmd.Dir = dir
	cmd.Env = append(w.Env(w.url, w.login, dir), "PATH="+os.Getenv("PATH"), "HOME="+dir, "GH_REPO=acme/shop",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_AUTHOR_NAME=owner", "GIT_COMMITTER_NAME=owner", "EMAIL=owner@example.com")
	out, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(out)), err
}

func (w *world) runGit(dir string, arg ...string) string {
	w.Helper()
	out, err := w.try(dir, "git", arg...)
	if err != nil {
		w.Fatalf("git %q: %v\n%s", arg, err, out)
	}
	return out
}

// rest returns the status and the body, with its quotes taken out, of a request under /repos/acme/shop.
func (w *world) rest(method, path, body string) string {
	w.Helper()
	answer, err := w.send(method, "/repos/acme/shop/"+path, body)
	if err != nil {
		w.Fatal(err)
	}
	return strconv.Itoa(answer.status) + " " + strings.ReplaceAll(string(answer.body), `"`, "")
}

func inPull(number, selection string) string {
	return inRepo("pullRequest(number:" + number + "){" + selection + "}")
}

// propose opens a pull request from a branch that adds a file of its own name.
func (w *world) propose(branch string) string {
	w.Helper()
	w.act("push", branch, branch+".txt", "one\ntwo\nthree\n")
	return w.act("pull", branch, "Add "+branch)
}

func (w *world) pullState(number string) PullState {
	w.Helper()
	for _, pr := range w.State().Pulls {
		if strconv.Itoa(pr.Number) == number {
			return pr
		}
	}
	w.Fatalf("no pull request %s", number)
	return PullState{}
}
