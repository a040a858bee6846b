package job

import (
	"slices"
	"time"
)

// A Layer is one part's change in a stack: what lies between From and the tip of its branch.
type Layer struct {
	Issue  int    `json:"issue"`
	Branch string `json:"branch"`
	From   string `json:"from,omitempty"`  // its Stack's commit, or "" if it starts from the base
	Under  []int  `json:"under,omitempty"` // the issues of the layers that it is built on
	Head   string `json:"head,omitempty"`  // in a Stack: the commit of it that is contained
}

// Stack is what a part's branch contains of unmerged parts. Its own change runs from Commit to its head.
type Stack struct {
	Commit string  `json:"commit"`
	Layers []Layer `json:"layers"` // lowest first
	// Inherited names the part that changed each file which this one leaves alone.
	Inherited map[string]int `json:"inherited,omitempty"`
}

// Layer finds the one of an issue. The stack may be nil.
func (s *Stack) Layer(issue int) (Layer, bool) {
	if s == nil {
		return Layer{}, false
	}
	i := slices.IndexFunc(s.Layers, func(l Layer) bool { return l.Issue == issue })
	if i < 0 {
		return Layer{}, false
	}
	return s.Layers[i], true
}

// Below is what a job's branch is to be built on.
type Below struct {
	Old    *Stack  `json:"old,omitempty"`    // what it contains so far
	Open   []Layer `json:"open,omitempty"`   // the unmerged parts, lowest first
	Merged []Layer `json:"merged,omitempty"` // those of Old that have been merged since
	Keep   bool    `json:"-"`                // it is on Old already, and stays there
}

// Restacked is how a workspace has put a branch on the parts below it.
type Restacked struct {
	Commit   string `json:"commit"`             // that it is now built on
	Stack    *Stack `json:"stack,omitempty"`    // nil if none of them is open any more
	Reverted int    `json:"reverted,omitempty"` // a merged one whose change is no longer in the base
}

// Misfit is a part that does not go together with those before it.
type Misfit struct {
	Issue int    `json:"issue"`
	Head  string `json:"head"`
	With  []int  `json:"with,omitempty"` // the earlier ones that may be the cause
	Why   string `json:"why"`
}

func (m *Misfit) Error() string { return m.Why }

// Landed is what a record keeps of its last merged pull request.
type Landed struct {
	Pull   int    `json:"pull"`
	Branch string `json:"branch"`
	// Contained are the unmerged parts that it brought with it.
	Contained []Layer `json:"contained,omitempty"`
}

// Consent is a trusted person's permission to merge one commit.
type Consent struct {
	Post   string    `json:"post,omitempty"` // empty for the reviewer persona's verdict
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Commit string    `json:"commit,omitempty"`
	Base   string    `json:"base,omitempty"`
	// Parts has the commit of each sub-issue that consent on a parent covers.
	Parts    map[int]string `json:"parts,omitempty"`
	OnParent bool           `json:"on_parent,omitempty"` // Post is there

	// How the landing stands.
	Tries    int       `json:"tries,omitempty"` // updates, and merges that GitHub refused
	Retry    time.Time `json:"retry,omitzero"`
	Waits    string    `json:"waits,omitempty"` // what people were last told that it waits for
	Enqueued bool      `json:"enqueued,omitempty"`
}

// Sighting is a head of a pull request, and when hb first knew of it.
type Sighting struct {
	Commit string    `json:"commit"`
	Was    string    `json:"was,omitempty"` // the head before hb's own push, which GitHub may show for some seconds more
	At     time.Time `json:"at,omitzero"`   // zero until the job that pushed it has been delivered
}

// CleanUpdate says that the commit To has the same own change as From, since hb made it without a model.
type CleanUpdate struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Own is the commit that reviews and consent refer to, for a head of the pull request.
func (p *Proposal) Own(head string) string {
	if p != nil && p.Update.To == head && head != "" {
		return p.Update.From
	}
	return head
}

// Epic is what a parent's record keeps of its parts.
type Epic struct {
	Listed    string         `json:"listed,omitempty"`    // a digest of the comment that lists them
	Tried     map[int]string `json:"tried,omitempty"`     // the heads that were last verified together
	Announced map[int]string `json:"announced,omitempty"` // the commits that people were told are ready
	Misfits   int            `json:"misfits,omitempty"`   // trials that have failed
	Landed    bool           `json:"landed,omitempty"`    // people have been told
}

// MergeStatus is how an attempt to merge has ended.
type MergeStatus string

// The statuses. The first four are GitHub's.
const (
	MergeMade      MergeStatus = "merged"
	MergeEnqueued  MergeStatus = "enqueued"
	MergePending   MergeStatus = "pending"
	MergeRefused   MergeStatus = "failed"
	MergeConflicts MergeStatus = "conflicts"
	MergeFails     MergeStatus = "fails verify"
	MergeBaseFails MergeStatus = "base fails"
	MergeWithdrawn MergeStatus = "withdrawn" // the consent has ended at the last moment
	MergeUnfounded MergeStatus = "lower part reverted"
)

// MergeAttempt is what a job without a session has done to merge a pull request. It is zero if that was no longer due.
type MergeAttempt struct {
	Status   MergeStatus `json:"status,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	Reverted int         `json:"reverted,omitempty"` // the lower part, with MergeUnfounded
	// VerifiedOn is the commit of the base that the merge was verified with, if the base has moved on since.
	VerifiedOn string `json:"verified_on,omitempty"`
}
