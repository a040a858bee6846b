// Package journal keeps this machine's account of what it did: one line of the
// log for each job, and a transcript of each session.
package journal

import (
	"iter"
	"time"

	"hb/internal/job"
	"hb/internal/state"
)

// Entry is one line of heartbeat-log.jsonl.
type Entry struct {
	Time    time.Time   `json:"time"` // when the job ended
	Run     string      `json:"run"`
	Source  Source      `json:"source"`
	Repo    string      `json:"repo"`
	Issue   int         `json:"issue"`
	Title   string      `json:"title"`
	Persona string      `json:"persona,omitempty"`
	Harness string      `json:"harness,omitempty"`
	Model   string      `json:"model,omitempty"`
	Outcome job.Outcome `json:"outcome"`
	Summary string      `json:"summary,omitempty"` // the start of the agent's, or why there is none
	Commits int         `json:"commits"`
	Branch  string      `json:"branch,omitempty"` // that they were pushed to
	Pull    string      `json:"pull,omitempty"`
	Seconds int         `json:"seconds"`
	job.Usage
}

// Source is where a job came from: its kind, or Recovery.
type Source string

// Recovery is the source of a job that finishes what an earlier beat began.
const Recovery Source = "recovery"

// SourceOf is the source of a job that its own beat finishes.
func SourceOf(j job.Job) Source {
	if j.Chore == job.Resend || j.Chore == job.TakeOver {
		return Recovery
	}
	return Source(j.Kind)
}

// Log is the path of the log.
type Log string

// recent is how many lines back Append looks for the same run.
const recent = 100

// Append adds e, unless a beat that was killed just afterwards has already done so.
func (l Log) Append(e Entry) error {
	seen := 0
	for old, err := range l.Backward() {
		if err != nil || old.Run == e.Run {
			return err
		}
		seen++
		if seen == recent {
			break
		}
	}
	return state.Lines[Entry](l).Append(e)
}

// Backward yields the entries, newest first, and reads no further than it is asked to.
func (l Log) Backward() iter.Seq2[Entry, error] { return state.Lines[Entry](l).Backward() }
