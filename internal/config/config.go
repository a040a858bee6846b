// Package config loads and checks .hb/config.yaml.
package config

import (
	"time"

	"hb/internal/job"
	"hb/internal/notify"
	"hb/internal/price"
)

// Version is the newest format of config.yaml that this hb reads.
const Version = 1

// Config is config.yaml. A field's tags give its key and its help, from which come
// its variable, the schema and `hb config get`. Load works out those tagged "-".
type Config struct {
	Version     int      `yaml:"version" jsonschema:"the format of this file"`
	RepoName    string   `yaml:"repo" jsonschema:"OWNER/NAME, HOST/OWNER/NAME or the repository's URL"`
	ProjectName string   `yaml:"project" jsonschema:"OWNER/NUMBER or the Project's URL"`
	Board       []string `yaml:"board" jsonschema:"the people to mention when work is blocked"`
	Queue       Queue    `yaml:"queue" jsonschema:"which issues are hb's"`
	Status      Status   `yaml:"status" jsonschema:"what the Project's columns mean"`
	Labels      Labels   `yaml:"labels" jsonschema:"the names of hb's own labels"`

	// Each repository inherits these, so read them from Repos.
	Base     string   `yaml:"base" jsonschema:"the branch that work starts from and is proposed to; by default the repository's default branch"`
	Harness  string   `yaml:"harness" jsonschema:"the coding agent to run"`
	Command  Argv     `yaml:"command" jsonschema:"the program and arguments of the command harness"`
	Setup    string   `yaml:"setup" jsonschema:"a shell command run before each session"`
	Verify   string   `yaml:"verify" jsonschema:"a shell command that must pass before a pull request is ready"`
	Env      []string `yaml:"env" jsonschema:"names of variables passed to the agent, setup and verify"`
	SetupEnv []string `yaml:"setup_env" jsonschema:"names of variables passed to setup alone"`
	Copy     []string `yaml:"copy" jsonschema:"untracked files of the checkout to copy into each workspace"`

	Review      string   `yaml:"review" jsonschema:"the persona that reviews each pull request before people do; empty for none"`
	Merge       Merge    `yaml:"merge" jsonschema:"when and how hb merges pull requests"`
	TrustedBots []string `yaml:"trusted_bots" jsonschema:"the bots whose reviews count as feedback"`

	Schedule         string       `yaml:"schedule" jsonschema:"when beats run, as five cron fields"`
	Notify           string       `yaml:"notify" jsonschema:"desktop, off, or a shell command or URL that gets each event as JSON"`
	Slots            int          `yaml:"slots" jsonschema:"beats that may run at once on one machine"`
	Limits           Limits       `yaml:"limits" jsonschema:"bounds on time, money and loops"`
	PriceEntries     []priceEntry `yaml:"prices" jsonschema:"what models cost, for harnesses that give only tokens"`
	CloseOnDone      bool         `yaml:"close_on_done" jsonschema:"close an issue when hb moves it to the done column"`
	ProtectedPaths   []string     `yaml:"protected_paths" jsonschema:"files and folders whose changes are never pushed, besides .github/workflows and .hb"`
	UnprotectedPaths []string     `yaml:"unprotected_paths" jsonschema:".github/workflows or .hb, to let changes to it be pushed"`
	Sandbox          Sandbox      `yaml:"sandbox" jsonschema:"the doors in the sandbox"`

	Quiet   Quiet   `yaml:"quiet" jsonschema:"the hours in which no session starts"`
	Webhook Webhook `yaml:"webhook" jsonschema:"how GitHub wakes hb serve"`
	Web     Web     `yaml:"web" jsonschema:"the page of hb serve"`

	Summons     Summons     `yaml:"summons" jsonschema:"requests in comments"`
	Triage      Triage      `yaml:"triage" jsonschema:"drafts of answers to outsiders, for the inbox"`
	RecordRefs  string      `yaml:"record_refs" jsonschema:"the prefix of the git refs that hold hb's records"`
	RepoEntries []repoEntry `yaml:"repos" jsonschema:"more repositories on the same board"`
	Apps        []App       `yaml:"apps" jsonschema:"the GitHub Apps that hb acts as, one for each owner"`

	File     string        `yaml:"-" json:"-"` // as messages name it
	Repos    []Repo        `yaml:"-"`          // the one that `repo` names, then the others
	Project  *Project      `yaml:"-"`          // nil without one
	NotifyTo notify.Target `yaml:"-"`
	Prices   []price.Price `yaml:"-"` // the user's own
}

