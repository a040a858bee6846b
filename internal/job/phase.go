package job

// Phase is where an issue stands. It is in exactly one, which its record holds.
// The table in package flow says what leads from one to the next.
type Phase string

// The phases.
const (
	PhaseQueued   Phase = "queued"   // it needs a session
	PhaseWorking  Phase = "working"  // a session has begun
	PhaseRetrying Phase = "retrying" // the last session gave no result, and the next waits for a time
	PhaseAsking   Phase = "asking"   // a person must answer
	PhasePlanned  Phase = "planned"  // a person must approve the plan
	PhaseSplit    Phase = "split"    // its sub-issues must be closed
	PhaseChecking Phase = "checking" // its pull request must pass the reviewer persona and its checks
	PhaseWaiting  Phase = "waiting"  // its base branch must pass verify again
	PhaseReady    Phase = "ready"    // a person must review and merge its pull request
	PhaseAnswered Phase = "answered" // hb has had the last word, and there is no pull request
	PhaseLanding  Phase = "landing"  // a person has agreed to the merge, and hb must make it
	PhaseLeft     Phase = "left"     // a person has taken it over
	PhaseDone     Phase = "done"     // its pull request was merged
)
