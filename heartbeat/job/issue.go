package job

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

// Issue is an issue read in full, by itself, and so more current than the survey's Item.
type Issue struct {
	Item
	URL       string
	Locked    bool
	Assignees []string
	Body      Post
	Posts     []Post   // the newest comments, oldest first
	History   []Change // the newest changes, oldest first

	Parent    *Linked
	Depth     int // how many parents are above it
	SubIssues []Linked
	BlockedBy []Linked
	Pull      *Pull // the newest from hb's branch, or the item itself if that is one

	Home Home
}

// Home is what hb needs to know of an issue's repository.
type Home struct {
	ID            string
	DefaultBranch string
	Labels        []Option // the first hundred
}

// Post is text on GitHub and who stands behind it.
type Post struct {
	ID     string
	URL    string
	Author string // a bot's login ends in [bot]
	Editor string
	At     time.Time
	Edited time.Time
	Text   string // without its marker
	Thread string // the id of its review thread, if it is in one
	// Trusted means that the author and the last editor have write access.
	Trusted bool
	// Key is from the marker that starts a trusted post: hb wrote this one.
	Key string
}

// ByPerson reports whether the post may steer hb.
func (p Post) ByPerson() bool { return p.Trusted && p.Key == "" && !IsBot(p.Author) }

// Compare orders posts by time.
func (p Post) Compare(q Post) int { return p.At.Compare(q.At) }

// Linked is a related issue.
type Linked struct {
	Ref
	ID    string
	Title string
	Open  bool
	Body  Post
}

// ChangeKind sorts an issue's history.
type ChangeKind int

// The changes that matter to hb.
const (
	Labeled ChangeKind = iota + 1
	Unlabeled
	Assigned
	Renamed
	Reopened
	Moved
)

// Change is one event in an issue's history.
type Change struct {
	Kind      ChangeKind
	Name      string // the label or the column
	Actor     string
	At        time.Time
	Trusted   bool
	Automated bool
}

// Pull is a pull request with its discussion.
type Pull struct {
	PullState
	ID           string
	URL          string
	Branch, Base string
	Committed    time.Time // its head, by the author's clock; only read for a pull request by itself
	Fork, Draft  bool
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

// Last returns the newest change for which match holds.
func (is Issue) Last(match func(Change) bool) (Change, bool) {
	for _, c := range slices.Backward(is.History) {
		if match(c) {
			return c, true
		}
	}
	return Change{}, false
}

// LastMove returns the newest change of column.
func (is Issue) LastMove() (Change, bool) {
	return is.Last(func(c Change) bool { return c.Kind == Moved })
}

// MovedByPerson reports whether someone has taken the card out of the column where hb left it.
func (is Issue) MovedByPerson(column string) bool {
	if is.Card == "" || is.Archived {
		return true
	}
	move, _ := is.LastMove()
	return !SameName(is.Status, column) && (!move.Automated || !SameName(move.Name, is.Status))
}

// Digest identifies the wording of the request.
func (is Issue) Digest() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(is.Title+"\x00"+is.Body.Text)))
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

// AllPosts lists all that was written on the issue and its pull request, oldest first.
func (is Issue) AllPosts() []Post {
	posts := append([]Post{is.Body}, is.Posts...)
	if is.Pull != nil {
		posts = append(posts, is.Pull.Comments...)
		for _, r := range is.Pull.Reviews {
			posts = append(append(posts, r.Post), r.Remarks...)
		}
	}
	slices.SortStableFunc(posts, Post.Compare)
	return posts
}

// Has reports whether hb has written the post with that key.
func (is Issue) Has(key string) bool {
	return slices.ContainsFunc(is.AllPosts(), func(p Post) bool { return p.Key == key })
}
