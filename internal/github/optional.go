package github

import (
	"cmp"
	"slices"
	"strings"
)

// Withheld is something that hb can do without, and that the token may not read. It reads as absent.
type Withheld string

// What can be withheld.
const (
	Checks         Withheld = "the checks of pull requests"
	Related        Withheld = "some related issues or pull requests"
	OtherProjects  Withheld = "some items or other Projects"
	PriorityValues Withheld = "the Priority field"
)

// optionalField says what the value at a path in a reply belongs to, or "" if hb cannot do without it.
func optionalField(path []string) Withheld {
	for i, name := range path {
		switch name {
		case "rollup", "counted", "statusCheckRollup":
			return Checks
		case "closedByPullRequestsReferences", "parent", "parentID", "subIssues", "blockedBy", "followed":
			return Related
		case "priority", "issueField":
			return PriorityValues
		case "content", "project":
			return OtherProjects
		}
		oneOfAList := name == "projectItems" || name == "nodes" && i == 0 || strings.HasPrefix(name, "strays")
		if oneOfAList && i < len(path)-1 {
			return cmp.Or(optionalField(path[i+1:]), OtherProjects)
		}
	}
	return ""
}

func (t *transport) withhold(what Withheld) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.withheld, what) {
		t.withheld = append(t.withheld, what)
	}
}

// Withheld lists what this client has been refused so far.
func (c *Client) Withheld() []Withheld {
	c.transport.mu.Lock()
	defer c.transport.mu.Unlock()
	return slices.Clone(c.transport.withheld)
}
