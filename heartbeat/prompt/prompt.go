// Package prompt writes what an agent is told. It does no I/O, and its words are in templates/prompt.
//
// Text such as `@/some/path` is passed on as written, since code is full of it.
// Each harness's adapter sees to it that no file is attached.
package prompt

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
	"hb/templates"
)

// Facts are all that a prompt is made from.
type Facts struct {
	Job   job.Job
	Issue job.Issue
	// Record is as it stood before this job woke it, so that its cursors tell which posts are new.
	Record  job.Record
	Persona persona.Persona
	Team    persona.Team
	Config  *config.Config
	Repo    config.Repo
	Start   job.Start
	// Setup is set if setup failed on hb's own branch, for the agent to repair.
	Setup *job.Verify
	// Diff is what the pull request changes, file by file, if the job is about one.
	Diff     []string
	Similar  []job.Similar
	Failures []job.Check // of the pull request, with their logs
	Linked   Linked
	Family   *job.Family // nil if the issue has no parent, or that could not be read
	// Folder is where the agent finds Files.
	Folder string
	// PullTemplate is the repository's, for the description of a pull request.
	PullTemplate string
	// Resumed means that the native session continues, so only what is new is needed.
	Resumed bool
}

// System is hb's rules and the persona. It says nothing of the issue, so that providers can cache it.
func System(f Facts) string { return render("system.tmpl", view{Facts: f}) }

// Job is the issue, why it is worked on now, and how the session may end.
func Job(f Facts) string {
	asked := request(f.Issue)
	v := view{Facts: f, Request: withNotes(quote(asked, maxRequest), imageNotes(f, f.Issue.Body))}
	if s := f.Job.Summons; s != nil {
		post := summonsPost(*s)
		v.Asked = withNotes(quote(prose(post), maxPost), imageNotes(f, post))
	}
	page := "job.tmpl"
	if f.Job.Kind.Private() {
		page = "triage.tmpl"
	}
	p := gather(f)
	if len(asked) > maxRequest {
		p.leftOut.Cut++
	}
	v.background = p.fit(maxJob - len(render(page, v)))
	return render(page, v)
}

// More passes on what people have written during the session.
func More(f Facts) string {
	p := gather(f)
	p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return e.rank != unheard && !e.fresh })
	p.leftOut = leftOut{Mentions: p.leftOut.Mentions}
	return render("more.tmpl", view{Facts: f, background: p.fit(maxJob)})
}

// Fix starts the one round in which an agent may make a failed verify pass.
func Fix(v job.Verify) string { return render("fix.tmpl", v) }

// Tidy asks the agent to take out of its work what should not be pushed.
func Tidy(clutter string) string { return render("tidy.tmpl", clutter) }

// view is what the templates see.
type view struct {
	Facts
	Request string
	Asked   string // in a summons
	background
}

// WholeFile is the path of the file that has what the prompt has no room for.
func (v view) WholeFile() string { return filepath.Join(v.Folder, wholeFile) }

func (v view) Writes() bool { return v.Job.Access == job.Write }

func (v view) May(o job.Outcome) bool { return slices.Contains(v.Job.Choices.Outcomes, o) }

// Plans reports whether this is a plan-first session.
func (v view) Plans() bool { return v.May(job.Plan) && !v.May(job.Done) }

func (v view) Others() persona.Team {
	return slices.DeleteFunc(slices.Clone(v.Team), func(p persona.Persona) bool { return p.Name == v.Persona.Name })
}

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"fence": templates.Fence, "trim": strings.TrimSpace, "join": strings.Join,
		"count": job.Plural, "duration": duration,
		"list":   func(names []string) string { return "`" + strings.Join(names, "`, `") + "`" },
		"quote":  func(text string) string { return quote(literal(text), maxOutput) },
		"output": func(text string) string { return quote(end(literal(text), maxOutput), maxOutput) },
	}).ParseFS(templates.Prompts, "prompt/*.tmpl"))
})

func render[T view | job.Verify | string](name string, data T) string {
	var out strings.Builder
	if err := parsed().ExecuteTemplate(&out, name, data); err != nil {
		panic(err) // only a change to the templates can cause this
	}
	return strings.TrimSpace(out.String()) + "\n"
}

func duration(d time.Duration) string {
	if d%time.Minute != 0 {
		return d.String()
	}
	return job.Plural(int(d.Minutes()), "minute")
}
