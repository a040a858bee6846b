package talk

import (
	"errors"
)

// Status is where a conversation stands on this machine.
type Status struct {
	Repo  string `json:"repo"`
	Issue int    `json:"issue"`
	Topic
	Messages     int           `json:"messages"`
	Participants []Participant `json:"participants"`
	Unsent       int           `json:"unsent"`
	Trouble      string        `json:"trouble,omitempty"` // why they are unsent
	Outsiders    int           `json:"outsiders"`         // comments that were left out
}

// Status moves no cursor.
func (c Conversation) Status() (Status, error) {
	h, err := c.header()
	if err != nil {
		return Status{}, err
	}
	s := Status{Repo: c.Ref.Repo.String(), Issue: c.Ref.Number, Topic: h.Topic, Outsiders: len(h.Outsiders)}
	var logErr error
	s.Messages, logErr = c.lastSeq()
	sent, sentErr := c.progress()
	s.Unsent, err = c.count(sent.Offset, Message.local)
	if s.Unsent > 0 {
		s.Trouble = sent.Trouble
	}
	var listErr error
	s.Participants, listErr = c.participants()
	return s, errors.Join(err, logErr, sentErr, listErr)
}

func (c Conversation) count(offset int64, match func(Message) bool) (n int, err error) {
	_, err = c.messages().From(offset, func(m Message, _ int64) error {
		if match(m) {
			n++
		}
		return nil
	})
	return n, err
}
