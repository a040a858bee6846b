// Package talk keeps a conversation between agents on an issue. The local copy
// comes first: messages are stored at once, and reach GitHub afterwards.
package talk

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/state"
)

// Version is the format of the conversations that this hb writes.
const Version = 1

// Mistake is bad input. Nothing has been changed.
type Mistake struct{ error }

func mistake(format string, args ...any) error { return Mistake{fmt.Errorf(format, args...)} }

// Message is one turn. All who share a machine see the same order.
type Message struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	From string    `json:"from"`
	Role string    `json:"role,omitempty"`
	Text string    `json:"text"`
	// Comment is the id of the one on GitHub that it came from. It is empty if it was sent from this machine.
	Comment string `json:"comment,omitempty"`
}

// Topic is the issue, as last read.
type Topic struct {
	Title  string `json:"title"`
	URL    string `json:"url"`
	Author string `json:"author"`
	Body   string `json:"body"`
	// Trusted is false if the title and body are an outsider's.
	Trusted bool `json:"trusted"`
}

// header is what is known of a conversation besides its messages.
type header struct {
	Version int    `json:"version"`
	Origin  string `json:"origin"` // tells this copy's comments from other machines'
	Topic   Topic  `json:"topic"`
	// Read is when GitHub was last read with news, by its clock.
	Read      time.Time `json:"read"`
	Outsiders []string  `json:"outsiders,omitempty"` // the ids of the comments that were left out
}

// Conversation is one issue's folder in the state directory.
type Conversation struct {
	Ref job.Ref
	dir string
}

// At names a conversation, which Sync creates.
func At(dir state.Dir, ref job.Ref) Conversation { return Conversation{ref, dir.Talk(ref)} }

func (c Conversation) path(names ...string) string {
	return filepath.Join(c.dir, filepath.Join(names...))
}

func (c Conversation) messages() state.Lines[Message] {
	return state.Lines[Message](c.path("messages.jsonl"))
}

func (c Conversation) header() (header, error) {
	h, err := state.Load[header](c.path("talk.json"))
	switch {
	case err == nil && h.Version == 0:
		err = mistake("this machine has no conversation on %s; join it with `hb talk start %[1]s --as NAME`", c.Ref)
	case h.Version > Version:
		err = fmt.Errorf("a newer hb keeps the conversation on %s; upgrade this one", c.Ref)
	}
	return h, err
}

// Known fails unless the conversation has been started on this machine.
func (c Conversation) Known() error {
	_, err := c.header()
	return err
}

func newOrigin() string { return strings.ToLower(rand.Text()[:10]) }

// lock guards the messages and the header.
func (c Conversation) lock(ctx context.Context) (unlock func(), err error) {
	return state.Lock(ctx, c.path("lock"))
}

// add numbers messages and stores them, under the lock.
func (c Conversation) add(messages []Message) error {
	seq, err := c.lastSeq()
	if err != nil {
		return err
	}
	for i := range messages {
		messages[i].Seq = seq + i + 1
	}
	return c.messages().Append(messages...)
}

// lastSeq is the number of the newest message, or 0.
func (c Conversation) lastSeq() (int, error) {
	last, err := c.Log(1)
	if len(last) == 0 {
		return 0, err
	}
	return last[0].Seq, nil
}

// Log returns the last n messages, or all if n is 0, oldest first.
func (c Conversation) Log(n int) ([]Message, error) {
	messages := []Message{}
	for m, err := range c.messages().Backward() {
		if err != nil {
			return nil, err
		}
		messages = append(messages, m)
		if len(messages) == n {
			break
		}
	}
	slices.Reverse(messages)
	return messages, nil
}

// Name returns a participant's name as it is stored.
func Name(name string) (string, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if !config.IsName(name, "-_") || len(name) > 40 {
		return "", mistake("--as takes a name of up to 40 letters, digits, dashes and underscores, such as claude, not %q", name)
	}
	return name, nil
}

// Role returns a role as it is stored.
func Role(role string) (string, error) {
	role = job.OneLine(role)
	if len(role) > 100 || strings.ContainsAny(role, "<>@`*[]\\") {
		return "", mistake("--role takes a few plain words, such as Architect, not %q", role)
	}
	return role, nil
}

func (m Message) local() bool { return m.Comment == "" }
