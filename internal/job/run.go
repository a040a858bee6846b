package job

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"
)

// Run is a job in progress: all that has happened in it so far.
type Run struct {
	ID      string    `json:"id"`
	Job     Job       `json:"job"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	// Launched is set before the agent starts, and Attempt when it has ended.
	Launched bool     `json:"launched,omitempty"`
	Attempt  *Attempt `json:"attempt,omitempty"`
	Stop     Stop     `json:"stop,omitempty"`
	Verify   *Verify  `json:"verify,omitempty"`
	// VerifyFixed means that hb committed what verify changed in the work's files.
	VerifyFixed bool `json:"verify_fixed,omitempty"`
	Work        Work `json:"work,omitzero"`

	// BaseFails is set if verify fails without the work too.
	BaseFails *BaseFailure `json:"base_fails,omitempty"`
	// Conflicts means that a job without a session could not merge the base.
	Conflicts bool `json:"conflicts,omitempty"`
	// Restacked is set once the branch has been put on the parts below it.
	Restacked *Restacked   `json:"restacked,omitempty"`
	Tried     []Layer      `json:"tried,omitempty"` // the parts that were merged on trial
	Misfit    *Misfit      `json:"misfit,omitempty"`
	Merge     MergeAttempt `json:"merge,omitzero"`
	Files     []string     `json:"files,omitempty"` // that a reviewer was shown as changed
	// Heard is set if the agent has answered posts that were written during the session.
	Heard    *Heard         `json:"heard,omitempty"`
	Expected ExpectedChecks `json:"expected,omitzero"` // found out for a review
	// RefusedHosts are those that the sandbox did not let the session reach.
	RefusedHosts []string `json:"refused_hosts,omitempty"`

	Similar []Similar `json:"similar,omitempty"` // as triage was shown them
}

// Heard is a record's two cursors.
type Heard struct {
	Issue Cursor `json:"issue"`
	Pull  Cursor `json:"pull"`
}

// Stop is what interrupted a session. It is the cause of its context's end.
type Stop string

// The interruptions.
const (
	Signal      Stop = "hb was told to shut down"
	Asked       Stop = "a person stopped it"
	IssueClosed Stop = "the issue was closed"
	CardMoved   Stop = "the card was moved"
	LeaseLost   Stop = "its lease ran out"
	Overtaken   Stop = "others kept changing its branch while `verify` ran"
	Died        Stop = "its runner died"
)

func (s Stop) Error() string { return string(s) }

// Verify is the result of the verify command.
type Verify struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Output  string `json:"output,omitempty"` // its end, redacted
	Tree    string `json:"tree,omitempty"`   // the files that it ran on
}

// Work is what git says that a session did.
type Work struct {
	Start    string    `json:"start,omitempty"`    // the commit that it began on
	Head     string    `json:"head,omitempty"`     // the one to push: what the agent left, with others' new commits
	Left     string    `json:"left,omitempty"`     // the agent's own last commit, if it has unpushed work
	Tree     string    `json:"tree,omitempty"`     // of Head
	Commits  []Commit  `json:"commits,omitempty"`  // the newest of this session's
	Count    int       `json:"count,omitempty"`    // of this session's commits
	Changed  int       `json:"changed,omitempty"`  // files that differ from the base branch
	Findings []Finding `json:"findings,omitempty"` // the points of a review
	// Target is the branch that Head must be pushed to, if any.
	Target string `json:"target,omitempty"`
	// Seen stands for the tips of the branch and its base that all this was worked out from.
	Seen string `json:"seen,omitempty"`
	// Onto is the commit that the issue's branch must still be at, "" if it must not exist.
	Onto string `json:"onto,omitempty"`
	// Clutter is what the agent must tidy away before the work can be pushed.
	Clutter string `json:"clutter,omitempty"`
	// Refused says why the work is not on the issue's branch.
	Refused string `json:"refused,omitempty"`
	// GivenUp means that Refused is about a failure, which assessing the work again would only hide.
	GivenUp bool `json:"given_up,omitempty"`
	// Note names work that no push can carry, and where it is kept.
	Note string `json:"note,omitempty"`
}

// Commit is a commit's id and subject.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
}

// Result is what the agent handed back, or nil.
func (r Run) Result() *Result {
	if r.Attempt == nil {
		return nil
	}
	return r.Attempt.Result
}

// Usage is what the run's sessions consumed.
func (r Run) Usage() Usage {
	if r.Attempt == nil {
		return Usage{}
	}
	return r.Attempt.Usage
}

// Summary is the gist of how the run ended, not yet masked.
func (r Run) Summary() string {
	switch result := r.Result(); {
	case result != nil:
		return cmp.Or(r.Work.Refused, result.Question, result.Summary)
	case r.Job.Chore == Decline:
		return r.Job.Summons.Note
	case r.Attempt != nil:
		return cmp.Or(r.Work.Refused, string(r.Stop), r.Attempt.Detail)
	}
	return cmp.Or(r.Work.Refused, string(r.Stop))
}

// Seconds is how long the run took.
func (r Run) Seconds() int { return int(max(r.Ended.Sub(r.Started), 0).Round(time.Second).Seconds()) }

// Unavailable reports whether the run came to nothing through no fault of its issue.
func (r Run) Unavailable() bool {
	return r.Attempt == nil || r.Attempt.Result == nil && r.Attempt.Ending.Unavailable()
}

// Start is the state of a workspace when its session begins.
type Start struct {
	Commit        string
	Ahead, Behind int      // commits, against the base branch
	Conflicts     []string // files that a merge left for the agent
	Restacked     *Restacked
	Note          string // for the agent, if something unusual happened
}

// NewRunID sorts by time, and is fit for the name of a file or a branch.
func NewRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}
