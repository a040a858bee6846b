package hub

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The methods named put… and set… make a change. The others first check what
// GitHub checks.

const (
	maxBody      = 65536
	maxTitle     = 256
	maxSubIssues = 100
)

func checkLength(what, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return unprocessable("%s is too long (maximum is %d characters)", what, limit)
	}
	return nil
}

func checkText(what, text string, limit int) error {
	if strings.TrimSpace(text) == "" {
		return unprocessable("%s can't be blank", what)
	}
	return checkLength(what, text, limit)
}

// issueAt finds "N" in r, or "owner/repo#N".
func (h *Hub) issueAt(r *repo, ref string) (*issue, error) {
	name, number, qualified := strings.Cut(ref, "#")
	if !qualified {
		number = ref
	} else if name != "" {
		r = h.repo(name)
	}
	n, _ := strconv.Atoi(number)
	if r == nil || r.byNumber[n] == nil {
		return nil, fmt.Errorf("there is no issue or pull request %q", ref)
	}
	return r.byNumber[n], nil
}

func (c *call) newPost(prefix string, r *repo, body string) post {
	now := c.now()
	return post{identity: c.identify(prefix), repo: r, body: body, author: c.by, createdAt: now, updatedAt: now}
}

func (c *call) newIssue(r *repo, title, body string) *issue {
	return &issue{post: c.newPost("I", r, body), kind: "Issue", title: title, state: "OPEN"}
}

// publish files i in its repository, under the next number unless it has one.
func (h *Hub) publish(i *issue) {
	r, path := i.repo, "/issues/"
	if i.kind == "PullRequest" {
		i.id, path = "PR_"+strconv.Itoa(i.serial), "/pull/"
		r.pulls = append(r.pulls, i)
	}
	i.number = cmp.Or(i.number, r.lastNumber+1)
	i.url = webURL + r.nameWithOwner + path + strconv.Itoa(i.number)
	r.lastNumber = max(r.lastNumber, i.number)
	r.issues = append(r.issues, i)
	r.byNumber[i.number], h.nodes[i.id] = i, i
}

func (c *call) record(i *issue, e event) {
	e.identity, e.actor, e.at = c.identify("E"), c.by, c.now()
	i.events = append(i.events, &e)
	if e.project == nil {
		i.updatedAt = e.at
	} else if c.stopped.IsZero() {
		e.at = e.at.Add(lateness)
	}
}

// openIssue drops labels and assignees that the author may not set, silently,
// as GitHub does.
func (c *call) openIssue(r *repo, title, body string, labels []*label, assignees []*account) (*issue, error) {
	if err := cmp.Or(c.need(r, read, "CreateIssue"), checkText("Title", title, maxTitle), checkLength("Body", body, maxBody), r.owns(labels)); err != nil {
		return nil, err
	}
	i := c.newIssue(r, title, body)
	c.publish(i)
	if r.levelOf(c.by) < triage {
		return i, nil
	}
	return i, cmp.Or(c.addLabels(i, labels), c.assign(i, assignees))
}

func (c *call) setBody(p *post, body string) {
	if p.body != body {
		p.body, p.editor, p.editedAt, p.updatedAt = body, c.by, c.now(), c.now()
	}
}

func (c *call) edit(i *issue, title, body string) error {
	if err := cmp.Or(c.needOrOwn(&i.post, write, "Update"+i.kind), checkText("Title", title, maxTitle), checkLength("Body", body, maxBody)); err != nil {
		return err
	}
	if title != i.title {
		c.record(i, event{kind: "RenamedTitleEvent", from: i.title, to: title})
		i.title = title
	}
	c.setBody(&i.post, body)
	if i.pull != nil {
		c.linkIssues(i)
	}
	return nil
}

func (c *call) setClosed(i *issue, reason string) {
	if !i.open() {
		return
	}
	i.state, i.stateReason, i.closedAt = "CLOSED", reason, c.now()
	leaveQueue(i)
	c.record(i, event{kind: "ClosedEvent", to: reason})
	c.automate(i, "closed")
}

func (c *call) close(i *issue, reason string) error {
	if err := c.needOrOwn(&i.post, triage, "Close"+i.kind); err != nil {
		return err
	}
	c.setClosed(i, cmp.Or(reason, "COMPLETED"))
	return nil
}

func (c *call) reopen(i *issue) error {
	if err := c.needOrOwn(&i.post, triage, "Reopen"+i.kind); err != nil || i.open() {
		return err
	}
	if i.state == "MERGED" {
		return unprocessable("A merged pull request cannot be reopened")
	}
	i.state, i.stateReason = "OPEN", "REOPENED"
	c.record(i, event{kind: "ReopenedEvent"})
	return nil
}

func (c *call) lock(i *issue, locked bool) error {
	if err := c.need(i.repo, write, "LockLockable"); err != nil {
		return err
	}
	i.locked, i.updatedAt = locked, c.now()
	return nil
}

func (c *call) deleteIssue(i *issue) error {
	if err := c.need(i.repo, admin, "DeleteIssue"); err != nil {
		return err
	}
	if i.pull != nil {
		return unprocessable("A pull request cannot be deleted")
	}
	for _, it := range i.items {
		c.dropItem(it)
	}
	for _, cm := range i.comments {
		delete(c.nodes, cm.id)
	}
	unlink(i)
	i.repo.issues = without(i.repo.issues, i)
	delete(i.repo.byNumber, i.number)
	delete(c.nodes, i.id)
	return nil
}
