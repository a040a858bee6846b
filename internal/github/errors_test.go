package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// failureOf sends one request, as a write so that it is not repeated.
func failureOf(t *testing.T, graphQL bool, a answer) *Error {
	t.Helper()
	c := serve(t, a).client()
	kind := &call{graphQL: graphQL, write: true}
	_, err := c.restBytes(t.Context(), kind, http.MethodPost, "/")
	var failure *Error
	if err != nil && !errors.As(err, &failure) {
		t.Fatalf("an untyped error: %v", err)
	}
	return failure
}

func TestFailuresAreSorted(t *testing.T) {
	const graphQL, rest = true, false
	later := map[string]string{"Retry-After": "600"}
	inside := func(kind, message string) answer {
		return answer{200, fmt.Sprintf(`{"errors": [{"type": %q, "message": %q}]}`, kind, message), later}
	}
	for _, c := range []struct {
		name    string
		graphQL bool
		answer  answer
		want    Kind
		says    string
	}{
		{"data", graphQL, fine, 0, ""},
		{"no content", rest, answer{status: 204}, 0, ""},
		{"a dropped connection", graphQL, answer{}, Unanswered, "did not answer"},
		{"a bad gateway", graphQL, answer{status: 502, body: "<html>"}, Unanswered, "502"},
		{"a portal's page", graphQL, answer{status: 200, body: "<html>"}, Unanswered, "no data"},
		{"null data", graphQL, answer{status: 200, body: `{"data": null}`}, Unanswered, "no data"},
		{"bad credentials", graphQL, answer{status: 401, body: `{"message": "Bad credentials"}`}, BadToken, "gh auth login -h github.localhost"},
		{"forbidden", rest, answer{status: 403, body: `{"message": "SAML enforcement"}`}, Refused, "SAML"},
		{"missing", rest, answer{status: 404}, NotFound, "404"},
		{"expired", rest, answer{status: 410}, NotFound, "410"},
		{"invalid", rest, answer{status: 422, body: `{"message": "Validation Failed", "errors": ["no"]}`}, Refused, "Validation Failed"},
		{"too many requests", rest, answer{429, "", later}, RateLimited, "429"},
		{"a secondary limit", graphQL, answer{403, `{"message": "You have exceeded a secondary rate limit"}`, later}, RateLimited, "secondary"},
		{"the primary limit", graphQL, inside("RATE_LIMITED", "Spent"), RateLimited, "Spent"},
		{"writing too fast", graphQL, inside("UNPROCESSABLE", "was submitted too quickly"), RateLimited, "too quickly"},
		{"no such node", graphQL, inside("NOT_FOUND", "Could not resolve"), NotFound, "Could not resolve"},
		{"no scope for Projects", graphQL, inside("INSUFFICIENT_SCOPES", "requires one of: ['read:project']"), MissingScope, "-s project"},
		{"no scope named", graphQL, inside("INSUFFICIENT_SCOPES", "No"), MissingScope, "-s repo"},
		{"an App's permissions", graphQL, inside("FORBIDDEN", "Resource not accessible by integration"), Refused, "needs write access"},
		{"an older server", graphQL, inside("", "Field 'parent' doesn't exist on type 'Issue'"), Unsupported, "parent"},
		{"a server's fault", graphQL, inside("", "Something went wrong while executing your query"), Unanswered, "went wrong"},
		{"an untyped error beside data", graphQL, answer{status: 200, body: `{"data": {}, "errors": [{"message": "Timeout"}]}`}, Unanswered, "Timeout"},
		{"the most telling of several", graphQL, answer{status: 200, body: `{"errors": [{"type": "NOT_FOUND"}, {"type": "INSUFFICIENT_SCOPES"}, {"type": "FORBIDDEN"}]}`}, MissingScope, "scope"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := failureOf(t, c.graphQL, c.answer)
			if got == nil {
				got = &Error{}
			}
			if got.Kind != c.want || !strings.Contains(got.Message, c.says) {
				t.Errorf("got %s %q, want %s and %q", kindNames[got.Kind], got.Message, kindNames[c.want], c.says)
			}
		})
	}
}

func TestARateLimitSaysWhenItEnds(t *testing.T) {
	reset := strconv.FormatInt(time.Now().Add(30*time.Minute).Unix(), 10)
	both := quotaHeader("0", reset)
	both["Retry-After"] = "120"
	for _, c := range []struct {
		name, message string
		header        map[string]string
		want          time.Duration
	}{
		{"Retry-After wins", "secondary rate limit", both, 2 * time.Minute},
		{"the quota is spent", "rate limit", quotaHeader("0", reset), 30 * time.Minute},
		{"too little is left for the query", "API rate limit exceeded", quotaHeader("3", reset), 30 * time.Minute},
		{"a secondary limit ignores the quota", "secondary rate limit", quotaHeader("4000", reset), time.Minute},
		{"no hint", "rate limit", nil, time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := serve(t, answer{403, fmt.Sprintf(`{"message": %q}`, c.message), c.header}).client()
			req, err := http.NewRequestWithContext(context.Background(), http.MethodGet, client.rest, nil)
			if err != nil {
				t.Fatal(err)
			}
			_, _, got := client.transport.send(req, "", &call{}) //nolint:bodyclose // it has been read into memory
			if got == nil || got.Kind != RateLimited || (time.Until(got.RetryAt)-c.want).Abs() > 15*time.Second {
				t.Errorf("got %#v, want a rate limit for %v", got, c.want)
			}
		})
	}
}
