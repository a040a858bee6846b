package outbox

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"hb/internal/job"
)

// Cache lists an inbox again and again, and reads only the cards whose files have changed.
type Cache struct {
	mu    sync.Mutex
	cards map[string]cached
}

type cached struct {
	file fs.FileInfo
	card *job.Draft
}

// List returns what Inbox.List does for all items. The cards are shared, so change only a copy.
func (c *Cache) List(in Inbox) ([]*job.Draft, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ids, err := in.IDs()
	cards, kept := make([]*job.Draft, 0, len(ids)), make(map[string]cached, len(ids))
	for _, id := range ids {
		file, gone := os.Stat(in.path("open", id+extension))
		if gone != nil {
			continue
		}
		old, known := c.cards[id]
		if !known || !os.SameFile(old.file, file) || !old.file.ModTime().Equal(file.ModTime()) || old.file.Size() != file.Size() {
			d, unreadable := in.Get(id)
			err = errors.Join(err, unreadable)
			if unreadable != nil {
				continue
			}
			old = cached{file, &d}
		}
		cards, kept[id] = append(cards, old.card), old
	}
	c.cards = kept
	slices.SortStableFunc(cards, func(a, b *job.Draft) int { return a.Created.Compare(b.Created) })
	return cards, err
}
