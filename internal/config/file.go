package config

import "time"

// Version is the newest format of config.yaml that this hb reads.
const Version = 1

// DefaultDayUSD is limits.day.usd unless the config sets it.
const DefaultDayUSD = 100

// file is config.yaml as it is written.
type file struct {
	Version int      `yaml:"version" jsonschema:"the format of this file"`
	Repo    string   `yaml:"repo" jsonschema:"OWNER/NAME, HOST/OWNER/NAME or the repository's URL"`
	Project string   `yaml:"project" jsonschema:"OWNER/NUMBER or the Project's URL"`
	Board   []string `yaml:"board" jsonschema:"the people to mention when work is blocked"`
	Queue   struct {
		Label    string `yaml:"label" jsonschema:"take only issues with this label"`
		Assignee string `yaml:"assignee" jsonschema:"take only issues assigned to this login"`
	} `yaml:"queue" jsonschema:"which issues are hb's"`
	Status struct {
		Todo       []string `yaml:"todo" jsonschema:"the columns that hb takes new work from"`
		InProgress string   `yaml:"in_progress" jsonschema:"the column of started work"`
		InReview   string   `yaml:"in_review" jsonschema:"the column of work that waits for review"`
		Done       string   `yaml:"done" jsonschema:"the column of finished work"`
	} `yaml:"status" jsonschema:"what the Project's columns mean"`
	Labels struct {
		Working   string `yaml:"working" jsonschema:"shows that a session is running"`
		Blocked   string `yaml:"blocked" jsonschema:"shows that a question waits for an answer"`
		Plan      string `yaml:"plan" jsonschema:"shows that a plan waits for approval"`
		PlanFirst string `yaml:"plan_first" jsonschema:"asks for a plan before any change"`
	} `yaml:"labels" jsonschema:"the names of hb's own labels"`

	Harness  string   `yaml:"harness" jsonschema:"the coding agent to run"`
	Command  Argv     `yaml:"command" jsonschema:"the program and arguments of the command harness"`
	Setup    string   `yaml:"setup" jsonschema:"a shell command run before each session"`
	Verify   string   `yaml:"verify" jsonschema:"a shell command that must pass before a pull request is ready"`
	Env      []string `yaml:"env" jsonschema:"names of variables passed to the agent, setup and verify"`
	SetupEnv []string `yaml:"setup_env" jsonschema:"names of variables passed to setup alone"`
	Copy     []string `yaml:"copy" jsonschema:"untracked files of the checkout to copy into each workspace"`

	Schedule         string      `yaml:"schedule" jsonschema:"when beats run, as five cron fields"`
	Notify           string      `yaml:"notify" jsonschema:"desktop, off, or a shell command or URL that gets each event as JSON"`
	Slots            int         `yaml:"slots" jsonschema:"beats that may run at once on one machine"`
	Limits           limitsFile  `yaml:"limits" jsonschema:"bounds on time, money and loops"`
	Prices           []priceFile `yaml:"prices" jsonschema:"what models cost, for harnesses that give only tokens"`
	CloseOnDone      bool        `yaml:"close_on_done" jsonschema:"close an issue when hb moves it to the done column"`
	ProtectedPaths   []string    `yaml:"protected_paths" jsonschema:"files and folders whose changes are never pushed, besides .github/workflows and .hb"`
	UnprotectedPaths []string    `yaml:"unprotected_paths" jsonschema:".github/workflows or .hb, to let changes to it be pushed"`
	Sandbox          Sandbox     `yaml:"sandbox" jsonschema:"the doors in the sandbox"`

	Quiet   quietFile `yaml:"quiet" jsonschema:"the hours in which no session starts"`
	Webhook Webhook   `yaml:"webhook" jsonschema:"how GitHub wakes hb serve"`
	Web     Web       `yaml:"web" jsonschema:"the page of hb serve"`

	Summons    Summons    `yaml:"summons" jsonschema:"requests in comments"`
	Triage     Triage     `yaml:"triage" jsonschema:"drafts of answers to outsiders, for the inbox"`
	RecordRefs string     `yaml:"record_refs" jsonschema:"the prefix of the git refs that hold hb's records"`
	Repos      []repoFile `yaml:"repos" jsonschema:"more repositories on the same board"`
	Apps       []App      `yaml:"apps" jsonschema:"the GitHub Apps that hb acts as, one for each owner"`
}