// repoEntry is an entry of repos. A nil field inherits; an empty one does not.
type repoEntry struct {
	Repo     string    `yaml:"repo" jsonschema:"OWNER/NAME"`
	Base     *string   `yaml:"base" jsonschema:"overrides base"`
	Harness  *string   `yaml:"harness" jsonschema:"overrides harness"`
	Command  *Argv     `yaml:"command" jsonschema:"overrides command"`
	Setup    *string   `yaml:"setup" jsonschema:"overrides setup"`
	Verify   *string   `yaml:"verify" jsonschema:"overrides verify"`
	Env      *[]string `yaml:"env" jsonschema:"overrides env"`
	SetupEnv *[]string `yaml:"setup_env" jsonschema:"overrides setup_env"`
	Copy     *[]string `yaml:"copy" jsonschema:"as copy, which is not inherited"`
}

// Repo is one repository and how to work in it.
type Repo struct {
	job.Repo
	Base     string // "" for the default branch
	Harness  string
	Command  []string // for the command harness
	Setup    string
	Verify   string
	Env      []string // names of variables passed to the agent, setup and verify
	SetupEnv []string // names of variables passed to setup alone
	Copy     []string // untracked files of the checkout, copied into each workspace

	Discovered bool // an App's installation names it, and the file does not
}

// Project names a GitHub Project.
type Project struct {
	Owner  string
	Number int
}

// Queue says which issues are hb's. Every part that is set must hold.
type Queue struct {
	Label    string `yaml:"label" jsonschema:"take only issues with this label"`
	Assignee string `yaml:"assignee" jsonschema:"take only issues assigned to this login"`
}

// Status maps the board's columns to their meaning. InReview may be empty.
type Status struct {
	Todo       []string `yaml:"todo" jsonschema:"the columns that hb takes new work from"`
	InProgress string   `yaml:"in_progress" jsonschema:"the column of started work"`
	InReview   string   `yaml:"in_review" jsonschema:"the column of work that waits for review"`
	Done       string   `yaml:"done" jsonschema:"the column of finished work"`
}

// Labels are the names of the labels that hb sets and reads.
type Labels struct {
	Working   string `yaml:"working" jsonschema:"shows that a session is running"`
	Blocked   string `yaml:"blocked" jsonschema:"shows that a question waits for an answer"`
	Plan      string `yaml:"plan" jsonschema:"shows that a plan waits for approval"`
	PlanFirst string `yaml:"plan_first" jsonschema:"asks for a plan before any change"`
}

// Limits bound time, money and every loop.
type Limits struct {
	Session SessionLimits `yaml:"session" jsonschema:"bounds on one session"`
	Issue   IssueLimits   `yaml:"issue" jsonschema:"bounds on one issue, renewed by a person's reply"`
	Day     DayLimits     `yaml:"day" jsonschema:"bounds on the last 24 hours, over all machines"`
	Stack   int           `yaml:"stack" jsonschema:"how many unmerged pull requests may be built on each other; 1 for none"`
	Lease   time.Duration `yaml:"lease" jsonschema:"how long an issue stays taken after its runner was last heard from"`
}

// SessionLimits bound one session.
type SessionLimits struct {
	Time    time.Duration `yaml:"time" jsonschema:"how long it may run"`
	Silence time.Duration `yaml:"silence" jsonschema:"how long it may print nothing"`
	USD     float64       `yaml:"usd" jsonschema:"dollars"`
	Tokens  int64         `yaml:"tokens" jsonschema:"tokens"`
}

// IssueLimits bound the work on one issue between two replies of a person.
type IssueLimits struct {
	Sessions  int     `yaml:"sessions" jsonschema:"sessions"`
	Failures  int     `yaml:"failures" jsonschema:"sessions that end with no result"`
	USD       float64 `yaml:"usd" jsonschema:"dollars"`
	Stalls    int     `yaml:"stalls" jsonschema:"sessions in a row that report progress and commit nothing"`
	Handovers int     `yaml:"handovers" jsonschema:"hand-overs between personas"`
	Rounds    int     `yaml:"rounds" jsonschema:"sessions woken by people's or bots' reviews, failed checks or conflicts"`
	Reviews   int     `yaml:"reviews" jsonschema:"reviews by the reviewer persona before the pull request goes to people anyway"`
	Depth     int     `yaml:"depth" jsonschema:"levels of sub-issues"`
}

// DayLimits bound the last 24 hours, over all machines.
type DayLimits struct {
	Sessions int     `yaml:"sessions" jsonschema:"sessions"`
	USD      float64 `yaml:"usd" jsonschema:"dollars"`
}

// Find returns the configured repository called nameWithOwner.
func (c *Config) Find(nameWithOwner string) (Repo, bool) {
	for _, r := range c.Repos {
		if r.Is(nameWithOwner) {
			return r, true
		}
	}
	return Repo{}, false
}
