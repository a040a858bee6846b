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
	URL         string
	Title, Body string
	Base        string
	Committed   time.Time // its head, by the author's clock; only read for a pull request by itself
	Draft       bool
	MergeState  string // GitHub's mergeStateStatus
	Queued      bool   // in the merge queue
	HasQueue    bool   // its base has a merge queue
	Decision    string // GitHub's reviewDecision
	Drafting    bool   // the token's account has a review pending, which would swallow what hb adds
	Comments    []Post
	Reviews     []Review
	Threads     []Thread
	Checks      []Check // the newest run of each
}

// Review is a submitted review.
type Review struct {
	Post
	Commit   string
	Approves bool
	Objects  bool   // it requests changes
	Inline   int    // how many comments it has on the code
	Remarks  []Post // those of them that are in the newest threads
}

// Thread is a discussion of a line, or of those from StartLine to it.
type Thread struct {
	ID              string
	Path            string
	StartLine, Line int
	Resolved        bool
	Hunk            string
	Posts           []Post
	Unread          int // how many posts are older than those
}

// IsHeard reports whether anyone whom hb listens to has written in it.
func (t Thread) IsHeard() bool {
	return slices.ContainsFunc(t.Posts, func(p Post) bool { return p.Trusted || p.TrustedBot })
}

// Unresolved lists the threads that are still open.
func (p *Pull) Unresolved() []Thread {
	if p == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Threads), func(t Thread) bool { return t.Resolved })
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
	// A bot that answers in a thread mostly says thanks, and would otherwise have the last word for ever.
	posts = slices.DeleteFunc(posts, func(post Post) bool { return post.TrustedBot && post.Thread != "" && !p.beginsThread(post) })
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

func (p *Pull) beginsThread(post Post) bool {
	return slices.ContainsFunc(p.Threads, func(t Thread) bool { return t.Posts[0].ID == post.ID })
}
