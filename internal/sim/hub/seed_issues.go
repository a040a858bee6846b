package hub

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// seedIssues links the issues in a second pass, as one may name a later one.
func (h *Hub) seedIssues(b Board) error {
	made := make([][]*issue, len(b.Issues))
	for n, spec := range b.Issues {
		spec.Repo, spec.QueuedBy = cmp.Or(spec.Repo, b.Repo), cmp.Or(spec.QueuedBy, b.QueuedBy)
		for range max(spec.Count, 1) {
			i, err := h.seedIssue(spec)
			if err != nil {
				return fmt.Errorf("issue %d in the list: %w", n+1, err)
			}
			made[n], spec.Number = append(made[n], i), 0
			if i.number > 0 {
				spec.Number = i.number + 1
			}
		}
	}
	for n, spec := range b.Issues {
		for _, i := range made[n] {
			if err := h.seedLinks(i, spec); err != nil {
				return fmt.Errorf("issue %d in the list: %w", n+1, err)
			}
		}
	}
	return nil
}

func (h *Hub) seedIssue(spec BoardIssue) (*issue, error) {
	r := h.repo(spec.Repo)
	if r == nil {
		return nil, fmt.Errorf("repo is %q: add it to repos", spec.Repo)
	}
	if err := errors.Join(
		oneOf("kind", cmp.Or(spec.Kind, "issue"), "issue", "draft", "pull", "redacted"),
		oneOf("state", cmp.Or(spec.State, "open"), "open", "closed"),
	); err != nil {
		return nil, err
	}
	if spec.Number < 0 || r.byNumber[spec.Number] != nil {
		return nil, fmt.Errorf("number %d is taken or negative", spec.Number)
	}
	author, queuer := h.as(spec.Author), h.as(spec.QueuedBy)
	i := author.newIssue(r, spec.Title, spec.Body)
	i.number = spec.Number
	switch spec.Kind {
	case "draft":
		i.kind, i.number = "DraftIssue", 0
	case "redacted": // It lives where no user can look.
	case "pull":
		i.kind = "PullRequest"
		h.publish(i)
		head := "change-" + strconv.Itoa(i.number)
		i.pull = &pull{headRepo: r, head: head, base: r.defaultBranch}
		if err := author.commitFiles(r, head, r.defaultBranch, spec.Title, map[string]string{head: spec.Title}); err != nil {
			return nil, err
		}
		if err := author.follow(r); err != nil {
			return nil, err
		}
	default:
		h.publish(i)
	}
	if spec.State == "closed" {
		queuer.setClosed(i, "COMPLETED")
	}
	for _, name := range spec.Labels {
		queuer.putLabel(i, h.ensureLabel(r, name))
	}
	for _, login := range spec.Assignees {
		queuer.putAssignee(i, h.account(login))
	}
	for _, cm := range spec.Comments {
		h.as(cm.Author).putComment(i, cm.Body)
	}
	if len(h.projects) == 0 || spec.OnBoard != nil && !*spec.OnBoard {
		return i, nil
	}
	it := h.putItem(h.projects[0], i)
	it.archived, it.redacted = spec.Archived, spec.Kind == "redacted"
	for _, v := range [][2]string{{"Status", spec.Status}, {"Priority", spec.Priority}} {
		if v[1] == "" {
			continue
		}
		f, o, err := it.project.choice(v[0], v[1])
		if err != nil {
			return nil, err
		}
		queuer.putValue(it, f, o)
	}
	return i, nil
}

func (h *Hub) seedLinks(i *issue, spec BoardIssue) error {
	if i.pull != nil {
		h.linkIssues(i)
	}
	if spec.Parent != "" {
		parent, err := h.issueAt(i.repo, spec.Parent)
		if err != nil {
			return err
		}
		adopt(parent, i)
	}
	for _, ref := range spec.BlockedBy {
		blocker, err := h.issueAt(i.repo, ref)
		if err != nil {
			return err
		}
		putBlocker(i, blocker)
	}
	return nil
}
