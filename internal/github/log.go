package github

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
)

// attempt is one sending of a request, as the diagnostic log shows it.
type attempt struct {
	number int // from 1
	began  time.Time
	points int // by how many the quota fell since the reply before; 0 if that is not known
}

// log writes the attempt's line. resp is nil if there was no reply.
func (a attempt) log(req *http.Request, c *call, resp *http.Response) {
	level := zerolog.DebugLevel
	if c.failure != nil && c.failure.Kind != NotFound { // hb often asks for what need not exist
		level = zerolog.WarnLevel
	}
	line := zerolog.Ctx(req.Context()).WithLevel(level)
	if !line.Enabled() {
		return
	}
	line.Int64("ms", time.Since(a.began).Milliseconds()).Str("operation", operation(req, c))
	if a.number > 1 {
		line.Int("attempt", a.number)
	}
	if resp != nil {
		line.Int("status", resp.StatusCode)
		if quota, ok := readQuota(resp.Header); ok && c.graphQL {
			line.Int("points_left", quota.Remaining)
		}
	}
	if a.points > 0 {
		line.Int("points", a.points)
	}
	if failure := c.failure; failure != nil {
		line.Err(failure).Str("kind", kindNames[failure.Kind])
		if len(failure.details) > 0 {
			line.Strs("errors", failure.details)
		}
		if failure.Kind == RateLimited {
			line.Time("retry_at", failure.RetryAt.UTC())
		}
	}
	line.Msg("request")
}

var kindNames = map[Kind]string{
	NotFound: "not-found", Refused: "refused", Unsupported: "unsupported", Unanswered: "unanswered",
	RateLimited: "rate-limited", MissingScope: "missing-scope", BadToken: "bad-token",
}

// operation names a request without its arguments, variables or query string.
func operation(req *http.Request, c *call) string {
	switch {
	case req.Response != nil: // a redirect may lead to a signed URL
		return req.Method + " " + req.URL.Host + " (redirected)"
	case !c.graphQL || req.GetBody == nil:
		return req.Method + " " + cmp.Or(c.shownPath, req.URL.Path)
	}
	var sent struct{ Query string }
	if body, err := req.GetBody(); err == nil {
		_ = json.NewDecoder(body).Decode(&sent) // the library has just encoded it
	}
	_, set := cutSelection(sent.Query)
	if c.write {
		return "mutation " + strings.Join(outline(set, 1), ",")
	}
	return "query " + strings.Join(outline(set, 2), ",")
}

// outline lists the fields of a GraphQL selection set down to a depth, each once,
// as in "repository{issue}". The library's operations have no names to go by.
func outline(set string, depth int) (names []string) {
	for set != "" {
		end := indexOutside(set, ',')
		head, inner := cutSelection(set[:end])
		set = set[min(end+1, len(set)):]

		head, _, _ = strings.Cut(head, "(")
		name := strings.TrimSpace(head[strings.Index(head, ":")+1:]) // without its alias
		found := []string{name}
		if strings.HasPrefix(name, "...") {
			found = outline(inner, depth)
		} else if inner != "" && depth > 1 {
			found[0] += "{" + strings.Join(outline(inner, depth-1), ",") + "}"
		}
		for _, name := range found {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// cutSelection splits "head{inner}".
func cutSelection(text string) (head, inner string) {
	open := indexOutside(text, '{')
	if open == len(text) {
		return text, ""
	}
	return text[:open], strings.TrimSuffix(text[open+1:], "}")
}

// indexOutside finds the first c that is in no brackets and no string, or else the end of text.
func indexOutside(text string, c byte) int {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == '\\':
			i++
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == c && depth == 0:
			return i
		case b == '(' || b == '{':
			depth++
		case b == ')' || b == '}':
			depth--
		}
	}
	return len(text)
}
