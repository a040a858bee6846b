// Package config loads and checks .hb/config.yaml.
package config

import (
	"time"

	"hb/internal/job"
	"hb/internal/notify"
	"hb/internal/price"
)

// Config is config.yaml with its defaults filled in and its names resolved.
type Config struct {
	File string `json:"-"` // as messages name it

	// Repos starts with the repository that `repo` names. Each entry has
	// inherited what it does not set from the top level.
	Repos   []Repo
	Project *Project // nil without one
	Board   []string // logins to mention, without the @
	Queue   Queue
	Status  Status
	Labels  Labels
	Summons Summons
	Triage  Triage
	Apps    []App

	Schedule string
	NotifyTo notify.Target
	Slots    int
	Limits   Limits
	Prices   []price.Price // the user's own
	Quiet    Quiet
	Webhook  Webhook
	Web      Web

	CloseOnDone    bool
	ProtectedPaths []string
	Sandbox        Sandbox
	// RecordRefs is the prefix of the records' refs, with no final slash.
	RecordRefs string
}

// Repo is one repository and how to work in it.
type Repo struct {
	job.Repo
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
	Label    string
	Assignee string
}

// Status maps the board's columns to their meaning. InReview may be empty.
type Status struct {
	Todo       []string
	InProgress string
	InReview   string
	Done       string
}

// Labels are the names of the labels that hb sets and reads.
type Labels struct {
	Working   string
	Blocked   string
	Plan      string
	PlanFirst string
}

// Limits bound time, money and every loop.
type Limits struct {
	Session SessionLimits
	Issue   IssueLimits
	Day     DayLimits
	// Lease is how long an issue stays taken after its runner was last heard from.
	Lease time.Duration
}

// SessionLimits bound one session.
type SessionLimits struct {
	Time    time.Duration
	Silence time.Duration
	USD     float64
	Tokens  int64
}

// IssueLimits bound the work on one issue between two replies of a person.
type IssueLimits struct {
	Sessions  int
	Failures  int
	USD       float64
	Stalls    int // sessions in a row that report progress and commit nothing
	Handovers int
	Rounds    int // sessions woken by reviews, failed checks or conflicts
	Depth     int // levels of sub-issues
}

// DayLimits bound the last 24 hours, over all machines.
type DayLimits struct {
	Sessions int
	USD      float64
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
