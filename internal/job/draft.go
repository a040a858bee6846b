package job

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// DraftVersion is the format of the inbox's cards that this hb writes.
const DraftVersion = 1

// Action is what triage proposes. The draft's reply and labels go with any of them but Nothing.
type Action string

// The actions.
const (
	Nothing        Action = "none"
	Comment        Action = "comment"
	Label          Action = "label"
	Close          Action = "close"
	Approve        Action = "approve"
	RequestChanges Action = "request_changes"
	Queue          Action = "board"
)

// Words says what the action does.
func (a Action) Words() string {
	return map[Action]string{
		Nothing: "no reply needed", Comment: "comment", Label: "add labels", Close: "close",
		Approve: "approve", RequestChanges: "request changes", Queue: "put on the board",
	}[a]
}

// Stage is how far a card has got.
type Stage string

// The stages.
const (
	Undecided Stage = "open"
	Sending   Stage = "sending" // approved; its effects are fixed, and a beat finishes them if need be
	Sent      Stage = "sent"
	Ignored   Stage = "ignored"
)

// Draft is a card in the inbox: what triage would do about one version of an item.
type Draft struct {
	Version int       `json:"version"`
	ID      string    `json:"id"` // the item's number and some letters
	Run     string    `json:"run"`
	Created time.Time `json:"created"`
	Stage   Stage     `json:"state"`
	Stale   string    `json:"stale,omitempty"` // what has changed since

	Ref    Ref      `json:"ref"`
	IsPull bool     `json:"is_pull"`
	Title  string   `json:"title"`
	Author string   `json:"author"`
	URL    string   `json:"url"`
	Latest string   `json:"latest"` // the start of what the outsider last wrote, in Markdown
	Seen   Revision `json:"seen"`

	Action      Action    `json:"action"`
	Actions     []Action  `json:"actions"` // that the maintainer may choose instead
	Reason      string    `json:"reason"`
	Reply       string    `json:"reply"`
	Edited      bool      `json:"edited,omitempty"`
	Translation string    `json:"translation,omitempty"` // of the agent's draft; never posted
	Labels      []string  `json:"labels,omitempty"`
	Points      []Finding `json:"points,omitempty"`
	Similar     []Similar `json:"similar,omitempty"`

	Notified time.Time `json:"notified"`
	Effects  []Effect  `json:"effects,omitempty"` // once approved
}

// Similar is an issue that may be the same as another.
type Similar struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Open   bool   `json:"open"`
}

// Revision is the state of an item that a draft answers.
type Revision struct {
	Text   string `json:"text"`             // a digest of the title, the description and the outsiders' last post
	Head   string `json:"head,omitempty"`   // of a pull request
	Answer string `json:"answer,omitempty"` // the id of the last trusted post
}

// Version names what the outsiders have contributed.
func (s Revision) Version() string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Text+s.Head))) }

// LastWords returns the last post of an outsider and of a trusted author. Either may be zero. Other people's bots are neither.
func (is Issue) LastWords() (outsider, trusted Post) {
	if !is.IsPull {
		is.Pull = nil
	}
	for _, p := range is.AllPosts() {
		if p.Trusted {
			trusted = p
		} else if !IsBot(p.Author) {
			outsider = p
		}
	}
	return outsider, trusted
}

// Revision is the item as it is now.
func (is Issue) Revision() Revision {
	outsider, trusted := is.LastWords()
	s := Revision{Text: fmt.Sprintf("%.8x", sha256.Sum256([]byte(is.Digest()+outsider.ID+outsider.Text))), Answer: trusted.ID}
	if is.IsPull {
		s.Head = is.Pull.Head
	}
	return s
}

// Outdated says what has happened to the item that the draft does not know of, if anything has.
func (d Draft) Outdated(is Issue) string {
	switch now := is.Revision(); {
	case is.ID == "":
		return "it has been deleted"
	case !is.Open:
		return "it has been closed"
	case now.Head != d.Seen.Head:
		return "it has new commits"
	case now.Answer != d.Seen.Answer:
		return "someone has answered it"
	case now.Text != d.Seen.Text:
		return "it has been edited or commented on"
	}
	return ""
}
