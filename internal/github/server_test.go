package github

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/shurcooL/githubv4"
)

const testToken = "made-up-token"

// answer is one reply of a scripted server. Status 0 drops the connection.
type answer struct {
	status int
	body   string
	header map[string]string
}

var fine = answer{status: http.StatusOK, body: `{"data": {"viewer": {"login": "me"}}}`}

// server gives its answers in order, and then repeats the last.
type server struct {
	*httptest.Server
	mu      sync.Mutex
	answers []answer
	tokens  []string // the Authorization header of each request
	bodies  []string
}

func serve(t *testing.T, answers ...answer) *server {
	s := &server{answers: answers}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	s.mu.Lock()
	a := s.answers[min(len(s.tokens), len(s.answers)-1)]
	s.tokens = append(s.tokens, req.Header.Get("Authorization"))
	s.bodies = append(s.bodies, string(body))
	s.mu.Unlock()
	if a.status == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, value := range a.header {
		w.Header().Set(name, value)
	}
	w.WriteHeader(a.status)
	_, _ = io.WriteString(w, a.body)
}

// received returns the Authorization header and the body of each request so far.
func (s *server) received() (tokens, bodies []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens, s.bodies
}

// client talks to s and nothing else.
func (s *server) client() *Client {
	c := newIdentities("github.localhost").client(func(context.Context) (string, error) { return testToken, nil })
	c.rest, c.graphQL = s.URL, githubv4.NewEnterpriseClient(s.URL+"/graphql", c.http)
	return c
}

func readViewer(ctx context.Context, c *Client) error {
	var q struct{ Viewer struct{ Login string } }
	return c.query(ctx, &q, nil)
}

func writeComment(ctx context.Context, c *Client) error {
	var b batch
	b.add("addComment", githubv4.AddCommentInput{SubjectID: "I_1", Body: "private words"})
	return c.send(ctx, b)
}

func readREST(ctx context.Context, c *Client) error {
	return c.restJSON(ctx, &call{}, http.MethodGet, "/user?page=2", new(struct{}))
}

func quotaHeader(remaining, reset string) map[string]string {
	return map[string]string{"X-Ratelimit-Limit": "5000", "X-Ratelimit-Remaining": remaining, "X-Ratelimit-Reset": reset}
}
