package hub

import "slices"

// defineUndoMutations has the ones that edit and delete. The contract test cleans up with them.
func defineUndoMutations(s *schema) {
	s.mutation("updateIssueComment(id body)", "issueComment: IssueComment", func(c *call, in input) (values, error) {
		cm := load[*comment](c, in.text("id"), "")
		i := find(cm.repo.issues, func(i *issue) bool { return slices.Contains(i.comments, cm) })
		return values{"issueComment": cm}, c.editComment(i, cm, in.text("body"))
	})
	s.mutation("deleteIssue(issueId)", "repository: Repository", func(c *call, in input) (values, error) {
		i := in.issue("issueId", "Issue")
		return values{"repository": i.repo}, c.deleteIssue(i)
	})
	s.mutation("deleteLabel(id)", "clientMutationId", func(c *call, in input) (values, error) {
		return values{}, c.deleteLabel(load[*label](c, in.text("id"), ""))
	})
	s.mutation("deleteProjectV2Item(projectId itemId)", "deletedItemId", func(c *call, in input) (values, error) {
		it := in.item()
		if err := c.needProject(it.project, "DeleteProjectV2Item"); err != nil {
			return nil, err
		}
		c.dropItem(it)
		return values{"deletedItemId": it.id}, nil
	})
}

func (c *call) deleteLabel(l *label) error {
	r := find(c.repos, func(r *repo) bool { return slices.Contains(r.labels, l) })
	if err := c.need(r, write, "DeleteLabel"); err != nil {
		return err
	}
	for _, i := range r.issues {
		i.labels = without(i.labels, l)
	}
	r.labels = without(r.labels, l)
	delete(c.nodes, l.id)
	return nil
}
