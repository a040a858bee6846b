package hub

import (
	"maps"
	"slices"
	"strings"
)

func (c *call) putAssignee(i *issue, a *account) {
	if !slices.Contains(i.assignees, a) {
		i.assignees = append(i.assignees, a)
		c.record(i, event{kind: "AssignedEvent", assignee: a})
	}
}

func (c *call) assign(i *issue, assignees []*account) error {
	if err := c.need(i.repo, triage, "AddAssigneesToAssignable"); err != nil {
		return err
	}
	for _, a := range assignees {
		c.putAssignee(i, a)
	}
	return nil
}

func (c *call) replaceAssignees(i *issue, assignees []*account) error {
	if err := c.assign(i, assignees); err != nil {
		return err
	}
	i.assignees = where(i.assignees, func(a *account) bool { return slices.Contains(assignees, a) })
	i.updatedAt = c.now()
	return nil
}

// assignable lists the collaborators whose login holds the argument query.
func (c *call) assignable(r *repo) []*account {
	query := strings.ToLower(c.args.text("query"))
	var found []*account
	for _, login := range slices.Sorted(maps.Keys(c.accounts)) {
		if a := c.accounts[login]; r.hasCollaborator(a) && strings.Contains(login, query) {
			found = append(found, a)
		}
	}
	return found
}

func defineAssignees(s *schema) {
	define(s, "Repository", fields[*repo]{
		"assignableUsers(query): UserConnection":               func(r *repo, c *call) any { return c.assignable(r) },
		"suggestedActors(query capabilities): ActorConnection": func(r *repo, c *call) any { return c.assignable(r) },
	})
	define(s, issueTypes, fields[*issue]{
		"assignedActors: AssigneeConnection":         func(i *issue, _ *call) any { return i.assignees },
		"suggestedActors(query): AssigneeConnection": func(i *issue, c *call) any { return c.assignable(i.repo) },
	})
	s.mutation("replaceActorsForAssignable(assignableId actorIds actorLogins)", "assignable: Assignable", func(c *call, in input) (values, error) {
		i := in.issue("assignableId", "")
		named, err := c.accountsNamed(in.texts("actorLogins"))
		if err != nil {
			return nil, err
		}
		return values{"assignable": i}, c.replaceAssignees(i, append(named, loadAll[*account](in, "actorIds", "Assignee")...))
	})
}
