package hub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a value with a GraphQL object type.
type object interface{ typename() string }

type identity struct {
	id     string
	serial int // the databaseId
}

func (n identity) ident() identity { return n }

// level is a permission. The zero value grants nothing.
type level int

const (
	none level = iota
	read
	triage
	write
	maintain
	admin
)

var levelNames = [...]string{"none", "read", "triage", "write", "maintain", "admin"}

type account struct {
	identity
	login string // a bot's ends in [bot]
	kind  string // User, Bot or Organization
	level level  // in every repository and Project of the board

	within *account // the owner to which an App's installation is confined
}

type repo struct {
	identity
	owner         *account
	name          string
	nameWithOwner string
	formerName    string // which still leads here
	dir           string
	defaultBranch string
	private       bool
	fork          bool
	protected     []string
	labels        []*label
	issues        []*issue // and pull requests
	byNumber      map[int]*issue
	lastNumber    int
	pulls         []*issue
	tips          map[string]string   // branch to commit, as of the last follow
	checks        map[string][]*check // by commit
	runs          []*workflowRun
	merges        map[[2]string]string // base and head to the merged tree; empty for a conflict

	mergeMethods        []string // empty for all
	deleteBranchOnMerge bool
	rules               map[string]BranchRules // by branch
	queued              []*queueEntry          // of every branch's merge queue, oldest first
}

type label struct {
	identity
	name, color, description string
	createdAt                time.Time
}

// post is what issues, comments and reviews have in common.
type post struct {
	identity
	repo                           *repo
	url, body                      string
	author, editor                 *account
	createdAt, updatedAt, editedAt time.Time
	reactions                      []*reaction
}

// issue is also a pull request or a draft, as on GitHub.
type issue struct {
	post
	kind               string // Issue, PullRequest or DraftIssue
	number             int
	title              string
	state, stateReason string
	closedAt           time.Time
	locked             bool
	labels             []*label
	assignees          []*account
	comments           []*comment
	events             []*event
	parent             *issue
	subIssues          []*issue
	blockedBy          []*issue
	blocking           []*issue
	closedBy           []*issue // pull requests that name it after a closing keyword
	items              []*item
	values             map[*field]string // issue fields, to option ids
	pull               *pull
}

type comment struct {
	post
}

type event struct {
	identity
	kind     string // the GraphQL type
	actor    *account
	at       time.Time
	label    *label
	assignee *account
	project  *project
	from, to string // titles or statuses; for ClosedEvent, to is the reason
}

type pull struct {
	headRepo         *repo
	head, base       string
	headOid, baseOid string
	draft            bool
	tested           [2]string // the base and head whose test merge has been started
	mergeOid         string
	mergeMethod      string // merge, squash, rebase or push
	mergedBy         *account
	closes           []*issue
	requested        []*account // the reviewers who have yet to answer
	reviews          []*review
	threads          []*reviewThread
}

type review struct {
	post
	state    string
	commit   commit
	comments []*reviewComment
}

type reviewComment struct {
	post
	review *review
	thread *reviewThread
}

type reviewThread struct {
	identity
	pr         *issue
	path, side string
	startLine  int // 0 unless it is on a range
	line       int
	diffHunk   string
	comments   []*reviewComment
	resolvedBy *account
}

type commit struct {
	repo *repo
	oid  string
}

func (a *account) typename() string     { return a.kind }
func (*repo) typename() string          { return "Repository" }
func (*label) typename() string         { return "Label" }
func (i *issue) typename() string       { return i.kind }
func (*comment) typename() string       { return "IssueComment" }
func (e *event) typename() string       { return e.kind }
func (*review) typename() string        { return "PullRequestReview" }
func (*reviewComment) typename() string { return "PullRequestReviewComment" }
func (*reviewThread) typename() string  { return "PullRequestReviewThread" }
func (commit) typename() string         { return "Commit" }

func (p *post) written() *post { return p }

func (r *repo) levelOf(a *account) level {
	switch {
	case a == r.owner:
		return admin
	case a.within == r.owner:
		return write
	case r.fork:
		return read
	case r.private:
		return a.level
	}
	return max(a.level, read)
}

// hasCollaborator leaves out those who can only read because everyone can.
func (r *repo) hasCollaborator(a *account) bool {
	return a.kind == "User" && (a == r.owner || a.level > read || a.level == read && r.private)
}

func (r *repo) label(name string) *label {
	return find(r.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (i *issue) open() bool { return i.state == "OPEN" }

func (i *issue) hasLabel(name string) bool {
	return slices.ContainsFunc(i.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (i *issue) mentions(a *account) bool {
	mention := regexp.MustCompile(`(?i)\B@` + regexp.QuoteMeta(a.login) + `\b`)
	return mention.MatchString(i.body) || slices.ContainsFunc(i.comments, func(cm *comment) bool { return mention.MatchString(cm.body) })
}

func (i *issue) itemIn(p *project) *item {
	return find(i.items, func(it *item) bool { return it.project == p })
}

func (i *issue) ref() string { return i.repo.nameWithOwner + "#" + strconv.Itoa(i.number) }

func (i *issue) headCommit() commit { return commit{i.repo, i.pull.headOid} }
