package talk

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"hb/internal/job"
	"hb/internal/redact"
)

// longest is in characters. It leaves room under GitHub's 65,536 for the tag, the name and the role.
const longest = 65_000

func (m Message) check() error {
	length := utf8.RuneCountInString(m.Text)
	if length > longest/8 && length <= longest { // defusing lengthens a text, but never eightfold
		length = utf8.RuneCountInString(redact.New().Outgoing(m.Text, 8*longest))
	}
	switch {
	case strings.TrimSpace(m.Text) == "":
		return mistake("the message is empty; give it with --message TEXT, @FILE or -")
	case length > longest:
		return mistake("the message has at least %d characters, and a comment takes %d; send it in parts", length, longest)
	}
	return nil
}

// comment is the message as it stands on the issue.
func (m Message) comment(origin string, secrets *redact.Redactor) *job.CommentEffect {
	heading := "**" + m.From + "**"
	if m.Role != "" {
		heading += " (" + secrets.Outgoing(m.Role, 200) + ")"
	}
	return &job.CommentEffect{
		Key:  fmt.Sprintf("%s%s/%d/%s", job.TalkKey, origin, m.Seq, m.From),
		Text: heading + "\n\n" + secrets.Outgoing(m.Text, 4*longest),
	}
}

// heard is a trusted comment as a message. It is none if this copy sent it, or if it is a beat's.
func heard(p job.Post, origin string) (m Message, ok bool) {
	m = Message{Time: p.At, From: p.Author, Text: p.Text, Comment: p.ID}
	if key := strings.Split(p.Key, "/"); p.IsTalk() && len(key) == 4 && key[1] != origin {
		heading, text, _ := strings.Cut(strings.ReplaceAll(p.Text, "\r\n", "\n"), "\n\n")
		if role, headed := strings.CutPrefix(heading, "**"+key[3]+"**"); headed {
			m.Role, m.Text = strings.TrimSuffix(strings.TrimPrefix(role, " ("), ")"), text
		}
		m.From = key[3]
	} else if !p.ByPerson() {
		return m, false
	}
	m.Text = strings.Trim(redact.Visible(m.Text), "\n")
	return m, true
}
