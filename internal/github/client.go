// Package github is the only code that speaks GitHub's API.
package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/shurcooL/githubv4"

	"hb/heartbeat/job"
)

// Client talks to one GitHub host with one identity.
type Client struct {
	transport *transport
	http      *http.Client
	graphQL   *githubv4.Client
	rest, web string

	mu      sync.Mutex
	writers map[string]bool // by repository and login
}

// Connect finds the token for host as gh does. It makes no request.
func Connect(host string) (*Client, error) {
	token, _ := auth.TokenForHost(host)
	if token == "" {
		variable := "GH_TOKEN"
		if auth.IsEnterprise(host) {
			variable = "GH_ENTERPRISE_TOKEN"
		}
		return nil, &Error{Kind: BadToken, Message: fmt.Sprintf("no token for %s; run `gh auth login -h %[1]s -s project`, or set %s", host, variable)}
	}
	return newClient(host, func(context.Context) (string, error) { return strings.TrimSpace(token), nil }), nil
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

func newClient(host string, token func(context.Context) (string, error)) *Client {
	web, rest, graphQL := endpoints(host)
	t := &transport{host: host, token: token}
	client := &http.Client{Transport: t}
	return &Client{transport: t, http: client, graphQL: githubv4.NewEnterpriseClient(graphQL, client), rest: rest, web: web, writers: map[string]bool{}}
}

// For returns the client whose identity reaches an owner's repositories. Owners that share an identity get the same one.
func (c *Client) For(string) *Client { return c }

// Now is the time by GitHub's clock, which all machines share.
func (c *Client) Now() time.Time { return c.transport.now() }

// Token is the credential in force, for git and for redaction.
func (c *Client) Token(ctx context.Context) (string, error) { return c.transport.token(ctx) }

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
func (c *Client) get(ctx context.Context, path string) (body []byte, err error) {
	err = exchange(ctx, &call{}, func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest+path, nil)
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

func exchange(ctx context.Context, c *call, do func(context.Context) error) error {
	err := do(context.WithValue(ctx, callKey{}, c))
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case c.failure != nil:
		return c.failure
	}
	return err
}
