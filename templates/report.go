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
	Outcome               string
	Summary, Note         string
	Question, Plan, Parts string
	Pull, Branch, Commits string
	Sandbox               string
	Verify, NextSteps     string
	Mention, Ask, Footer  string
}

// Pull is the body of a pull request.
type Pull struct {
	Summary, Verify, Footer string
	Issue                   int
}

func (r Report) String() string { return renderReport("report", r) }

func (p Pull) String() string { return renderReport("pull", p) }

func renderReport[T Report | Pull](name string, data T) string {
	var text strings.Builder
	if err := reports().ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the template and its data are both fixed when hb is built
	}
	return strings.TrimSpace(text.String())
}
