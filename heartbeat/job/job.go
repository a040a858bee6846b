package job

import "time"

// Source is where a job came from.
type Source string

// The sources, in the order they are served.
const (
	FromRecovery Source = "recovery"
	FromTriage   Source = "triage"
	FromPerson   Source = "attach" // not served: a person starts it
	FromSummons  Source = "summons"
	FromBoard    Source = "board"
)

// Reason is why a session runs now.
type Reason string

// The reasons.
const (
	New         Reason = "new"
	Continue    Reason = "continue"
	Replied     Reason = "replied"
	Revise      Reason = "revise"   // the plan
	Approved    Reason = "approved" // the plan
	Consulted   Reason = "consulted"
	Answered    Reason = "answered"
	Feedback    Reason = "feedback"
	ChecksFail  Reason = "checks"
	Conflict    Reason = "conflict"
	PartsClosed Reason = "sub-issues"
	Triage      Reason = "triage"
	Summoned    Reason = "summoned"
)

// Chore is a job that needs no agent.
type Chore string

// The chores.
const (
	Enqueue  Chore = "enqueue"  // put a labelled issue on the board
	Resend   Chore = "resend"   // deliver the record's pending effects
	Bury     Chore = "bury"     // account for a runner that died
	Complete Chore = "complete" // the pull request was merged
	Abandon  Chore = "abandon"  // the pull request was closed unmerged
	Repair   Chore = "repair"   // undo a move by the Project's automation
	Decline  Chore = "decline"  // tell a person why their summons gets no session
	Park     Chore = "park"     // a limit is reached
	Attach   Chore = "attach"   // a person has the workspace
)

// Words says what the chore does.
func (c Chore) Words() string {
	return map[Chore]string{
		Enqueue: "put it on the board", Resend: "deliver its report", Bury: "take it over from a runner that died",
		Complete: "its pull request was merged", Abandon: "its pull request was closed", Repair: "put its card back", Park: "park it: a limit is reached",
		Decline: "decline a summons",
	}[c]
}

// Job is one thing to do on one issue, under its lease.
type Job struct {
	Ref    Ref    `json:"ref"`
	Title  string `json:"title"`
	Source Source `json:"source"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
	Column string `json:"column"` // where the card was
	Chore  Chore  `json:"chore,omitempty"`

	IsPull bool `json:"is_pull,omitempty"` // Ref is a pull request
	// Pull is the pull request that the job is about, and Head the ref of its commits if Branch is not on GitHub.
	Pull    int      `json:"pull,omitempty"`
	Head    string   `json:"head,omitempty"`
	Summons *Summons `json:"summons,omitempty"`
	Sight   *Sight   `json:"sight,omitempty"` // of the item that triage judges

	// The rest is set for a session.
	Reason  Reason  `json:"reason,omitempty"`
	Persona string  `json:"persona,omitempty"`
	Harness string  `json:"harness,omitempty"`
	Model   string  `json:"model,omitempty"`
	Access  Access  `json:"access,omitempty"`
	Choices Choices `json:"choices,omitzero"`
}

// Held reports whether the job writes nothing to GitHub: its record stays on this machine, and its effects wait in the inbox.
func (j Job) Held() bool { return j.Sight != nil }

// Standing sorts the reasons for passing an item over.
type Standing string

// The standings.
const (
	Ready   Standing = "queued"  // nothing about the issue itself holds it back
	Running Standing = "running" // a runner has it
	Waiting Standing = "waiting" // for a review, a timer or other issues
	Stuck   Standing = "blocked" // a person must answer
	Foreign Standing = "skipped" // it is not hb's to work on
)

// Skip says why an item is not worked now.
type Skip struct {
	Standing Standing  `json:"standing"`
	Why      string    `json:"why"`
	Until    time.Time `json:"until,omitzero"` // when to look again even if nothing changes
}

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
	Work     Work     `json:"work,omitzero"`

	Similar []Similar `json:"similar,omitempty"` // as triage was shown them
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
	Died        Stop = "its runner died"
)

func (s Stop) Error() string { return string(s) }

// Verify is the result of the verify command.
type Verify struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed"`
	Output  string `json:"output,omitempty"` // its end, redacted
}

// Work is what git says that a session did.
type Work struct {
	Start    string    `json:"start,omitempty"`    // the commit that it began on
	Head     string    `json:"head,omitempty"`     // the one it ended on, once that is in the mirror
	Commits  []Commit  `json:"commits,omitempty"`  // the newest of this session's
	Count    int       `json:"count,omitempty"`    // of this session's commits
	Changed  int       `json:"changed,omitempty"`  // files that differ from the base branch
	Findings []Finding `json:"findings,omitempty"` // the points of a review
	// Target is the branch that Head must be pushed to, if any.
	Target string `json:"target,omitempty"`
	// Refused says why the work is not on the issue's branch.
	Refused string `json:"refused,omitempty"`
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
	Note          string   // for the agent, if something unusual happened
}
