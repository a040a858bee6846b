package job

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"
)

// Item is what the survey sees of an issue.
type Item struct {
	Ref
	ID       string
	Card     string // the id of its Project item; empty if it is not on the board
	Archived bool
	Title    string
	Open     bool
	Status   string
	Priority string
	Labels   []string

	Blockers     int // open ones
	ParentID     string
	Children     int
	OpenChildren int

	UpdatedAt     time.Time
	CardUpdatedAt time.Time // shows a move to another column and back
	Comments      int
	Pulls         []PullState // those that would close it

	IsPull bool
	// Activity is set if the item comes from a repository's recent changes, and not from the board.
	Activity Activity
}

// PullState is the part of a pull request whose change can wake its issue.
type PullState struct {
	ID           string
	Number       int
	Open, Merged bool
	Head         string
	Conflicts    bool
	Untested     bool   // GitHub has yet to find out whether it conflicts
	CheckCounts  string // changes whenever a check does
	Branch       string
	Fork         bool
	Author       string
	Trusted      bool // its author has write access; set only when the issue is read in full
	UpdatedAt    time.Time
	Posts        int
}

// Links reports whether GitHub lists the pull request among those that would close the issue.
func (it Item) Links(pull PullState) bool {
	return slices.ContainsFunc(it.Pulls, func(p PullState) bool { return p.Number == pull.Number })
}

// Fingerprint changes whenever something happens that could make the item
// ready. UpdatedAt alone would not do: it counts whole seconds, and ignores
// the board, reviews and checks.
func (it Item) Fingerprint() string {
	it.Labels = slices.Sorted(slices.Values(it.Labels))
	h := fnv.New64a()
	fmt.Fprint(h, it.Card, it.Archived, it.Open, it.Status, it.Labels, it.Blockers, it.Children, it.OpenChildren, it.UpdatedAt.Unix(), it.CardUpdatedAt.Unix(), it.Comments)
	for _, p := range it.Pulls {
		fmt.Fprint(h, p.Number, p.Open, p.Merged, p.Head, p.Conflicts, p.CheckCounts, p.UpdatedAt.Unix(), p.Posts)
	}
	return fmt.Sprintf("%x", h.Sum64())
}

// Board is a Project and the ids that writing to it needs.
type Board struct {
	ID       string
	Title    string
	URL      string
	Status   Field
	Priority Field // zero if the Project has none
}

// Field is a single-select field.
type Field struct {
	ID      string
	Name    string `json:",omitempty"` // as the Project spells it
	Options []Option
	OnIssue bool // it is the organisation's issue field, shown as a column
}

// Option is one value of a Field.
type Option struct{ ID, Name string }

// Names lists the options in the board's order.
func (f Field) Names() []string {
	names := make([]string, len(f.Options))
	for i, o := range f.Options {
		names[i] = o.Name
	}
	return names
}

// Find returns the option with that name.
func (f Field) Find(name string) (Option, bool) {
	if i := IndexName(f.Names(), name); i >= 0 {
		return f.Options[i], true
	}
	return Option{}, false
}

// InWrongColumn is the skip for a card that is where hb takes no work from.
func InWrongColumn(it Item) *Skip {
	if it.Status == "" {
		return Skipped.Because("it has no status")
	}
	return Skipped.Because("it is in %s", it.Status)
}
