// Package github is the only code that speaks GitHub's API.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/shurcooL/githubv4"

	"hb/internal/diagnostic"
	"hb/internal/job"
)

// Client talks to one GitHub host with one identity.
type Client struct {
	all       *identities
	isApp     bool
	transport *transport
	http      *http.Client
	graphQL   *githubv4.Client
	rest, web string

	mu      sync.Mutex
	writers map[string]bool // by repository and login
}

// endpoints follows gh's rules for where a host serves its pages and its APIs.
func endpoints(host string) (web, rest, graphQL string) {
	scheme := "https://"
	if strings.HasSuffix(host, ".localhost") {
		scheme = "http://"
	}
	if auth.IsEnterprise(host) {
		return scheme + host, scheme + host + "/api/v3", scheme + host + "/api/graphql"
	}
	return scheme + host, scheme + "api." + host, scheme + "api." + host + "/graphql"
}

func (s *identities) client(token func(context.Context) (string, error)) *Client {
	web, rest, graphQL := endpoints(s.host)
	t := &transport{host: s.host, clock: &s.clock, token: func(ctx context.Context) (string, error) {
		secret, err := token(ctx)
		s.remember(secret)
		return secret, err
	}}
	client := &http.Client{Transport: t}
	return &Client{all: s, transport: t, http: client, graphQL: githubv4.NewEnterpriseClient(graphQL, client), rest: rest, web: web, writers: map[string]bool{}}
}

// Now is the time by GitHub's clock, which all machines share.
func (c *Client) Now() time.Time { return c.transport.now() }

// Token is the credential in force, for git.
func (c *Client) Token(ctx context.Context) (string, error) { return c.transport.token(ctx) }

// WebURL is where a host's pages are.
func WebURL(host string) string {
	web, _, _ := endpoints(host)
	return web
}

// URL is where repo's pages are, and with ".git" its git data.
func (c *Client) URL(repo job.Repo) string { return c.web + "/" + repo.String() }

// Quota is zero until GitHub has reported one.
func (c *Client) Quota() Quota {
	c.transport.mu.Lock()
	defer c.transport.mu.Unlock()
	return c.transport.quota
}

// vars are GraphQL variables. Their Go types name their GraphQL types.
type vars = map[string]any

// query fills q, also with the partial data that can come with an *Error.
func (c *Client) query(ctx context.Context, q any, v vars) error {
	return exchange(ctx, &call{graphQL: true}, func(ctx context.Context) error { return c.graphQL.Query(ctx, q, v) })
}

// mutate sends a write once. After an Unanswered error it may have been applied.
func (c *Client) mutate(ctx context.Context, m any, input githubv4.Input, v vars) error {
	return exchange(ctx, &call{graphQL: true, write: true}, func(ctx context.Context) error { return c.graphQL.Mutate(ctx, m, input, v) })
}

// get reads a path of the REST API.
func (c *Client) get(ctx context.Context, path string) ([]byte, error) {
	return c.restBytes(ctx, &call{}, http.MethodGet, path)
}

// restJSON decodes the reply to a request that has no body.
func (c *Client) restJSON(ctx context.Context, kind *call, method, path string, into any) error {
	body, err := c.restBytes(ctx, kind, method, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		diagnostic.Carry(ctx, err, undecoded)
		return unanswered("its reply was not JSON")
	}
	return nil
}

func (c *Client) restBytes(ctx context.Context, kind *call, method, path string) (body []byte, err error) {
	err = exchange(ctx, kind, func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, method, c.rest+path, bytes.NewReader(kind.sent))
		if err != nil {
			return err
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		body, err = io.ReadAll(resp.Body)
		return err
	})
	return body, err
}

// undecoded is logged for a failure that the request's own line does not show.
const undecoded = "the reply cannot be used"

func exchange(ctx context.Context, c *call, do func(context.Context) error) error {
	err := do(context.WithValue(ctx, callKey{}, c))
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case c.failure != nil:
		return c.failure
	case c.noToken != nil:
		return c.noToken
	case err != nil && slices.Contains(c.tolerated, err.Error()): // the library has decoded the rest
		return nil
	}
	diagnostic.Carry(ctx, err, undecoded)
	return err
}
