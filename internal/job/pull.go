package job

import (
	"fmt"
	"regexp"
	"slices"
	"time"
)

// Pull is a pull request with its discussion.
type Pull struct {
	PullState
	URL          string
	Title, Body  string
	Branch, Base string
	Committed    time.Time // its head, by the author's clock; only read for a pull request by itself
	Fork, Draft  bool
	Drafting     bool // the token's account has a review pending, which would swallow what hb adds
	Comments     []Post
	Reviews      []Review
	Threads      []Thread // the unresolved ones
	Failures     []Check
}

// Review is a submitted review.
type Review struct {
	Post
	Approves bool
	Inline   int    // how many comments it has on the code
	Remarks  []Post // those of them that are in the newest threads
}

// Thread is a discussion of a line.
type Thread struct {
	Path  string
	Line  int
	Hunk  string
	Posts []Post
}

// Check is a failed check.
type Check struct {
	Name    string
	URL     string
	Summary string
	JobID   int64  // of the Actions job, if it is one
	Log     string // its end, fetched only for a session
}

// Feedback lists the posts on the pull request that ask for something: an
// approval alone does not. It leaves out those that aside, which may be nil, names.
func (p *Pull) Feedback(aside func(Post) bool) []Post {
	if p == nil {
		return nil
	}
	posts := slices.Clone(p.Comments)
	for _, r := range p.Reviews {
		if aside != nil && aside(r.Post) {
			continue
		}
		// A reply in a thread comes wrapped in a review that says nothing itself.
		if r.Inline > len(r.Remarks) || !r.Approves && (r.Text != "" || r.Inline == 0) {
			posts = append(posts, r.Post)
		}
		posts = append(posts, r.Remarks...)
	}
	if aside != nil {
		posts = slices.DeleteFunc(posts, aside)
	}
	slices.SortStableFunc(posts, Post.Compare)
	return posts
}

// Closes reports whether the pull request is meant to close the issue.
func (p *Pull) Closes(is Issue) bool {
	keyword := regexp.MustCompile(fmt.Sprintf(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?\s+#%d\b`, is.Number))
	return is.Links(p.PullState) || keyword.MatchString(p.Body)
}
