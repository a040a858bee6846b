package job

import (
	"fmt"
	"slices"
	"time"
)

// RecordVersion is the format of the records that this hb writes.
const RecordVersion = 3

// Record is hb's memory of an issue, shared by all machines. With the branch,
// it is all that a runner needs to carry on. Anyone who can read the repository
// can read it.
//
// Only package flow changes a record, but for its lease.
type Record struct {
	Version int `json:"version"`

	Phase  Phase     `json:"phase,omitempty"`  // empty only for an issue that the board has given no job
	Report string    `json:"report,omitempty"` // the key of the comment that began the phase
	Until  time.Time `json:"until,omitzero"`   // when a retry is due

	Lease *Lease `json:"lease,omitempty"`
	// Pending is what a finished job has yet to write to GitHub.
	Pending *Delivery `json:"pending,omitempty"`

	// What the next session is for.
	Reason       Reason        `json:"reason,omitempty"` // it stays until a session gives a result
	Consultation *Consultation `json:"asked,omitempty"`
	// Held is the result of work that waits for its base, masked as for posting.
	Held         *Result `json:"held,omitempty"`
	PlanApproved bool    `json:"approved,omitempty"`

	// Where the work goes.
	Base       string    `json:"base,omitempty"`        // of the work that has been pushed
	ChosenBase string    `json:"chosen_base,omitempty"` // by `/hb base`
	Generation int       `json:"generation,omitempty"`  // branches used up by pull requests that ended
	Stack      *Stack    `json:"stack,omitempty"`       // nil unless the branch contains unmerged parts
	Consent    *Consent  `json:"consent,omitempty"`
	Landed     *Landed   `json:"landed,omitempty"`
	Misfit     *Misfit   `json:"misfit,omitempty"` // that its last job found among its parts, or those below it
	Epic       Epic      `json:"epic,omitzero"`
	Proposal   *Proposal `json:"pull,omitempty"` // nil until the current branch has had a pull request

	// What has been spent.
	Beats    int       `json:"beats"` // sessions ever started
	Sessions []Session `json:"sessions,omitempty"`
	Earlier  Usage     `json:"earlier,omitzero"` // of the sessions that are no longer listed
	Tally    Tally     `json:"tally,omitzero"`

	// What has been dealt with, so that nothing wakes the issue twice.
	Heard      Cursor        `json:"heard,omitzero"`       // on the issue
	Reviewed   Cursor        `json:"reviewed,omitzero"`    // on the pull request
	Checked    string        `json:"checked,omitempty"`    // the head whose failed checks a session has seen
	Failed     []SeenFailure `json:"failed,omitempty"`     // on that head; empty for all of them
	Conflicted string        `json:"conflicted,omitempty"` // the head whose conflict a session has seen
	// Consents lists the last posts that gave consent to merge, or were turned down, so that none counts twice.
	Consents   []string  `json:"consents,omitempty"`
	Faulted    time.Time `json:"faulted,omitzero"` // when a person last found fault with the work
	Calls      []Call    `json:"calls,omitempty"`  // the summons that hb has taken up
	DraftedFor string    `json:"judged,omitempty"` // the Revision that triage last drafted for

	// What tells a person's changes from hb's own.
	Accepted string    `json:"vouched,omitempty"` // the Digest of the request that hb last accepted
	Column   string    `json:"column,omitempty"`  // where hb left the card
	Touched  time.Time `json:"touched,omitzero"`  // when hb last wrote to the issue
}

// Proposal is the pull request of an issue's current branch.
type Proposal struct {
	ID     string `json:"id,omitempty"` // empty until hb has seen it on GitHub
	Author string `json:"author"`       // the persona that proposed it

	Number   int         `json:"number,omitempty"`
	Seen     Sighting    `json:"seen,omitzero"`
	Stacked  bool        `json:"stacked,omitempty"`  // its branch has contained other parts
	Beneath  []Layer     `json:"beneath,omitempty"`  // those of them that were merged before an update
	Refitted string      `json:"refitted,omitempty"` // the last head that hb put on the latest commits below it
	Update   CleanUpdate `json:"update,omitzero"`
	Verified string      `json:"verified,omitempty"` // what its description says of verify
	// Verdict is the reviewer persona's latest, unless the author has yet to answer it.
	Verdict *Verdict `json:"verdict,omitempty"`

	Draft     bool           `json:"draft,omitempty"` // hb has opened it as one, and has yet to mark it ready
	Undrafted time.Time      `json:"undrafted,omitzero"`
	Skipped   []string       `json:"skipped,omitempty"` // the ids of the checks that were skipped until then
	Expected  ExpectedChecks `json:"expected,omitzero"`
	Since     time.Time      `json:"since,omitzero"`  // when hb began to wait for its checks
	Rerun     string         `json:"rerun,omitempty"` // the head whose failed jobs hb has run again
}

// Verdict is a review of one commit by the reviewer persona.
type Verdict struct {
	Commit   string   `json:"commit"`
	Files    []string `json:"files,omitempty"`    // that its own change touches, if they are few enough for `merge.paths`
	Disputed []string `json:"disputed,omitempty"` // the grave points that were left at the limit
}

// Lease gives one run the sole right to work on an issue and write to it.
type Lease struct {
	Run     string    `json:"run"`
	Expires time.Time `json:"expires"`
}

