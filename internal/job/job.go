package job

import (
	"fmt"
	"time"
)

// Kind says what a job is for. It never changes, whichever beat finishes the job.
type Kind string

// The kinds.
const (
	BoardJob   Kind = "board"   // moves an issue through its phases
	SummonsJob Kind = "summons" // answers a request in a comment
	TriageJob  Kind = "triage"  // drafts an answer to an outsider
	AttachJob  Kind = "attach"  // a person works in the workspace
)

// Private reports whether such a job writes nothing to GitHub: its record stays
// on this machine, and its effects wait in the inbox.
func (k Kind) Private() bool { return k == TriageJob }

// MovesCard reports whether such a job moves its issue's card, and so ends when a person moves it.
func (k Kind) MovesCard() bool { return k == BoardJob }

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
	Reviewing   Reason = "review" // the reviewer persona reads the pull request
	Mend        Reason = "mend"   // what the reviewer found
	ChecksFail  Reason = "checks"
	Clash       Reason = "clash" // verify fails once the base, or the parts below, are merged in
	Conflict    Reason = "conflict"
	PartsClosed Reason = "sub-issues"
	Triage      Reason = "triage"
	Summoned    Reason = "summoned"
)

// Purpose says in a report's heading what a session was for.
func (r Reason) Purpose() string {
	return map[Reason]string{
		New: "new work", Continue: "unfinished work", Replied: "a reply", Revise: "a revised plan", Approved: "the approved plan",
		Consulted: "advice", Answered: "unfinished work", Feedback: "feedback", Reviewing: "review", Mend: "the reviewer's points",
		ChecksFail: "a failed check", Conflict: "a conflict", Clash: "a clash with other work", PartsClosed: "the finished sub-issues", Summoned: "a request",
	}[r]
}

// Chore is a job that needs no agent.
type Chore string

// The chores.
const (
	Enqueue  Chore = "enqueue"  // put a labelled issue on the board
	Resend   Chore = "resend"   // deliver the record's pending effects
	TakeOver Chore = "bury"     // account for a runner that died
	Complete Chore = "complete" // the pull request was merged
	Abandon  Chore = "abandon"  // the pull request was closed unmerged
	Repair   Chore = "repair"   // undo a move by the Project's automation
	Requeue  Chore = "requeue"  // the same for its sub-issues
	Reopen   Chore = "reopen"   // a person has replied on an issue that the automation closed
	Distrust Chore = "distrust" // say that an outsider's edit holds the work up
	Advance  Chore = "advance"  // act on the pull request's checks
	Reverify Chore = "reverify" // merge a mended base, and run verify
	Leave    Chore = "leave"    // a person has said `/hb leave`
	Resume   Chore = "resume"   // carry on from where it stood
	Update   Chore = "update"   // bring an open pull request up to date, and run verify
	Restack  Chore = "restack"  // act on what has happened to the parts below or above it
	Agree    Chore = "agree"    // act on consent to merge, or on its end
	Land     Chore = "land"     // verify the merge, and make it
	Oversee  Chore = "oversee"  // keep an epic's account of its parts
	Trial    Chore = "trial"    // merge an epic's parts on trial, and run verify
	Decline  Chore = "decline"  // tell a person why their summons gets no session
	Park     Chore = "park"     // a limit is reached
	Attach   Chore = "attach"   // a person has the workspace
)

// Words says what the chore does.
func (c Chore) Words() string {
	return map[Chore]string{
		Enqueue: "put it on the board", Resend: "deliver its report", TakeOver: "take it over from a runner that died",
		Complete: "its pull request was merged", Abandon: "its pull request was closed", Repair: "put its card back", Park: "park it: a limit is reached",
		Decline: "decline a summons", Requeue: "put its sub-issues back in the queue", Reopen: "reopen it for a reply",
		Advance: "act on its checks", Reverify: "verify it on the mended base", Leave: "leave it to a person", Resume: "take it up again",
		Update: "bring its branch up to date", Restack: "follow the parts that it is stacked with", Agree: "act on the consent to merge",
		Land: "merge its pull request", Oversee: "list its parts", Trial: "verify its parts together",
		Distrust: "say that an outsider has changed it",
	}[c]
}