// repoFile is an entry of repos. A nil field inherits; an empty one does not.
type repoFile struct {
	Repo     string    `yaml:"repo" jsonschema:"OWNER/NAME"`
	Harness  *string   `yaml:"harness" jsonschema:"overrides harness"`
	Command  *Argv     `yaml:"command" jsonschema:"overrides command"`
	Setup    *string   `yaml:"setup" jsonschema:"overrides setup"`
	Verify   *string   `yaml:"verify" jsonschema:"overrides verify"`
	Env      *[]string `yaml:"env" jsonschema:"overrides env"`
	SetupEnv *[]string `yaml:"setup_env" jsonschema:"overrides setup_env"`
	Copy     *[]string `yaml:"copy" jsonschema:"as copy, which is not inherited"`
}

type limitsFile struct {
	Session struct {
		Time    time.Duration `yaml:"time" jsonschema:"how long it may run"`
		Silence time.Duration `yaml:"silence" jsonschema:"how long it may print nothing"`
		USD     float64       `yaml:"usd" jsonschema:"dollars"`
		Tokens  int64         `yaml:"tokens" jsonschema:"tokens"`
	} `yaml:"session" jsonschema:"bounds on one session"`
	Issue struct {
		Sessions  int     `yaml:"sessions" jsonschema:"sessions"`
		Failures  int     `yaml:"failures" jsonschema:"sessions that end with no result"`
		USD       float64 `yaml:"usd" jsonschema:"dollars"`
		Stalls    int     `yaml:"stalls" jsonschema:"sessions in a row that report progress and commit nothing"`
		Handovers int     `yaml:"handovers" jsonschema:"hand-overs between personas"`
		Rounds    int     `yaml:"rounds" jsonschema:"sessions woken by reviews, failed checks or conflicts"`
		Depth     int     `yaml:"depth" jsonschema:"levels of sub-issues"`
	} `yaml:"issue" jsonschema:"bounds on one issue, renewed by a person's reply"`
	Day struct {
		Sessions int     `yaml:"sessions" jsonschema:"sessions"`
		USD      float64 `yaml:"usd" jsonschema:"dollars"`
	} `yaml:"day" jsonschema:"bounds on the last 24 hours, over all machines"`
	Lease time.Duration `yaml:"lease" jsonschema:"how long an issue stays taken after its runner was last heard from"`
}

// DefaultLabels are hb's labels unless the config renames them.
func DefaultLabels() Labels {
	return Labels{Working: "agent-working", Blocked: "agent-blocked", Plan: "agent-plan", PlanFirst: "agent-plan-first"}
}

// DefaultStatus names the columns of a Project that hb creates.
func DefaultStatus() Status {
	return Status{Todo: []string{"Todo"}, InProgress: "In Progress", InReview: "In Review", Done: "Done"}
}

// Harnesses lists the values of the harness key.
func Harnesses() []string {
	return []string{"claude", "codex", "opencode", "gemini", "openclaw", "command"}
}

func defaults() file {
	f := file{
		Harness:    "claude",
		Schedule:   "*/15 * * * *",
		Notify:     "desktop",
		Slots:      1,
		RecordRefs: "refs/hb",
	}
	status, labels := DefaultStatus(), DefaultLabels()
	f.Status.Todo, f.Status.InProgress, f.Status.Done = status.Todo, status.InProgress, status.Done
	f.Labels.Working, f.Labels.Blocked, f.Labels.Plan, f.Labels.PlanFirst = labels.Working, labels.Blocked, labels.Plan, labels.PlanFirst
	f.Sandbox.Enabled = true
	f.Triage = defaultTriage()
	f.Summons = Summons{Enabled: true, Trigger: DefaultTrigger, Branches: []string{"hb/*"}}
	f.Quiet.Allow = "none"
	f.Web = Web{Enabled: true, Listen: "8378"}

	session, issue, day := &f.Limits.Session, &f.Limits.Issue, &f.Limits.Day
	session.Time, session.Silence, session.USD, session.Tokens = 45*time.Minute, 15*time.Minute, 10, 20_000_000
	issue.Sessions, issue.Failures, issue.USD = 10, 3, 40
	issue.Stalls, issue.Handovers, issue.Rounds, issue.Depth = 3, 6, 5, 2
	day.Sessions, day.USD = 40, DefaultDayUSD
	f.Limits.Lease = 10 * time.Minute
	return f
}
