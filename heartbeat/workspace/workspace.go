// Package workspace gives each issue a clone to work in, and takes the work out again.
//
// The agent owns the clone, so hb trusts nothing in it: it touches the clone
// only with scripts that run in the sandbox, and judges the commits once they
// are in the mirror.
package workspace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/sandbox"
	"hb/internal/state"
)

// Site is where one repository's workspaces are made.
type Site struct {
	State    state.Dir
	Config   *config.Config
	Repo     config.Repo
	Checkout string // the user's checkout, "" if none; never written to
	Mirror   *git.Mirror
	Secrets  *redact.Redactor

	preview bool // no workspace follows, so nothing is signed
}

// Workspace is one issue's folder. Its caller holds the lock.
type Workspace struct {
	site Site
	dir  string

	// These are worked out when first needed.
	common   *sandbox.Sandbox
	settings *gitSettings

	refused []string // see RefusedHosts
}

// Refs are what the caller fetches into the mirror before Prepare and Assess.
func Refs(j job.Job) []string {
	// As patterns, they fetch nothing instead of failing if a branch has been deleted.
	if j.Pull != 0 {
		return []string{heads + j.Base + "*", head(j) + "*", tags + "*"}
	}
	return []string{heads + j.Base + "*", heads + "hb*", tags + "*"}
}

// head is the ref of the job's commits on GitHub.
func head(j job.Job) string { return cmp.Or(j.Head, heads+j.Branch) }

// SideBranch takes work that cannot go on the branch.
func SideBranch(run job.Run) string {
	return "hb/issue-" + strconv.Itoa(run.Job.Ref.Number) + "-saved-" + run.ID
}

// Open names an issue's workspace. Prepare creates it.
func (s Site) Open(number int) *Workspace { return s.named(strconv.Itoa(number)) }

func (s Site) named(name string) *Workspace {
	return &Workspace{site: s, dir: filepath.Join(s.State.Workspaces(s.Repo.Repo), name)}
}

// For is the job's workspace. A reviewer has one apart, and so has triage, whose own never held the files of `copy`.
func (s Site) For(j job.Job) *Workspace {
	if j.MayRun {
		return s.named(fmt.Sprint(j.Reason, "-", j.Ref.Number))
	}
	if !j.Kind.Private() {
		return s.Open(j.Ref.Number)
	}
	w := s.named(fmt.Sprint(j.Kind, "-", j.Ref.Number))
	// It used to be named by the negative number, and may hold the output of a session that is not yet reported.
	if !s.preview {
		_ = os.Rename(s.Open(-j.Ref.Number).dir, w.dir) // most often there is none
	}
	return w
}

func (w *Workspace) path(name string) string { return filepath.Join(w.dir, name) }

// Spool is a file for the harness's output, out of the agent's reach.
func (w *Workspace) Spool() string { return w.path("spool") }

// Memory is the harness's own session, which a later run may resume.
type Memory struct {
	Persona string     `json:"persona"`
	Harness string     `json:"harness"`
	Branch  string     `json:"branch"`
	Access  job.Access `json:"access"`
	Native  job.Native `json:"native"`
	Resumes int        `json:"resumes"`
	Run     string     `json:"run"`
}

// Recall returns what Remember stored. If that is lost, the next session starts afresh.
func (w *Workspace) Recall() Memory {
	m, err := state.Load[Memory](w.path("session.json"))
	if err != nil {
		return Memory{}
	}
	return m
}

// Remember stores m where the agent cannot change it.
func (w *Workspace) Remember(m Memory) error { return state.Save(w.path("session.json"), m) }

// ledger is what hb knows of the tree.
type ledger struct {
	Run string  `json:"run"`
	Job job.Job `json:"job"`
	// Taken is the tree's last commit that is known to be in the mirror.
	Taken string `json:"taken"`
	// Dirty means that the tree may hold more than that.
	Dirty bool `json:"dirty"`
	// Cells are the temporary folders given to agents. While one exists, its
	// agent may work again, so the tree stays dirty.
	Cells []string `json:"cells,omitempty"`
	// Made lists the untracked files that setup and verify created.
	Made []string `json:"made,omitempty"`
	// Sums tell what the files in Made held after the last command. One that the agent then changes is its work.
	Sums map[string]string `json:"sums,omitempty"`
	// Before lists the untracked files from before a command whose own are not
	// yet in Made. It is nil if there is no such command.
	Before []string `json:"before"`
	// LFS means that the tree keeps files in Git LFS.
	LFS bool `json:"lfs,omitempty"`
	// Modules are the tree's submodules, each before those inside it.
	Modules []module `json:"modules,omitempty"`
	// Kept has a sentence for each piece of this run's work that no push can carry.
	Kept []string `json:"kept,omitempty"`
	// Unreadable says why this run's tree was set aside, and where it is.
	Unreadable string `json:"unreadable,omitempty"`
}

func (w *Workspace) load() (ledger, error) { return state.Load[ledger](w.path("ledger.json")) }
func (w *Workspace) save(l ledger) error   { return state.Save(w.path("ledger.json"), l) }
