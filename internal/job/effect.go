package job

// PullLink stands in a comment for the address of the pull request, which may
// not exist yet when the comment is written.
const PullLink = "<!-- pull request -->"

// Delivery is all that one job writes to GitHub's API, in order.
type Delivery struct {
	Run     string   `json:"run"`
	Kind    Kind     `json:"source,omitempty"`
	Outcome Outcome  `json:"outcome"`
	Branch  string   `json:"branch"`
	Effects []Effect `json:"effects"`
	// Notice is what the operator is told once the effects have been made.
	Notice Notice `json:"notice,omitzero"`
	// Refusals counts the beats in which GitHub turned an effect down.
	Refusals int    `json:"refusals,omitempty"`
	Refused  string `json:"refused,omitempty"`
}

// NoticeKind says why the operator is told of a job. The values are those of notifications.
type NoticeKind string

// The kinds of notice.
const (
	NoticeBlocked NoticeKind = "blocked"
	NoticePlan    NoticeKind = "plan"
	NoticePull    NoticeKind = "pull"
	NoticeEpic    NoticeKind = "epic"
	NoticeLanded  NoticeKind = "landed"
	NoticeCard    NoticeKind = "card"
)

// Words finishes a sentence that begins with the issue.
func (k NoticeKind) Words() string {
	return map[NoticeKind]string{
		NoticeEpic: "is ready to land", NoticeLanded: "has landed",
		NoticeBlocked: "is blocked", NoticePlan: "has a plan to approve", NoticePull: "has a pull request to review", NoticeCard: "has a card in the inbox",
	}[k]
}

// Notice is zero if nobody need be told.
type Notice struct {
	Kind    NoticeKind `json:"kind"`
	Message string     `json:"message,omitempty"` // in place of the job's summary
}

// Effect is one write that is safe to repeat: the issue shows whether it has
// been made. Exactly one field is set.
type Effect struct {
	Pull    *PullEffect    `json:"pull,omitempty"`
	Part    *PartEffect    `json:"part,omitempty"`
	Comment *CommentEffect `json:"comment,omitempty"`
	Review  *ReviewEffect  `json:"review,omitempty"`
	Card    *CardEffect    `json:"card,omitempty"`
	React   string         `json:"react,omitempty"` // to this post
	Close   bool           `json:"close,omitempty"` // as not planned
	Block   *BlockEffect   `json:"block,omitempty"`
	// These are about the pull request.
	Dequeue   bool     `json:"dequeue,omitempty"`
	ClosePull bool     `json:"close_pull,omitempty"`
	Undraft   bool     `json:"undraft,omitempty"`
	Resolve   string   `json:"resolve,omitempty"`   // this review thread
	Reviewers []string `json:"reviewers,omitempty"` // whose review is requested again
	Rerun     string   `json:"rerun,omitempty"`     // the failed jobs of this commit
	Draft     *Draft   `json:"draft,omitempty"`     // goes to the inbox, not to GitHub
}

// PartEffect creates a sub-issue and puts it on the board.
type PartEffect struct {
	Key      string   `json:"key"`
	Title    string   `json:"title"`
	Body     string   `json:"body"`
	Labels   []string `json:"labels,omitempty"`
	Assignee string   `json:"assignee,omitempty"`
	After    []string `json:"after,omitempty"` // the keys of the parts that block it
	Status   string   `json:"status"`
	Priority string   `json:"priority,omitempty"`
}

// BlockEffect marks one issue as blocked by others, all by id.
type BlockEffect struct {
	Issue string   `json:"issue"`
	By    []string `json:"by"`
}

// CommentEffect posts a comment, unless one with its key is there.
type CommentEffect struct {
	Key  string `json:"key"`
	Text string `json:"text"`
	// It goes in Thread, or else on Subject, or else on the issue.
	Subject string `json:"subject,omitempty"`
	Thread  string `json:"thread,omitempty"`
	// Renew changes the text of the comment that is there.
	Renew bool `json:"renew,omitempty"`
	// Pull is the number of another pull request of the repository to post on.
	Pull int `json:"pull,omitempty"`
}

// CardEffect sets labels, priority and, last, the column.
type CardEffect struct {
	Add      []string `json:"add,omitempty"`
	Remove   []string `json:"remove,omitempty"`
	Priority string   `json:"priority,omitempty"`
	// The card goes to To, and Close applies, unless a person has taken it out of From.
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
	Close bool   `json:"close,omitempty"`
	// WhenClosed moves the card of a closed issue too.
	WhenClosed bool `json:"when_closed,omitempty"`
	Reopen     bool `json:"reopen,omitempty"`
	Join       bool `json:"join,omitempty"` // put the issue on the board first
}

// Moves reports whether the effect may set the column of the issue as it is now.
func (e CardEffect) Moves(is Issue) bool {
	return e.To != "" && !is.MovedByPerson(e.From) && (is.Open || e.WhenClosed)
}
