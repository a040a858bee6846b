package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"hb/internal/job"
	"hb/internal/redact"
)

// printJSON writes v on one line.
func (a *app) printJSON(v any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// printf writes to standard output, without the escape sequences that others' text may carry.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, redact.Plain(fmt.Sprintf(format, args...)))
}

// printTable aligns rows, with each cell on one line.
func (a *app) printTable(rows [][]string) {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = job.OneLine(cell)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // into memory
	for line := range strings.Lines(table.String()) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// clip shortens text to that many columns.
func clip(text string, width int) string { return runewidth.Truncate(text, width, "…") }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
