package hub

import (
	"slices"
	"strings"
)

// State is what tests and the playground see of a hub. GET /_state serves it.
type State struct {
	Counts
	Issues []IssueState `json:"issues"` // by repository, then number; no drafts
	Pulls  []PullState  `json:"pulls"`
	Runs   []RunState   `json:"runs,omitempty"` // oldest first
}

// Counts leaves out what Act does.
type Counts struct {
	Requests int `json:"requests"` // API requests, failed ones too; no git traffic
	Points   int `json:"points"`   // GraphQL points
	Writes   int `json:"writes"`   // mutations, REST writes and pushes, refused ones too
}

// IssueState is one issue. Other issues are named N, or owner/repo#N if they
// are in another repository.
type IssueState struct {
	Repo      string         `json:"repo"`
	Number    int            `json:"number"`
	Title     string         `json:"title"`
	Body      string         `json:"body"`
	State     string         `json:"state"` // open or closed
	Status    string         `json:"status"`
	Priority  string         `json:"priority"`
	Labels    []string       `json:"labels"`
	Assignees []string       `json:"assignees"`
	Parent    string         `json:"parent"`
	BlockedBy []string       `json:"blocked_by"`
	Comments  []CommentState `json:"comments"`
	Reactions []string       `json:"reactions,omitempty"` // such as EYES
}

// PullState is one pull request.
type PullState struct {
	Repo      string         `json:"repo"`
	Number    int            `json:"number"`
	Title     string         `json:"title"`
	Body      string         `json:"body"`
	State     string         `json:"state"` // open, closed or merged
	Head      string         `json:"head"`
	Base      string         `json:"base"`
	Draft     bool           `json:"draft"`
	Labels    []string       `json:"labels"`
	Comments  []CommentState `json:"comments"`
	Reviews   []ReviewState  `json:"reviews"`
	Reactions []string       `json:"reactions,omitempty"`

	HeadCommit string       `json:"head_commit"`
	Checks     []CheckState `json:"checks,omitempty"` // of the head commit, oldest first

	RequestedReviewers []string `json:"requested_reviewers,omitempty"`

	QueuePosition int    `json:"queue_position,omitempty"` // in the merge queue, from 1
	MergeMethod   string `json:"merge_method,omitempty"`   // merge, squash, rebase or push
	MergeCommit   string `json:"merge_commit,omitempty"`
	MergedBy      string `json:"merged_by,omitempty"`
}

// CommentState is one comment.
type CommentState struct {
	Author    string   `json:"author"`
	Body      string   `json:"body"`
	Reactions []string `json:"reactions,omitempty"`
}

// ReviewState is one review.
type ReviewState struct {
	Author    string        `json:"author"`
	State     string        `json:"state"` // approved, changes_requested, commented, pending or dismissed
	Body      string        `json:"body"`
	Reactions []string      `json:"reactions,omitempty"`
	Inline    []InlineState `json:"inline,omitempty"`
}

// InlineState is a review's comment on a line, or its reply in a thread.
type InlineState struct {
	CommentState
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	Line      int    `json:"line"`
	Resolved  bool   `json:"resolved"` // its thread is
}

// Traffic returns the counts without the cost of a State, and the number of git's HTTP requests.
func (h *Hub) Traffic() (api Counts, git int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.counts, h.gitTrips
}

// State returns a copy of the current state.
func (h *Hub) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := State{Counts: h.counts, Issues: []IssueState{}, Pulls: []PullState{}}
	for _, r := range h.repos {
		s.Runs = append(s.Runs, mapped(r.runs, runState)...)
		for _, i := range slices.SortedFunc(slices.Values(r.issues), func(a, b *issue) int { return a.number - b.number }) {
			if i.pull == nil {
				s.Issues = append(s.Issues, issueState(i))
			} else {
				s.Pulls = append(s.Pulls, pullState(i))
			}
		}
	}
	return s
}

func issueState(i *issue) IssueState {
	name := func(other *issue) string { return strings.TrimPrefix(other.ref(), i.repo.nameWithOwner+"#") }
	s := IssueState{
		Repo: i.repo.nameWithOwner, Number: i.number, Title: i.title, Body: i.body, State: strings.ToLower(i.state),
		Labels:    mapped(i.labels, func(l *label) string { return l.name }),
		Assignees: logins(i.assignees),
		BlockedBy: mapped(i.blockedBy, name),
		Comments:  mapped(i.comments, func(cm *comment) CommentState { return commentState(&cm.post) }),
		Reactions: i.reactionNames(),
	}
	if i.parent != nil {
		s.Parent = name(i.parent)
	}
	if len(i.items) > 0 {
		it := i.items[len(i.items)-1]
		s.Status, s.Priority = it.valueName("Status"), it.valueName("Priority")
	}
	return s
}

func pullState(pr *issue) PullState {
	s := issueState(pr)
	state := PullState{
		Repo: s.Repo, Number: s.Number, Title: s.Title, Body: s.Body, State: s.State, Labels: s.Labels, Comments: s.Comments,
		Head: pr.pull.head, Base: pr.pull.base, Draft: pr.pull.draft,
		Reviews: mapped(pr.pull.reviews, reviewState), Reactions: s.Reactions,
		HeadCommit: pr.pull.headOid, Checks: mapped(pr.headCommit().checks(), checkState),
		RequestedReviewers: logins(pr.pull.requested),
		MergeMethod:        pr.pull.mergeMethod, MergeCommit: pr.pull.mergeOid,
	}
	if e := pr.queueEntry(); e != nil {
		state.QueuePosition = len(e.upToHere())
	}
	if by := pr.pull.mergedBy; by != nil {
		state.MergedBy = by.login
	}
	return state
}

func logins(accounts []*account) []string {
	return mapped(accounts, func(a *account) string { return a.login })
}

func commentState(p *post) CommentState {
	return CommentState{p.author.login, p.body, p.reactionNames()}
}

func reviewState(rv *review) ReviewState {
	inline := mapped(rv.comments, func(rc *reviewComment) InlineState {
		return InlineState{commentState(&rc.post), rc.thread.path, rc.thread.startLine, rc.thread.line, rc.thread.resolvedBy != nil}
	})
	return ReviewState{rv.author.login, strings.ToLower(rv.state), rv.body, rv.reactionNames(), inline}
}
