package hub

import (
	"cmp"
	"strconv"
)

func (c *call) putComment(i *issue, body string) *comment {
	cm := &comment{c.newPost("IC", i.repo, body)}
	cm.url = i.url + "#issuecomment-" + strconv.Itoa(cm.serial)
	i.comments, i.updatedAt, c.nodes[cm.id] = append(i.comments, cm), cm.createdAt, cm
	return cm
}

// comment refuses everyone on a locked issue. GitHub lets some writers
// through, but a client has to cope with the refusal.
func (c *call) comment(i *issue, body string) (*comment, error) {
	if err := cmp.Or(c.need(i.repo, read, "AddComment"), checkText("Body", body, maxBody)); err != nil {
		return nil, err
	}
	if i.locked {
		return nil, unprocessable("Unable to create comment because issue is locked.")
	}
	return c.putComment(i, body), nil
}

func (c *call) editComment(i *issue, cm *comment, body string) error {
	if err := cmp.Or(c.needOrOwn(&cm.post, write, "UpdateIssueComment"), checkText("Body", body, maxBody)); err != nil {
		return err
	}
	c.setBody(&cm.post, body)
	i.updatedAt = c.now()
	return nil
}

func (c *call) deleteComment(i *issue, cm *comment) error {
	if err := c.needOrOwn(&cm.post, write, "DeleteIssueComment"); err != nil {
		return err
	}
	i.comments, i.updatedAt = without(i.comments, cm), c.now()
	delete(c.nodes, cm.id)
	return nil
}
