package talk

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"hb/internal/state"
)

// Participant is an agent that has joined on this machine.
type Participant struct {
	Name   string `json:"name"`
	Role   string `json:"role,omitempty"`
	Cursor int    `json:"cursor"` // the last message that it has read
	Unread int    `json:"unread"`
}

// seat is what is stored of a participant.
type seat struct {
	Name   string `json:"name"`
	Role   string `json:"role,omitempty"`
	Cursor int    `json:"cursor"`
	Offset int64  `json:"offset"` // where the cursor's message ends
}

func (s seat) hears(m Message) bool { return !m.local() || m.From != s.Name }

func (c Conversation) seatFile(name string) string { return c.path("seats", name+".json") }

func (c Conversation) seat(name string) (seat, error) {
	if err := c.Known(); err != nil {
		return seat{}, err
	}
	s, err := state.Load[seat](c.seatFile(name))
	if err == nil && s.Name == "" {
		err = mistake("%s has not joined the conversation on %s; run `hb talk start %[2]s --as %[1]s`", name, c.Ref)
	}
	return s, err
}

func (c Conversation) participants() ([]Participant, error) {
	all := []Participant{}
	files, _ := os.ReadDir(c.path("seats"))
	for _, file := range files {
		name, isSeat := strings.CutSuffix(file.Name(), ".json")
		if !isSeat || strings.HasPrefix(name, ".") {
			continue
		}
		s, err := c.seat(name)
		if err != nil {
			return all, err
		}
		p := Participant{Name: s.Name, Role: s.Role, Cursor: s.Cursor}
		p.Unread, err = c.count(s.Offset, s.hears)
		if err != nil {
			return all, err
		}
		all = append(all, p)
	}
	return all, nil
}

// Join seats name, and shows it the whole conversation. An empty role keeps the one that it has.
func (c Conversation) Join(ctx context.Context, name, role string, show func([]Message) error) error {
	if err := state.Change(ctx, c.seatFile(name), func(s *seat) { *s = seat{Name: name, Role: cmp.Or(role, s.Role)} }); err != nil {
		return err
	}
	return c.read(ctx, name, true, show)
}

// Send stores a message. It moves no cursor, so the sender misses nothing that came before.
func (c Conversation) Send(ctx context.Context, name, text string) (Message, error) {
	s, err := c.seat(name)
	if err != nil {
		return Message{}, err
	}
	sent := []Message{{From: name, Role: s.Role, Text: strings.TrimRight(strings.TrimLeft(text, "\n"), " \t\n")}}
	if err := sent[0].check(); err != nil {
		return Message{}, err
	}
	unlock, err := c.lock(ctx)
	if err != nil {
		return Message{}, err
	}
	defer unlock()
	sent[0].Time = time.Now().UTC()
	err = c.add(sent)
	return sent[0], err
}

// Recv shows name what others have said since its cursor, which may be nothing.
func (c Conversation) Recv(ctx context.Context, name string, show func([]Message) error) error {
	return c.read(ctx, name, false, show)
}

// read moves the cursor only once show has succeeded.
func (c Conversation) read(ctx context.Context, name string, own bool, show func([]Message) error) error {
	if _, err := c.seat(name); err != nil {
		return err
	}
	unlock, err := state.Lock(ctx, c.seatFile(name)+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	before, err := c.seat(name)
	if err != nil {
		return err
	}
	s, news := before, []Message{}
	s.Offset, err = c.messages().From(s.Offset, func(m Message, _ int64) error {
		s.Cursor = m.Seq
		if own || s.hears(m) {
			news = append(news, m)
		}
		return nil
	})
	if err == nil {
		err = show(news)
	}
	if err != nil || s == before {
		return err
	}
	return state.Save(c.seatFile(name), s)
}

// Wait is Recv once someone else has spoken. Meanwhile it runs listen, which brings in comments from GitHub.
func (c Conversation) Wait(ctx context.Context, name string, listen func(context.Context), show func([]Message) error) error {
	if _, err := c.seat(name); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	// Closing a watch takes the kernel longer than all the rest.
	defer func() { go watcher.Close() }() //nolint:errcheck // nothing was written
	if err := watcher.Add(c.dir); err != nil {
		return err
	}
	listening, stop := context.WithCancel(ctx)
	defer stop()
	for heard, first := false, true; ; first = false {
		err := c.Recv(context.WithoutCancel(ctx), name, func(news []Message) error {
			heard = len(news) > 0
			if heard {
				return show(news)
			}
			return nil
		})
		if heard || err != nil {
			return err
		}
		if first {
			go listen(listening)
		}
		select {
		case <-watcher.Events:
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
