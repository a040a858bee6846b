// Package lease keeps each issue's record in a git ref on GitHub. A push that
// names the ref's old value is a compare-and-swap, the one atomic write that
// GitHub offers, and that makes the record a lock across machines.
package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"hb/internal/git"
	"hb/internal/job"
)

// ErrUnreadable is a record that this hb must leave alone.
var ErrUnreadable = errors.New("its record cannot be read")

// Store is the records of one repository.
type Store struct {
	Mirror *git.Mirror
	Prefix string // of the refs
	Term   time.Duration
	Now    func() time.Time
	Local  bool // the records are only in the mirror, and never pushed or fetched
}

// Stored is a record and the commit that holds it. It is zero for an issue without one.
type Stored struct {
	job.Record
	ID string
}

// Refs is the pattern of all the records' refs.
func (s Store) Refs() string { return s.folder() + "*" }

func (s Store) folder() string { return s.Prefix + "/issues/" }

func (s Store) ref(number int) string { return s.folder() + strconv.Itoa(number) }

// Fetch brings the mirror's records up to date.
func (s Store) Fetch(ctx context.Context) error {
	if s.Local {
		return nil
	}
	return s.Mirror.Fetch(ctx, s.Refs())
}

// Get reads a record as of the last fetch.
func (s Store) Get(ctx context.Context, number int) (Stored, error) {
	id, err := s.Mirror.Ref(s.ref(number))
	if err != nil || id == "" {
		return Stored{}, err
	}
	commit, err := s.Mirror.Commit(ctx, id)
	if err != nil && !errors.Is(err, git.ErrNotCommit) { // that is a damaged record, and fails to decode
		return Stored{}, err
	}
	stored := Stored{ID: id}
	stored.Record, err = job.DecodeRecord([]byte(commit.Body()))
	switch {
	case stored.Version > job.RecordVersion:
		return Stored{}, fmt.Errorf("%w: a newer hb wrote it; upgrade this one", ErrUnreadable)
	case err != nil || stored.Version < 1:
		return Stored{}, fmt.Errorf("%w; to start afresh, run `git push origin :%s`", ErrUnreadable, s.ref(number))
	}
	return stored, nil
}

// Sessions lists those in the records that were written since then, as of the last fetch, oldest first.
func (s Store) Sessions(ctx context.Context, since time.Time) ([]job.Session, error) {
	commits, err := s.Mirror.Tips(ctx, s.folder())
	var sessions []job.Session
	for _, commit := range commits {
		var rec job.Record
		if commit.Time.Unix() < since.Unix() || json.Unmarshal([]byte(commit.Body()), &rec) != nil {
			continue
		}
		for _, session := range rec.Sessions {
			if session.Started.After(since) {
				sessions = append(sessions, session)
			}
		}
	}
	slices.SortFunc(sessions, func(a, b job.Session) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Run, b.Run))
	})
	return sessions, err
}

// Older maps the numbers of the issues whose records were last written before then to their commits.
func (s Store) Older(ctx context.Context, before time.Time) (map[int]string, error) {
	commits, err := s.Mirror.Tips(ctx, s.folder())
	old := map[int]string{}
	for ref, commit := range commits {
		number, err := strconv.Atoi(strings.TrimPrefix(ref, s.folder()))
		if err == nil && commit.Time.Unix() < before.Unix() {
			old[number] = commit.ID
		}
	}
	return old, err
}

// Delete removes records, unless one has changed from the commit given for it.
func (s Store) Delete(ctx context.Context, records map[int]string) error {
	var updates []git.Update
	for number, id := range records {
		updates = append(updates, git.Update{Ref: s.ref(number), From: &id})
	}
	if len(updates) == 0 {
		return nil
	}
	return s.push(ctx, updates...)
}

func (s Store) push(ctx context.Context, updates ...git.Update) error {
	if !s.Local {
		return s.Mirror.Push(ctx, updates...)
	}
	return s.Mirror.Set(ctx, updates...)
}

// write stores rec as the message of a commit with no parent and no files. The
// random subject makes it unique: a push of the very commit that a ref already
// has would succeed for two racers at once.
func (s Store) write(rec job.Record) (string, error) {
	rec.Version = job.RecordVersion
	body, err := json.Marshal(rec)
	if err != nil {
		return "", err
	}
	return s.Mirror.WriteMessage(fmt.Sprintf("hb record %s\n\n%s\n", rand.Text(), body), s.Now())
}