// Session is one run of an agent, counted from the moment its lease was taken.
type Session struct {
	Run     string    `json:"run"`
	Kind    Kind      `json:"source,omitempty"`
	Reason  Reason    `json:"reason,omitempty"`
	Persona string    `json:"persona"`
	Harness string    `json:"harness"`
	Started time.Time `json:"started"`
	Budget  float64   `json:"budget,omitempty"`  // the dollars it may spend
	Outcome Outcome   `json:"outcome,omitempty"` // empty while it runs
	Seconds int       `json:"seconds,omitempty"`
	Usage
}

// Tally is what the limits on an issue count. A person's reply clears it.
type Tally struct {
	Sessions  int     `json:"sessions,omitempty"`
	Failures  int     `json:"failures,omitempty"`
	USD       float64 `json:"usd,omitempty"`
	Estimated float64 `json:"estimated_usd,omitempty"` // the part of USD that is an estimate
	Stalls    int     `json:"stalls,omitempty"`
	Handovers int     `json:"handovers,omitempty"`
	Rounds    int     `json:"rounds,omitempty"`
	Reviews   int     `json:"reviews,omitempty"` // since the pull request last went to people
}

// Charge adds a session's cost.
func (t *Tally) Charge(u Usage) {
	t.USD += u.Dollars()
	t.Estimated += u.Estimated
}

// Cost is the cost in words.
func (t Tally) Cost() string { return Cost(t.USD, t.Estimated) }

// Consultation is a question that one persona has escalated to another.
type Consultation struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Cursor marks the posts that a session has been shown. GitHub's times count
// whole seconds, so the posts of the last second are listed.
type Cursor struct {
	At  time.Time `json:"at"`
	IDs []string  `json:"ids,omitempty"`
}

// Unheard returns the feedback that lies past the cursor.
func (c Cursor) Unheard(posts []Post) []Post {
	return slices.DeleteFunc(slices.Clone(posts), func(p Post) bool {
		return !p.IsFeedback() || p.At.Before(c.At) || slices.Contains(c.IDs, p.ID)
	})
}

// Past returns the cursor moved over posts.
func (c Cursor) Past(posts []Post) Cursor {
	for _, p := range posts {
		if p.At.After(c.At) {
			c = Cursor{At: p.At}
		}
		if p.At.Equal(c.At) && !slices.Contains(c.IDs, p.ID) {
			c.IDs = append(slices.Clip(c.IDs), p.ID)
		}
	}
	return c
}

// BranchPrefix starts the name of every branch that hb makes.
const BranchPrefix = "hb/"

// Branch is where the issue's work goes.
func (r Record) Branch(number int) string {
	if r.Generation == 0 {
		return fmt.Sprintf("%sissue-%d", BranchPrefix, number)
	}
	return fmt.Sprintf("%sissue-%d-%d", BranchPrefix, number, r.Generation+1)
}

// IssueOf returns the issue whose Branch this is.
func IssueOf(branch string) (number int, ok bool) {
	var generation int
	_, _ = fmt.Sscanf(branch, BranchPrefix+"issue-%d-%d", &number, &generation) // the first has no second number
	return number, number > 0 && Record{Generation: max(generation-1, 0)}.Branch(number) == branch
}

// Unfinished returns a session that has begun and has no outcome.
func (r Record) Unfinished() (Session, bool) {
	i := slices.IndexFunc(r.Sessions, func(s Session) bool { return s.Outcome == "" })
	if i < 0 {
		return Session{}, false
	}
	return r.Sessions[i], true
}

// LastSession is zero if there has been none.
func (r Record) LastSession() Session {
	if len(r.Sessions) == 0 {
		return Session{}
	}
	return r.Sessions[len(r.Sessions)-1]
}

// Leased reports whether a runner has the issue now.
func (r Record) Leased(now time.Time) bool { return r.Lease != nil && now.Before(r.Lease.Expires) }

// Since is when the last session began. What hb has to find among the comments is newer.
func (r Record) Since() time.Time {
	if len(r.Sessions) == 0 {
		return time.Time{}
	}
	return r.LastSession().Started.Add(-time.Minute)
}

// Session finds the session of a run.
func (r Record) Session(run string) (Session, bool) {
	i := slices.IndexFunc(r.Sessions, func(s Session) bool { return s.Run == run })
	if i < 0 {
		return Session{}, false
	}
	return r.Sessions[i], true
}

// With returns the record with s added, or in place of its run's earlier
// state. Sessions too old to count against the day are dropped past the last 20.
func (r Record) With(s Session) Record {
	kept := slices.DeleteFunc(slices.Clone(r.Sessions), func(old Session) bool { return old.Run == s.Run })
	for len(kept) >= 20 && s.Started.Sub(kept[0].Started) > 24*time.Hour {
		r.Earlier = r.Earlier.Plus(kept[0].Usage)
		kept = kept[1:]
	}
	r.Sessions = slices.Concat(kept, []Session{s})
	return r
}

// Spent is what all the issue's sessions have used.
func (r Record) Spent() Usage {
	total := r.Earlier
	for _, s := range r.Sessions {
		total = total.Plus(s.Usage)
	}
	return total
}
