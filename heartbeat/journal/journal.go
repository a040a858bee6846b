// Package journal keeps this machine's account of what it did: one line of the
// log for each job, and a transcript of each session.
package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hb/heartbeat/job"
)

// Entry is one line of heartbeat-log.jsonl.
type Entry struct {
	Time    time.Time   `json:"time"` // when the job ended
	Run     string      `json:"run"`
	Source  job.Source  `json:"source"`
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

// Log is the path of the log.
type Log string

// recent is how many lines back Append looks for the same run.
const recent = 100

// Append adds e, unless a beat that was killed just afterwards has already done so.
func (l Log) Append(e Entry) (err error) {
	seen := 0
	for old, err := range l.Backward() {
		if err != nil || old.Run == e.Run {
			return err
		}
		if seen++; seen == recent {
			break
		}
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(string(l), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	// A full disk may have cut the last line short.
	last := []byte{'\n'}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		_, _ = f.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	_, err = f.Write(append(line, '\n'))
	return err
}

// Backward yields the entries, newest first, and reads no further than it is
// asked to. It passes over damaged lines.
func (l Log) Backward() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := l.backward(yield); err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(Entry{}, err)
		}
	}
}

func (l Log) backward(yield func(Entry, error) bool) error {
	const block = 32 << 10
	f, err := os.Open(string(l))
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var rest []byte // the end of a line that begins in an earlier block
	for end := info.Size(); end > 0; end -= block {
		start := max(0, end-block)
		data := make([]byte, end-start)
		if _, err := f.ReadAt(data, start); err != nil {
			return err
		}
		lines := bytes.Split(append(data, rest[:min(len(rest), block)]...), []byte{'\n'})
		if start > 0 {
			rest, lines = lines[0], lines[1:]
		}
		for _, line := range slices.Backward(lines) {
			var e Entry
			if json.Unmarshal(line, &e) == nil && e.Run != "" && !yield(e, nil) {
				return nil
			}
		}
	}
	return nil
}
