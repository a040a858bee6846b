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
	Unread    int      // how many comments are older than those
	History   []Change // the newest changes, oldest first

	Parent    *Linked
	Depth     int // how many parents are above it
	SubIssues []Linked
	// Siblings are all the parent's sub-issues in this repository, itself included. They are read only if it may be stacked with them.
	Siblings []Linked
	// ParentPosts are read only for a merge that was asked for there.
	ParentPosts []Post
	BlockedBy   []Linked
	Pull        *Pull // the newest from hb's branch, or the item itself if that is one

	Home Home
}

// Home is what hb needs to know of an issue's repository.
type Home struct {
	ID            string
	DefaultBranch string
	Viewer        string   // the login that hb has there
	Labels        []Option // the first hundred
	MergeMethods  []string // that its settings allow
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
	// TrustedBot means that it is part of a review by one of `trusted_bots`. It is feedback, and no more.
	TrustedBot bool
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
	// AutomatedStatus is the column of a sub-issue that one of the Project's workflows was the last to move. It is read only on request.
	AutomatedStatus string
	Status          string // likewise

	// These are set for siblings and sub-issues in the same repository.
	After   []int    // the siblings that block it, open or closed
	Outside int      // its other open blockers
	Merged  []string // the branches of the merged pull requests that GitHub links to it
	Record  Record   // also for the parent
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
	Closed
)

// Change is one event in an issue's history.
type Change struct {
	Kind      ChangeKind
	Name      string // the label or the column
	Actor     string
	At        time.Time
	Trusted   bool
	Automated bool // one of the Project's workflows made it
	Self      bool // the account that hb uses made it, which may be a person's too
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

// HasParentHere reports whether it is a sub-issue of one in the same repository.
func (is Issue) HasParentHere() bool { return is.Parent != nil && is.Repo.Is(is.Parent.Repo.String()) }

// HasRelatives reports whether its work can depend on other issues' records.
func (it Item) HasRelatives() bool { return it.ParentID != "" || it.Children > 0 }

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

// MoveIsUnexplained reports whether the card has only just changed column, and its history does not yet say who moved it.
func (is Issue) MoveIsUnexplained(now time.Time) bool {
	move, _ := is.LastMove()
	return !SameName(move.Name, is.Status) && now.Sub(is.CardUpdatedAt) < Lateness
}

// Lateness is the longest that a Project's workflows, and the events in an issue's history, are taken to trail their cause.
const Lateness = 30 * time.Second

// Digest identifies the wording of the request.
func (is Issue) Digest() string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(is.Title+"\x00"+is.Body.Text)))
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
	marked := func(p Post) bool { return p.Key == key }
	inThread := is.Pull != nil && slices.ContainsFunc(is.Pull.Threads, func(t Thread) bool { return slices.ContainsFunc(t.Posts, marked) })
	return inThread || slices.ContainsFunc(is.AllPosts(), marked)
}

// LastIn returns the newest post in a review thread.
func (is Issue) LastIn(thread string) (Post, bool) {
	for _, p := range slices.Backward(is.AllPosts()) {
		if thread != "" && p.Thread == thread {
			return p, true
		}
	}
	return Post{}, false
}