// Job is one thing to do on one issue, under its lease.
type Job struct {
	Ref    Ref    `json:"ref"`
	Title  string `json:"title"`
	Kind   Kind   `json:"source"`
	Branch string `json:"branch"`
	Base   string `json:"base"`
	// OnDefault means that Base is the default branch because nothing names another, so the job follows if that is renamed.
	OnDefault bool   `json:"on_default,omitempty"`
	Column    string `json:"column"` // where the card was
	Chore     Chore  `json:"chore,omitempty"`
	// Note is what the report must say of how the job began.
	Note string `json:"note,omitempty"`

	// Below is set if the branch is, or has been, built on those of other parts.
	Below *Below `json:"below,omitempty"`

	IsPull bool `json:"is_pull,omitempty"` // Ref is a pull request
	// Pull is the pull request that the job is about, and Head the ref of its commits if Branch is not on GitHub.
	Pull     int       `json:"pull,omitempty"`
	Head     string    `json:"head,omitempty"`
	Summons  *Summons  `json:"summons,omitempty"`
	Revision *Revision `json:"sight,omitempty"` // of the item that triage judges

	// The rest is set for a session.
	Reason  Reason `json:"reason,omitempty"`
	Persona string `json:"persona,omitempty"`
	Harness string `json:"harness,omitempty"`
	Model   string `json:"model,omitempty"`
	Access  Access `json:"access,omitempty"`
	// MayRun lets a reader build and test the code, in a workspace that is thrown away.
	MayRun  bool    `json:"may_run,omitempty"`
	Choices Choices `json:"choices,omitzero"`
}

// NeedsSession reports whether an agent must run.
func (j Job) NeedsSession() bool { return j.Chore == "" }

// Standing sorts the reasons for passing an item over.
type Standing string

// The standings.
const (
	Runnable    Standing = "queued"  // nothing about the issue itself holds it back
	Running     Standing = "running" // a runner has it
	Waiting     Standing = "waiting" // for a review, a timer or other issues
	NeedsPerson Standing = "blocked" // a person must answer
	Skipped     Standing = "skipped" // it is not hb's to work on
)

// Skip says why an item is not worked now.
type Skip struct {
	Standing Standing  `json:"standing"`
	Why      string    `json:"why"`
	Until    time.Time `json:"until,omitzero"` // when to look again even if nothing changes
	Soon     bool      `json:"soon,omitempty"` // a merge waits for this, so the next beat should not be long
}

// Because returns a skip with this standing.
func (s Standing) Because(format string, args ...any) *Skip {
	return &Skip{Standing: s, Why: fmt.Sprintf(format, args...)}
}

// LookAgainAt returns the skip with an end.
func (s *Skip) LookAgainAt(t time.Time) *Skip {
	return &Skip{Standing: s.Standing, Why: s.Why, Until: t, Soon: s.Soon}
}

// UsesWorkspace reports whether the job needs the code.
func (j Job) UsesWorkspace() bool {
	return j.NeedsSession() || j.Chore == Attach || j.Updates()
}

// Updates reports whether it merges the base into the branch without a session.
func (j Job) Updates() bool { return j.Chore == Reverify || j.Chore == Update }

// Runs reports whether setup runs in its workspace, and programs may write there.
func (j Job) Runs() bool { return j.Access == Write || j.MayRun }

// AgentAccess is what the harness lets the agent do.
func (j Job) AgentAccess() Access {
	if j.MayRun {
		return Write
	}
	return j.Access
}

// IsDisposable reports whether its workspace goes when it ends.
func (j Job) IsDisposable() bool { return j.Kind.Private() || j.MayRun }
