package outbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/state"
)

// Inbox is the folder of the effects that are held for a person: a file for each card.
type Inbox string

// ErrNoCard means that the inbox has no card with that id.
var ErrNoCard = errors.New("no such card")

const decidedLife = 30 * 24 * time.Hour

func (in Inbox) path(parts ...string) string {
	return filepath.Join(string(in), filepath.Join(parts...))
}

// Get reads a card, decided or not.
func (in Inbox) Get(id string) (job.Draft, error) {
	if strings.ContainsAny(id, "/.\x00") || len(id) > 100 {
		return job.Draft{}, ErrNoCard
	}
	for _, folder := range []string{"open", "decided"} {
		switch d, err := state.Load[job.Draft](in.path(folder, id+extension)); {
		case d.Version > job.DraftVersion:
			return job.Draft{}, fmt.Errorf("a newer hb wrote the card %s; upgrade this one", id)
		case d.Version > 0 || err != nil:
			return d, err
		}
	}
	return job.Draft{}, ErrNoCard
}

// IDs lists the cards that are not sent or ignored.
func (in Inbox) IDs() (ids []string, err error) {
	files, err := os.ReadDir(in.path("open"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if id, isCard := strings.CutSuffix(file.Name(), extension); isCard && !strings.HasPrefix(id, ".") {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// List reads those cards, oldest first: the ones on ref, or all if that is zero. With an error, it still returns those that can be read.
func (in Inbox) List(ref job.Ref) ([]job.Draft, error) {
	ids, err := in.IDs()
	cards, prefix := []job.Draft{}, fmt.Sprint(ref.Number, "-")
	for _, id := range ids {
		if ref.Number != 0 && !strings.HasPrefix(id, prefix) {
			continue
		}
		d, unreadable := in.Get(id)
		err = errors.Join(err, unreadable)
		if unreadable == nil && (ref.Number == 0 || d.Ref.Key() == ref.Key()) {
			cards = append(cards, d)
		}
	}
	slices.SortFunc(cards, func(a, b job.Draft) int { return a.Created.Compare(b.Created) })
	return cards, err
}

// Decided returns the last card on ref that was sent or ignored.
func (in Inbox) Decided(ref job.Ref) (last job.Draft, err error) {
	files, _ := fs.Glob(os.DirFS(in.path("decided")), fmt.Sprint(ref.Number, "-*", extension))
	for _, file := range files {
		if d, _ := in.Get(strings.TrimSuffix(file, extension)); d.Ref.Key() == ref.Key() && d.Created.After(last.Created) {
			last = d
		}
	}
	if last.ID == "" {
		return last, ErrNoCard
	}
	return last, nil
}

// Lock keeps other processes from changing cards.
func (in Inbox) Lock(ctx context.Context) (unlock func(), err error) {
	return state.Lock(ctx, in.path("lock"))
}

// Save stores a card, under the lock. One that is sent or ignored leaves the inbox.
func (in Inbox) Save(d job.Draft) error {
	d.Version = job.DraftVersion
	open := in.path("open", d.ID+extension)
	if err := errors.Join(in.Schedule(time.Unix(1, 0)), state.Save(open, d)); err != nil || d.Stage == job.Undecided || d.Stage == job.Sending {
		return err
	}
	return errors.Join(os.MkdirAll(in.path("decided"), 0o700), os.Rename(open, in.path("decided", d.ID+extension)))
}

// Change applies do to a card under the lock, and saves it unless do fails.
func (in Inbox) Change(ctx context.Context, id string, do func(*job.Draft) error) (job.Draft, error) {
	unlock, err := in.Lock(ctx)
	if err != nil {
		return job.Draft{}, err
	}
	defer unlock()
	d, err := in.Get(id)
	if err == nil {
		err = do(&d)
	}
	if err == nil {
		err = in.Save(d)
	}
	return d, err
}

// MarkStale notes on an item's cards what has changed since they were drafted.
func (in Inbox) MarkStale(ctx context.Context, cards []job.Draft, is job.Issue) error {
	for _, card := range cards {
		stale := card.Outdated(is)
		if card.Stage != job.Undecided || stale == card.Stale {
			continue
		}
		_, err := in.Change(ctx, card.ID, func(d *job.Draft) error {
			d.Stale = stale
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// add adds a card, unless an earlier attempt has.
func (in Inbox) add(ctx context.Context, d job.Draft) error {
	unlock, err := in.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := in.Get(d.ID); !errors.Is(err, ErrNoCard) {
		return err
	}
	return in.Save(d)
}

// Schedule sets when a beat is next to look through the cards. Zero is never.
func (in Inbox) Schedule(at time.Time) error {
	if at.IsZero() {
		return state.Remove(in.path("due"))
	}
	return state.Save(in.path("due"), at)
}

// Due reports whether that time has come. It is all that an idle beat reads of the inbox.
func (in Inbox) Due(now time.Time) bool {
	at, err := state.Load[time.Time](in.path("due"))
	return err != nil || !at.IsZero() && !now.Before(at)
}

// Prune deletes the cards that were decided long ago.
func (in Inbox) Prune() (err error) {
	files, _ := os.ReadDir(in.path("decided"))
	for _, file := range files {
		if info, gone := file.Info(); gone == nil && time.Since(info.ModTime()) > decidedLife {
			err = errors.Join(err, state.Remove(in.path("decided", file.Name())))
		}
	}
	return err
}
