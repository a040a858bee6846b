package job

// Outcome says how a job ended.
type Outcome string

// The outcomes that an agent may report.
const (
	Done     Outcome = "done"
	Progress Outcome = "progress"
	Blocked  Outcome = "blocked"
	Plan     Outcome = "plan"
	Route    Outcome = "route"
	Escalate Outcome = "escalate"
	Split    Outcome = "split"
)

// The outcomes that hb itself assigns.
const (
	Failed      Outcome = "failed"      // the session gave no result
	Unavailable Outcome = "unavailable" // the model was out of reach, or setup failed
	Stopped     Outcome = "stopped"     // a person or a signal ended the session
	Merged      Outcome = "merged"      // the pull request was merged
	Queued      Outcome = "queued"      // the issue was put on the board
	Repaired    Outcome = "repaired"    // a move by the Project's automation was undone
	Attached    Outcome = "attached"    // a person worked in the session's workspace
	Drafted     Outcome = "drafted"     // triage put a card in the inbox
	Declined    Outcome = "declined"    // a summons was answered without a session
	Reviewed    Outcome = "reviewed"    // the reviewer persona gave its verdict
	Checking    Outcome = "checking"    // the pull request waits for its checks
	Ready       Outcome = "ready"       // the pull request went to people
	Held        Outcome = "waiting"     // the work waits for its base to be mended
	Left        Outcome = "left"        // a person took the issue over
	Updated     Outcome = "updated"     // the branch was brought up to date without a session
	Landing     Outcome = "landing"     // consent to merge was taken, or the merge is under way
	Withdrawn   Outcome = "withdrawn"   // the consent to merge ended
	Noted       Outcome = "noted"       // only hb's own account changed
	Superseded  Outcome = "superseded"  // another runner took the issue over; only commits were saved
)

// MaxSubtasks caps one split.
const MaxSubtasks = 10

// Result is what an agent hands back. The schema that harnesses get is made
// from this type, so the jsonschema tags are read by the model.
type Result struct {
	Outcome     Outcome   `json:"outcome" jsonschema:"how the session ended"`
	Summary     string    `json:"summary" jsonschema:"what you did or found, in Markdown, for the people on the issue"`
	NextSteps   []string  `json:"next_steps,omitempty" jsonschema:"what remains to do"`
	Title       string    `json:"title,omitempty" jsonschema:"done: a title for the pull request; if that is open, only to change its title"`
	Description string    `json:"description,omitempty" jsonschema:"done: the pull request's description, in Markdown, covering the whole change; if that is open, only to replace its description"`
	Replies     []Reply   `json:"replies,omitempty" jsonschema:"your answer in each review thread that awaits one"`
	Question    string    `json:"question,omitempty" jsonschema:"blocked, escalate: the one thing you need answered"`
	Plan        string    `json:"plan,omitempty" jsonschema:"plan: the plan, in Markdown"`
	Persona     string    `json:"persona,omitempty" jsonschema:"route: the persona that takes the issue"`
	Priority    string    `json:"priority,omitempty" jsonschema:"route: a new priority for the issue"`
	Subtasks    []Subtask `json:"subtasks,omitempty" jsonschema:"split: the sub-issues to create, in order"`
	Points      []Point   `json:"points,omitempty" jsonschema:"the points of your review, the gravest first"`

	Action      Action   `json:"action,omitempty" jsonschema:"what should come next; required"`
	Reply       string   `json:"reply,omitempty" jsonschema:"the text to post, in Markdown"`
	Translation string   `json:"translation,omitempty" jsonschema:"only if you were asked for one"`
	Labels      []string `json:"labels,omitempty" jsonschema:"labels to add"`
}

// Subtask is one part of a split.
type Subtask struct {
	Title    string `json:"title"`
	Body     string `json:"body" jsonschema:"all that its persona needs to know, with acceptance criteria"`
	Persona  string `json:"persona,omitempty"`
	Priority string `json:"priority,omitempty"`
	After    []int  `json:"after,omitempty" jsonschema:"positions in this list, counted from 1, of the earlier parts that it builds on"`
}

// Reply is an answer in a review thread.
type Reply struct {
	Thread string `json:"thread" jsonschema:"the thread's id, from its heading"`
	Text   string `json:"text" jsonschema:"what you changed, or your answer or reason, in Markdown"`
	Fixed  bool   `json:"fixed,omitempty" jsonschema:"true if you made the change that the thread asks for"`
}
