package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind sorts failures by what the caller can do about them.
type Kind int

// The kinds of failure, from the least to the most telling.
const (
	NotFound     Kind = iota + 1
	Refused           // GitHub understood and said no
	Unsupported       // the server is too old
	Unanswered        // no usable reply: a write may or may not have been applied
	RateLimited       // nothing was applied; try again at RetryAt
	MissingScope      // the token cannot reach this
	BadToken
)

// Error is any failure of a request to GitHub.
type Error struct {
	Kind    Kind
	Message string
	RetryAt time.Time

	details []string // the first errors of a GraphQL reply as GitHub put them, for the log
}

func (e *Error) Error() string { return e.Message }

// Is reports whether err is a failure of one of these kinds.
func Is(err error, kinds ...Kind) bool {
	var failure *Error
	return errors.As(err, &failure) && slices.Contains(kinds, failure.Kind)
}

func unanswered(cause string) *Error {
	return &Error{Kind: Unanswered, Message: "GitHub did not answer: " + cause}
}

// envelope is the part of a GraphQL or REST reply that reports trouble.
type envelope struct {
	Message string   `json:"message"`
	Data    *present `json:"data"`
	Errors  []struct {
		Type    string            `json:"type"`
		Message string            `json:"message"`
		Path    []json.RawMessage `json:"path"` // names and indexes
	} `json:"errors"`
}

// details words the first errors with their types and paths. A reply can repeat one for each of a hundred items.
func (reply envelope) details() (details []string) {
	const most = 5
	for _, e := range reply.Errors[:min(len(reply.Errors), most)] {
		where := cmp.Or(e.Type, "untyped")
		if e.Path != nil {
			where += fmt.Sprintf(" at %v", steps(e.Path))
		}
		details = append(details, where+": "+e.Message)
	}
	if more := len(reply.Errors) - most; more > 0 {
		details = append(details, fmt.Sprintf("and %d more", more))
	}
	return details
}

// present notes that a value was there without decoding it.
type present struct{}

func (*present) UnmarshalJSON([]byte) error { return nil }

// classify finds the failure in a reply, if any. GraphQL reports most of them
// inside HTTP 200, some beside partial data.
func (t *transport) classify(resp *http.Response, body []byte, c *call) *Error {
	if !c.graphQL && (resp.StatusCode < http.StatusBadRequest || slices.Contains(c.expects, resp.StatusCode)) {
		return nil
	}
	var reply envelope
	malformed := json.Unmarshal(body, &reply) != nil
	said := cmp.Or(reply.Message, resp.Status)
	switch status := resp.StatusCode; {
	case status >= http.StatusInternalServerError:
		return unanswered(resp.Status)
	case status == http.StatusUnauthorized:
		return &Error{Kind: BadToken, Message: fmt.Sprintf("%s refused the token (%s); run `gh auth login -h %[1]s`, or set GH_TOKEN to a valid one", t.host, said)}
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && mentionsLimit(said):
		return t.rateLimited(resp.Header, said)
	case status == http.StatusNotFound, status == http.StatusGone:
		return &Error{Kind: NotFound, Message: "GitHub: " + said}
	case status != http.StatusOK:
		return &Error{Kind: Refused, Message: "GitHub: " + said}
	case malformed, reply.Data == nil && len(reply.Errors) == 0:
		return unanswered("its reply held no data")
	}

	var worst *Error
	for _, e := range reply.Errors {
		failure := &Error{Kind: Refused, Message: "GitHub: " + e.Message}
		switch {
		case e.Type == "FORBIDDEN" && reply.Data != nil && optionalField(steps(e.Path)) != "":
			t.withhold(optionalField(steps(e.Path)))
			c.tolerated = append(c.tolerated, e.Message)
			continue
		case strings.HasPrefix(e.Type, "RATE_LIMIT"), mentionsLimit(e.Message):
			failure = t.rateLimited(resp.Header, e.Message)
		case e.Type == "NOT_FOUND":
			failure.Kind = NotFound
		case e.Type == "INSUFFICIENT_SCOPES":
			failure = t.missingScope(e.Message)
		case e.Type == "FORBIDDEN" && strings.Contains(e.Message, "not accessible by"):
			failure.Message += "; the token needs write access to contents, issues, pull requests and the Project (the GITHUB_TOKEN of Actions cannot reach Projects)"
		case reply.Data == nil && mentionsUnknown(e.Message):
			failure.Kind = Unsupported
			failure.Message += "; hb needs github.com, or GitHub Enterprise Server " + oldestServer + " or later"
		case e.Type == "" && reply.Data != nil, e.Type == "INTERNAL", e.Type == "SERVICE_UNAVAILABLE",
			e.Type == "RESOURCE_LIMITS_EXCEEDED", strings.HasPrefix(e.Message, "Something went wrong"):
			failure = unanswered(e.Message)
		}
		if worst == nil || failure.Kind > worst.Kind {
			worst = failure
		}
	}
	if worst != nil {
		worst.details = reply.details()
	}
	return worst
}

// oldestServer is the first Enterprise Server that has all that hb asks for. Issue fields came last.
const oldestServer = "3.23"

func mentionsUnknown(message string) bool {
	phrases := []string{"doesn't accept argument", "doesn't exist on type", "No such type", "isn't a defined input type", "has an invalid value"}
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

func steps(path []json.RawMessage) []string {
	return convert(path, func(step json.RawMessage) string { return strings.Trim(string(step), `"`) })
}

func mentionsLimit(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "rate limit") || strings.Contains(message, "submitted too quickly")
}

func (t *transport) rateLimited(header http.Header, message string) *Error {
	retryAt := t.now().Add(time.Minute)
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		retryAt = t.now().Add(time.Duration(seconds) * time.Second)
	} else if quota, ok := readQuota(header); ok && (quota.Remaining == 0 || strings.HasPrefix(message, "API rate limit")) {
		retryAt = quota.Reset
	}
	return &Error{Kind: RateLimited, RetryAt: retryAt, Message: "GitHub: " + message}
}

// missingScope names the scope that hb needs, which for a Project is the one that can write.
func (t *transport) missingScope(message string) *Error {
	_, wanted, _ := strings.Cut(message, "['")
	scope, _, _ := strings.Cut(wanted, "'")
	switch scope {
	case "read:project":
		scope = "project"
	case "", "public_repo":
		scope = "repo"
	}
	return &Error{Kind: MissingScope, Message: fmt.Sprintf(
		"the token lacks the %q scope; run `gh auth refresh -h %s -s %[1]s`, or give that scope to the token in GH_TOKEN", scope, t.host)}
}
