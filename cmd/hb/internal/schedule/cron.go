package schedule

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// crontab keeps one line of the user's crontab, which ends in its name.
type crontab string

// longestCronLine is under the 1000 bytes at which crons cut or refuse a line.
const longestCronLine = 990

func (name crontab) mark() string { return " # " + string(name) }

func (name crontab) render(t Target, j Job, c calendar) ([]Entry, error) {
	var words []string
	for _, field := range [][]int{c.minutes, c.hours, c.days, c.months, c.weekdays} {
		words = append(words, spell(field, "-"))
	}
	for _, arg := range t.argv(j) {
		words = append(words, cronWord(arg))
	}
	line := strings.Join(words, " ") + name.mark() + "\n"
	if len(line) > longestCronLine {
		return nil, errors.New("the line is too long for cron; move hb or HB_STATE_DIR to a shorter path")
	}
	return []Entry{{"crontab", line}}, nil
}

// cronWord quotes for the shell. Crons disagree on how to escape %, \ and #, so the shell makes those itself.
func cronWord(word string) string {
	if strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		return word
	}
	pairs := []string{"'", `'"'"'`}
	for _, char := range `%\#` {
		pairs = append(pairs, string(char), fmt.Sprintf(`'"$(printf '\%03o')"'`, char))
	}
	return "'" + strings.NewReplacer(pairs...).Replace(word) + "'"
}

// read fails unless it is sure: a crontab taken for empty would be overwritten.
func (crontab) read(ctx context.Context) (string, error) {
	text, err := ask(ctx, "", "crontab", "-l")
	if err != nil {
		why := err.Error()
		if strings.Contains(why, "no crontab for") || strings.Contains(why, "can't open") && strings.Contains(why, "No such file") { // the latter is BusyBox
			return "", nil
		}
	}
	return text, err
}

func (name crontab) owns(line string) bool {
	return strings.HasSuffix(strings.TrimSpace(line), name.mark())
}

// replace puts the line where the old one was, since variables set above a line apply to it.
func (name crontab) replace(ctx context.Context, with string) error {
	old, err := name.read(ctx)
	if err != nil {
		return err
	}
	var text strings.Builder
	for line := range strings.Lines(old) {
		if name.owns(line) {
			line, with = with, ""
		} else if !strings.HasSuffix(line, "\n") {
			line += "\n"
		}
		text.WriteString(line)
	}
	text.WriteString(with)
	if text.String() != old {
		_, err = ask(ctx, text.String(), "crontab", "-")
	}
	return err
}

func (name crontab) install(ctx context.Context, entries []Entry) error {
	return name.replace(ctx, entries[0].Text)
}

func (name crontab) remove(ctx context.Context) error { return name.replace(ctx, "") }

func (name crontab) entries(ctx context.Context) (entries []Entry, err error) {
	text, err := name.read(ctx)
	for line := range strings.Lines(text) {
		if name.owns(line) {
			entries = append(entries, Entry{"crontab", line})
		}
	}
	return entries, err
}

func (name crontab) active(ctx context.Context) bool {
	entries, _ := name.entries(ctx)
	return len(entries) > 0 && !strings.HasPrefix(strings.TrimSpace(entries[0].Text), "#")
}
