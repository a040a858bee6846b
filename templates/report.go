package templates

import (
	_ "embed"
	"strings"
	"sync"
	"text/template"
)

//go:embed report.md.tmpl
var reportText string

var reports = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(reportText)) })

// Report is the comment that ends a job. Every field is finished Markdown, and empty ones are left out.
type Report struct {
	Beat                  int // 0 for a job without a session
	Outcome, Purpose      string
	Trigger               string // set if the commands are to be listed
	Summary, Note         string
	Question, Plan, Parts string
	Pull, Branch, Commits string
	Sandbox               string
	Verify, NextSteps     string
	Mention, Ask, Footer  string
}

// PullStatus ends the description of a pull request.
type PullStatus struct {
	BuildsOn, Verify, Author, Sessions, Cost string
}

func (r Report) String() string { return renderReport("report", r) }

func (p PullStatus) String() string { return renderReport("pull", p) }

func renderReport[T Report | PullStatus](name string, data T) string {
	var text strings.Builder
	if err := reports().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the template and its data are both fixed when hb is built
	}
	return strings.TrimSpace(text.String())
}
