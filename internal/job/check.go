package job

import (
	"slices"
	"time"
)

// CheckState sorts what GitHub says of a check.
type CheckState int

// The states of a check.
const (
	CheckPassed CheckState = iota + 1
	CheckFailed
	CheckRunning // or waiting to start
	CheckSkipped
	CheckCancelled
)

// Check is one run of a check on a pull request's head.
type Check struct {
	ID      string // differs for each run
	Name    string // with its workflow's, if it has one
	Job     string // its name alone, as rules have it
	State   CheckState
	URL     string
	Summary string
	// MayRerun means that it is a job of GitHub Actions, or that the token cannot tell.
	MayRerun bool
	JobID    int64  // of the Actions job, if it is one
	Log      string // fetched only for a session
}

// ChecksIn lists the checks that are in a state.
func (p *Pull) ChecksIn(state CheckState) []Check {
	if p == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Checks), func(c Check) bool { return c.State != state })
}

// SeenFailure is a failed check that a session has been shown.
type SeenFailure struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// ExpectedChecks is what a repository's settings say about the checks of its pull requests.
type ExpectedChecks struct {
	Required  []string `json:"required,omitempty"`
	OnBase    bool     `json:"on_base,omitempty"`   // the base's head has checks
	Earlier   int      `json:"earlier,omitempty"`   // how many an earlier head had
	Workflows bool     `json:"workflows,omitempty"` // some run on pushes or pull requests
	Drafts    bool     `json:"drafts,omitempty"`    // some treat drafts differently
}

// Some reports whether any check is to be expected.
func (e ExpectedChecks) Some() bool { return e.Workflows || e.OnBase || e.Earlier > 0 }

// BaseFailure is verify failing on the commit of the base that the work started from.
type BaseFailure struct {
	Commit string `json:"commit"`
	Output string `json:"output"`
	Known  bool   `json:"known,omitempty"` // people have been told of this base before
}

// BaseState is what one machine has found out about verify on a base branch.
type BaseState struct {
	Repo    Repo      `json:"repo"`
	Branch  string    `json:"branch"`
	Commit  string    `json:"commit"`
	Failing bool      `json:"failing"`
	Output  string    `json:"output,omitempty"`
	Tried   time.Time `json:"tried"`
}

// Is reports whether it is about that branch.
func (b BaseState) Is(repo Repo, branch string) bool {
	return b.Repo.Key() == repo.Key() && b.Branch == branch
}
