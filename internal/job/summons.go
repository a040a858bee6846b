package job

import (
	"slices"
	"time"
)

// SummonsLife is how long a summons waits for a beat. Records outlive it, so none is answered twice.
const SummonsLife = 14 * 24 * time.Hour

// Summons is a trusted person's request to a persona or a harness.
type Summons struct {
	Post    string    `json:"post"`
	At      time.Time `json:"at"`
	Author  string    `json:"author"`
	Text    string    `json:"text"`
	Subject string    `json:"subject"`          // the id of the issue or pull request to answer on
	Thread  string    `json:"thread,omitempty"` // or of the review thread
	// Note tells the person why the session only reads, or why there is none.
	Note string `json:"note,omitempty"`
}

// Key marks the answer.
func (s Summons) Key() string { return "re/" + s.Post }

// Call is what a record remembers of a summons.
type Call struct {
	Post     string    `json:"post"`
	At       time.Time `json:"at"`
	Tries    int       `json:"tries,omitempty"`
	Answered bool      `json:"answered,omitempty"`
}

// Call finds what the record holds on a post. It is zero if hb has not taken that up as a summons.
func (r Record) Call(post string) Call {
	if i := slices.IndexFunc(r.Calls, func(c Call) bool { return c.Post == post }); i >= 0 {
		return r.Calls[i]
	}
	return Call{}
}

// WithCall returns the record with the summons' call changed, and without those that can no longer be served.
func (r Record) WithCall(s Summons, tries int, answered bool) Record {
	call := Call{Post: s.Post, At: s.At, Tries: r.Call(s.Post).Tries + tries, Answered: answered}
	r.Calls = append(slices.DeleteFunc(slices.Clone(r.Calls), func(c Call) bool {
		return c.Post == s.Post || s.At.Sub(c.At) > 2*SummonsLife
	}), call)
	return r
}

// Activity is an issue or pull request as a repository's list of recent changes shows it.
type Activity struct {
	Number  int       `json:"number"`
	Title   string    `json:"title"`
	IsPull  bool      `json:"pull,omitempty"`
	Branch  string    `json:"branch,omitempty"` // of an open pull request that is not from a fork
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Posts   int       `json:"posts"`
}

// Same reports whether nothing has happened between the two.
func (a Activity) Same(b Activity) bool { return a.Updated.Equal(b.Updated) && a.Posts == b.Posts }

// Issue is the number under which the work is leased: for a pull request that hb opened, its issue's.
func (a Activity) Issue() int {
	if number, ok := IssueOf(a.Branch); ok {
		return number
	}
	return a.Number
}
