package job

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
)

// PullEffect opens the pull request of the delivery's branch, or renews what hb wrote in it.
type PullEffect struct {
	Base  string `json:"base"`
	Draft bool   `json:"draft,omitempty"`
	// In an open pull request, an empty Title or Body keeps what is there.
	Title string `json:"title"`
	Body  string `json:"body"`
	// Status follows the body, and is kept up to date even after a person has edited that.
	Status string `json:"status,omitempty"`
}

// The status lies between these. The first holds digests of the title and body as hb wrote them.
const (
	statusOpen  = "<!-- hb status "
	statusClose = "<!-- /hb status -->"
)

func digest(text string) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(strings.Join(strings.Fields(text), " "))))
}

func (e PullEffect) status(titleDigest, bodyDigest string) string {
	return statusOpen + titleDigest + " " + bodyDigest + " -->\n" + e.Status + "\n" + statusClose
}

// Description is that of a new pull request.
func (e PullEffect) Description() string {
	if e.Status == "" {
		return e.Body
	}
	return e.Body + "\n\n" + e.status(digest(e.Title), digest(e.Body))
}

// Renew returns the title and description of an open pull request. What a person has edited or added stays as it is.
func (e PullEffect) Renew(pull Pull) (title, description string) {
	body, rest, opened := strings.Cut(pull.Body, statusOpen)
	old, after, closed := strings.Cut(rest, statusClose)
	digests := strings.Fields(old)
	if !opened || !closed || len(digests) < 2 || e.Status == "" {
		return pull.Title, pull.Body
	}
	title = pull.Title
	if digest(title) == digests[0] {
		title = cmp.Or(e.Title, title)
		digests[0] = digest(title)
	}
	if digest(body) == digests[1] && e.Body != "" {
		body = e.Body + "\n\n"
		digests[1] = digest(body)
	}
	return title, body + e.status(digests[0], digests[1]) + after
}

// Message is a pull request's description without hb's status, for the commit that merges it.
func (p *Pull) Message() string {
	body, _, _ := strings.Cut(p.Body, statusOpen)
	return strings.TrimSpace(body)
}
