package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"hb/cmd/hb/internal/talk"
	"hb/internal/job"
	"hb/internal/redact"
)

func (t *talker) log(context.Context) error {
	if err := t.Known(); err != nil {
		return err
	}
	messages, err := t.Log(int(t.last))
	if err != nil {
		return err
	}
	return t.print(messages)
}

// print fails if the reader has gone, so that its cursor stays.
func (t *talker) print(messages []talk.Message) error {
	if t.json {
		return t.printJSON(messages)
	}
	var text strings.Builder
	for _, m := range messages {
		who := m.From
		if m.Role != "" {
			who += " (" + m.Role + ")"
		}
		// The text is indented, so that none of it can pass for another's turn.
		fmt.Fprintf(&text, "[%d] %s, %s\n  %s\n\n", m.Seq, job.OneLine(who), m.Time.Local().Format("Jan 2 15:04"), strings.ReplaceAll(m.Text, "\n", "\n  "))
	}
	_, err := fmt.Fprint(t.stdout, redact.Plain(text.String()))
	return err
}

func (t *talker) status(context.Context) error {
	s, err := t.Status()
	if err != nil {
		return err
	}
	if t.json {
		return t.printJSON(s)
	}
	rows := [][]string{{"Issue", fmt.Sprintf("%s %s", t.Ref, s.Title)}, {"Messages", fmt.Sprintf("%d, %d unsent", s.Messages, s.Unsent)}}
	if s.Trouble != "" {
		rows = append(rows, []string{"Trouble", s.Trouble + "; `hb talk flush` tries again"})
	}
	if s.Outsiders > 0 {
		rows = append(rows, []string{"Left out", job.Plural(s.Outsiders, "comment") + " by people without write access"})
	}
	t.printTable(rows)
	rows = [][]string{{"NAME", "ROLE", "CURSOR", "UNREAD"}}
	for _, p := range s.Participants {
		rows = append(rows, []string{p.Name, p.Role, strconv.Itoa(p.Cursor), strconv.Itoa(p.Unread)})
	}
	t.printf("\n")
	t.printTable(rows)
	return nil
}
