package hub

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const automation = "github-project-automation[bot]"

// lateness is how long after its cause a workflow acts, and how long after a move its event is dated.
const lateness = 2 * time.Second

// workflow is one of a Project's built-in ones.
type workflow struct {
	key    string // as a Board names it
	name   string
	status string // the column that it sets, if it sets one
}

func (workflow) typename() string { return "ProjectV2Workflow" }

// builtInWorkflows are those that a new Project has.
func builtInWorkflows() []workflow {
	return []workflow{
		{"added", "Item added to project", "Todo"},
		{"closed", "Item closed", "Done"},
		{"merged", "Pull request merged", "Done"},
		{"linked", "Pull request linked to issue", "In Progress"},
		{"sub-issues", "Auto-add sub-issues to project", ""},
		{"auto-close", "Auto-close issue", ""},
	}
}

// parseWorkflow reads KEY or KEY=COLUMN.
func parseWorkflow(text string) (workflow, error) {
	key, column, _ := strings.Cut(text, "=")
	all := builtInWorkflows()
	if i := slices.IndexFunc(all, func(w workflow) bool { return w.key == key }); i >= 0 {
		all[i].status = cmp.Or(column, all[i].status)
		return all[i], nil
	}
	return workflow{}, oneOf("a workflow", key, mapped(all, func(w workflow) string { return w.key })...)
}

// automations holds the workflows that have been set off, and have yet to act.
//
// In real time each acts after lateness. Otherwise they wait until the board is
// next listed or a person next acts, so that a test sees the same race every time.
type automations struct {
	waiting  []triggered
	realTime bool
	held     bool
}

type triggered struct {
	due time.Time
	act func(*call)
}

// UseRealTime makes the Project's workflows act by the clock.
func (h *Hub) UseRealTime() {
	h.locked(func() { h.automations.realTime = true })
}

// trigger sets off one of a Project's workflows, if it is on. Nothing is set off while the board is being seeded.
func (h *Hub) trigger(p *project, key string, act func(*call, workflow)) {
	i := slices.IndexFunc(p.workflows, func(w workflow) bool { return w.key == key })
	if i >= 0 && h.stopped.IsZero() {
		h.automations.waiting = append(h.automations.waiting, triggered{h.now().Add(lateness), func(c *call) { act(c, p.workflows[i]) }})
	}
}

// runWorkflows lets those act that are due, and the ones that they set off. timePassed makes all of them due.
func (h *Hub) runWorkflows(timePassed bool) {
	a := &h.automations
	for len(a.waiting) > 0 && !a.held && (timePassed || a.realTime && !h.now().Before(a.waiting[0].due)) {
		next := a.waiting[0]
		a.waiting = a.waiting[1:]
		next.act(h.as(automation))
	}
}

// automate sets off a workflow that moves the issue's cards.
func (h *Hub) automate(i *issue, key string) {
	for _, it := range i.items {
		h.automateItem(it, key)
	}
}

func (h *Hub) automateItem(it *item, key string) {
	h.trigger(it.project, key, func(c *call, w workflow) {
		if f, o, err := it.project.choice("Status", w.status); err == nil {
			c.putValue(it, f, o)
		}
	})
}

func (h *Hub) autoClose(it *item) {
	h.trigger(it.project, "auto-close", func(c *call, _ workflow) {
		if it.content.kind == "Issue" {
			c.setClosed(it.content, "COMPLETED")
		}
	})
}

func (h *Hub) autoAddSubIssue(child *issue) {
	if child.parent == nil {
		return
	}
	for _, it := range child.parent.items {
		h.trigger(it.project, "sub-issues", func(c *call, _ workflow) { c.putItem(it.project, child) })
	}
}
