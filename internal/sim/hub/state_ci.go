package hub

import "strings"

// CheckState is one check run or commit status.
type CheckState struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	State      string `json:"state"` // as the verb check takes it
	Workflow   string `json:"workflow,omitempty"`
	Run        int    `json:"run,omitempty"` // the ID of a RunState
	Superseded bool   `json:"superseded,omitempty"`
}

// RunState is one run of an Actions workflow.
type RunState struct {
	Repo     string       `json:"repo"`
	ID       int          `json:"id"`
	Workflow string       `json:"workflow"`
	Branch   string       `json:"branch"`
	Commit   string       `json:"commit"`
	Reruns   int          `json:"reruns"`
	Jobs     []CheckState `json:"jobs"`
}

func checkState(k *check) CheckState {
	s := CheckState{ID: k.serial, Name: k.name, State: strings.ToLower(k.state), Workflow: k.workflow(), Superseded: k.superseded()}
	if k.run != nil {
		s.Run = k.run.serial
	}
	return s
}

func runState(run *workflowRun) RunState {
	return RunState{
		Repo: run.on.commit.repo.nameWithOwner, ID: run.serial, Workflow: run.workflow, Branch: run.on.branch, Commit: run.on.commit.oid,
		Reruns: run.attempt - 1, Jobs: mapped(run.jobs(), checkState),
	}
}
