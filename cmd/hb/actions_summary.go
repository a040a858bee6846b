package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"hb/heartbeat"
	"hb/internal/job"
	"hb/internal/redact"
)

// summarize adds a report to the summary and the outputs of a GitHub Actions step.
func (a *app) summarize(report heartbeat.Report) {
	if !underActions() {
		return
	}
	outputs := [][2]string{{"state", string(report.State)}}
	if e := report.Entry; e == nil {
		a.addSummary("hb: "+string(report.State), restingWords(report))
	} else {
		var text strings.Builder
		printJob(&app{stdout: &text}, *e)
		a.addSummary(fmt.Sprintf("%s#%d: %s", e.Repo, e.Issue, e.Outcome), text.String())
		if e.Pull != "" {
			a.appendTo("GITHUB_STEP_SUMMARY", "[Pull request]("+e.Pull+")\n\n")
		}
		outputs = append(outputs, [][2]string{
			{"repo", e.Repo}, {"issue", strconv.Itoa(e.Issue)}, {"outcome", string(e.Outcome)}, {"persona", e.Persona}, {"pull", e.Pull},
		}...)
	}
	var lines strings.Builder
	for _, o := range outputs {
		fmt.Fprintf(&lines, "%s=%s\n", o[0], job.OneLine(o[1]))
	}
	a.appendTo("GITHUB_OUTPUT", lines.String())
}

// summarizeError does the same for the error that ended a beat.
func (a *app) summarizeError(err error) {
	if err == nil || !underActions() {
		return
	}
	var text strings.Builder
	code := explain(&text, err)
	heading := "hb needs a person"
	if code == exitTryLater {
		heading = "hb will try again later"
	}
	a.addSummary(heading, text.String())
	a.appendTo("GITHUB_OUTPUT", fmt.Sprintf("error=%d\n", code))
}

// addSummary shows text as an indented code block, which nothing in it can end.
func (a *app) addSummary(heading, text string) {
	block := strings.ReplaceAll(strings.TrimSpace(redact.Plain(text)), "\n", "\n    ")
	a.appendTo("GITHUB_STEP_SUMMARY", "### "+heading+"\n\n    "+block+"\n\n")
}

// appendTo adds to the runner's file that variable names. A failure does not undo the job, so it only warns.
func (a *app) appendTo(variable, text string) {
	path := os.Getenv(variable)
	if path == "" {
		return
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		fmt.Fprintf(a.stderr, "hb: %v; make $%s a writable file\n", err, variable)
	}
}
