// Package outbox keeps a job on disk until all of it has reached GitHub, and
// sends its effects so that none happens twice.
package outbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"hb/internal/job"
	"hb/internal/state"
)

// Version is the format of the entries that this hb writes.
const Version = 3

// Entry is an unfinished job. It is saved before each step that cannot be taken back.
type Entry struct {
	Version int       `json:"version"`
	Run     job.Run   `json:"run"`
	Board   job.Board `json:"board"`
	// Resumed is set while a harness runs, to the native session that it was started on.
	Resumed *job.Native `json:"resumed,omitempty"`
	// LostPushes counts the beats in which GitHub answered all but the push of the work.
	LostPushes int `json:"lost_pushes,omitempty"`
	// Outcome and Notice are set once the record on GitHub holds the job's effects.
	Outcome job.Outcome `json:"outcome,omitempty"`
	Notice  job.Notice  `json:"notice,omitzero"`
}

// Box is the entries in a state directory. Whoever changes one holds its issue's lock.
type Box struct{ State state.Dir }

const extension = ".json"

// Save stores e whole or not at all. While a harness runs, room is set aside
// for its result, which has been paid for even if the disk fills meanwhile.
func (b Box) Save(e Entry) error {
	e.Version = Version
	path, spare := b.State.Entry(e.Run.Job.Ref)+extension, b.spareFile(e.Run.Job.Ref)
	if e.Resumed == nil {
		_ = os.Remove(spare) // most often there is none
	} else if err := os.WriteFile(spare, noise(256<<10), 0o600); err != nil {
		return err
	}
	return state.Save(path, e)
}

func (b Box) spareFile(ref job.Ref) string { return b.State.Entry(ref) + ".spare" }

// noise takes up its room on a file system that compresses, too.
func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // it never fails
	return data
}

// Load returns the entry of an issue, if it has one.
func (b Box) Load(ref job.Ref) (e Entry, found bool, err error) {
	e, err = load(b.State.Entry(ref) + extension)
	return e, e.Version > 0, err
}

func load(path string) (Entry, error) {
	e, err := state.Load[Entry](path)
	if e.Version > Version {
		return Entry{}, fmt.Errorf("a newer hb wrote %s; upgrade this one", path)
	}
	if e.Version == 1 {
		e.Run.Job.Kind = job.KindV1(e.Run.Job)
		e.Notice = job.NoticeOfRunV1(e.Run, e.Outcome)
	}
	return e, err
}

// List returns the entries that can be read, and an error for the others.
func (b Box) List() ([]Entry, error) {
	files, err := os.ReadDir(b.State.Outbox())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var entries []Entry
	for _, file := range files {
		if strings.HasSuffix(file.Name(), extension) {
			e, unreadable := load(filepath.Join(b.State.Outbox(), file.Name()))
			err = errors.Join(err, unreadable)
			if e.Version > 0 {
				entries = append(entries, e)
			}
		}
	}
	return entries, err
}

// Remove ends an issue's entry.
func (b Box) Remove(ref job.Ref) error {
	return errors.Join(state.Remove(b.stopFile(ref)), state.Remove(b.spareFile(ref)), state.Remove(b.State.Entry(ref)+extension))
}

func (b Box) stopFile(ref job.Ref) string { return b.State.Entry(ref) + ".stop" }

// AskToStop tells the process that has this run to end its session.
func (b Box) AskToStop(run job.Run) error {
	return state.WriteFile(b.stopFile(run.Job.Ref), []byte(run.ID))
}

// AskedToStop reports whether AskToStop has been called for this run.
func (b Box) AskedToStop(run job.Run) bool {
	id, _ := os.ReadFile(b.stopFile(run.Job.Ref))
	return string(id) == run.ID
}
