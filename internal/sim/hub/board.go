package hub

import (
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// Board is the state that a Hub starts from. Only Repo is required.
type Board struct {
	Repo          string            `yaml:"repo"`           // owner/name
	Repos         []string          `yaml:"repos"`          // more repositories on the same Project
	OwnerType     string            `yaml:"owner_type"`     // organization (default) or user
	Private       bool              `yaml:"private"`        // if not, everyone can read
	DefaultBranch string            `yaml:"default_branch"` // default main
	Files         map[string]string `yaml:"files"`          // each repository's first commit; default a README
	Labels        []string          `yaml:"labels"`         // besides those that the issues use
	Users         map[string]string `yaml:"users"`          // login to permission; owner is admin unless listed

	MergeMethods        []string               `yaml:"merge_methods"` // of merge, squash and rebase; default all
	DeleteBranchOnMerge bool                   `yaml:"delete_branch_on_merge"`
	Rules               map[string]BranchRules `yaml:"rules"` // by branch, in each repository

	Project     string              `yaml:"project"`      // its title, or none
	Fields      map[string][]string `yaml:"fields"`       // single-select fields; Status always exists
	IssueFields []string            `yaml:"issue_fields"` // those of Fields whose values live on the issues
	Workflows   []string            `yaml:"workflows"`    // keys of builtInWorkflows, or KEY=COLUMN; default all
	QueuedBy    string              `yaml:"queued_by"`    // the default for the issues
	Issues      []BoardIssue        `yaml:"issues"`       // in board order
}

// BranchRules is a ruleset that administrators may bypass.
type BranchRules struct {
	Checks       []string `yaml:"checks"`        // those that must pass
	Approvals    int      `yaml:"approvals"`     // from people who can write
	DismissStale bool     `yaml:"dismiss_stale"` // a push dismisses the approvals
	LastPush     bool     `yaml:"last_push"`     // listed, but not enforced: someone else must approve the last push
	UpToDate     bool     `yaml:"up_to_date"`    // the head must hold the base
	Methods      []string `yaml:"methods"`       // narrows the repository's
	Queue        string   `yaml:"queue"`         // the method of the merge queue, if there is one
}

// BoardIssue is an issue, a draft or a pull request on a Board.
type BoardIssue struct {
	Repo      string         `yaml:"repo"`
	Number    int            `yaml:"number"` // default the next one
	Count     int            `yaml:"count"`  // repeat, with rising numbers
	Kind      string         `yaml:"kind"`   // issue (default), draft, pull or redacted
	Title     string         `yaml:"title"`
	Body      string         `yaml:"body"`
	Author    string         `yaml:"author"` // default owner
	State     string         `yaml:"state"`  // open (default) or closed
	Labels    []string       `yaml:"labels"`
	Assignees []string       `yaml:"assignees"`
	Comments  []BoardComment `yaml:"comments"`
	Parent    string         `yaml:"parent"`     // N in the same repository, or owner/repo#N
	BlockedBy []string       `yaml:"blocked_by"` // likewise
	Status    string         `yaml:"status"`
	Priority  string         `yaml:"priority"`
	Archived  bool           `yaml:"archived"`
	OnBoard   *bool          `yaml:"on_board"`  // default true
	QueuedBy  string         `yaml:"queued_by"` // who set the labels, assignees and status; default owner
}

// BoardComment is a comment on a BoardIssue.
type BoardComment struct {
	Author string `yaml:"author"` // default owner
	Body   string `yaml:"body"`
}

// LoadBoard reads a board from YAML. An unknown key is an error.
func LoadBoard(r io.Reader) (Board, error) {
	var b Board
	dec := yaml.NewDecoder(r)
	dec.KnownFields(true)
	if err := dec.Decode(&b); err != nil {
		return Board{}, fmt.Errorf("read the board: %w", err)
	}
	return b, nil
}
