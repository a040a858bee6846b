package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"hb/heartbeat/inbox"
	"hb/heartbeat/machine"
	"hb/internal/job"
)

func (a *app) printCard(d job.Draft) {
	rows := [][]string{{"Card", d.ID}, {"Item", fmt.Sprintf("%s %s", d.Ref, d.Title)}, {"", d.URL}, {"Proposal", proposal(d)}}
	if len(d.Labels) > 0 {
		rows = append(rows, []string{"Labels", strings.Join(d.Labels, ", ")})
	}
	for _, s := range d.Similar {
		rows = append(rows, []string{"Similar", fmt.Sprintf("#%d %s", s.Number, s.Title)})
	}
	a.printTable(rows)
	a.printBlock(d.Author+" wrote", d.Latest)
	a.printBlock("Reason", d.Reason)
	a.printBlock("Reply", d.Reply)
	a.printBlock("Translation of the first draft (not posted)", d.Translation)
	for i, p := range d.Points {
		text, n := p.Comment+"\n\n"+p.Evidence+"\n\n", p.FirstLine
		for line := range strings.Lines(p.Code) {
			mark := map[bool]string{true: ">"}[n == p.Line]
			text, n = text+fmt.Sprintf("%1s %4d  %s", mark, n, line), n+1
		}
		where := map[bool]string{true: "inline", false: "in the body"}[p.Inline]
		a.printBlock(fmt.Sprintf("Point %d: %s %s (%s)", i+1, p.Severity, p.Place(), where), strings.ReplaceAll(text, "\n\n\n\n", "\n\n"))
	}
}

// printBlock marks each line of someone's text, so that none can pass for a heading.
func (a *app) printBlock(heading, text string) {
	text = strings.Trim(text, "\n")
	if text == "" {
		return
	}
	a.printf("\n%s\n", job.OneLine(heading))
	for line := range strings.SplitSeq(text, "\n") {
		a.printf("%s\n", strings.TrimRight("  │ "+line, " "))
	}
}

// editCard keeps the editor's file if its text cannot be saved.
func (a *app) editCard(ctx context.Context, m *machine.Machine, d job.Draft) (job.Draft, error) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" && !isTerminal(a.stdout) {
		return d, usagef("there is no terminal and no $EDITOR; give the reply with --message")
	}
	file, err := os.CreateTemp("", "hb-reply-*.md")
	if err != nil {
		return d, err
	}
	if _, err := fmt.Fprintln(file, d.Reply); errors.Join(err, file.Close()) != nil {
		return d, fmt.Errorf("cannot write %s; free some space, or use --message", file.Name())
	}
	cmd := exec.Command("sh", "-c", cmp.Or(editor, "vi")+` "$1"`, "sh", file.Name())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	var text string
	err = cmd.Run()
	if err == nil {
		text, err = a.readMessage("@" + file.Name())
	}
	if err == nil {
		d, err = inbox.Edit(context.WithoutCancel(ctx), m, d.ID, text)
	}
	if err != nil {
		return d, fmt.Errorf("the reply is unchanged, and your text is in %s: %w", file.Name(), err)
	}
	return d, os.Remove(file.Name())
}
