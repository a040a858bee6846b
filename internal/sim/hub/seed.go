package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const defaultUser = "owner"

// New makes a hub that holds b, with its bare repositories under dir.
func New(dir string, b Board) (*Hub, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	h := &Hub{
		dir:      dir,
		schema:   simulated(),
		nodes:    map[string]object{},
		accounts: map[string]*account{},
		tokens:   map[string]*account{},
		jobLogs:  map[int]string{},
		scopes:   []string{"project", "read:org", "repo", "workflow"},
		// The board is an hour old, so that nothing a test does ties with it.
		stopped: time.Now().Add(-time.Hour).UTC().Truncate(time.Second),
	}
	for _, step := range []func(Board) error{h.seedUsers, h.seedRepos, h.seedProject, h.seedIssues} {
		if err := step(b); err != nil {
			return nil, fmt.Errorf("board: %w", err)
		}
	}
	h.stopped = time.Time{}
	return h, nil
}

func (h *Hub) as(login string) *call {
	return &call{Hub: h, by: h.account(cmp.Or(login, defaultUser))}
}

func oneOf(what, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("%s is %q: use one of %s", what, value, strings.Join(choices, ", "))
}

func (h *Hub) grant(login, permission string) error {
	if err := oneOf("the permission of "+login, permission, levelNames[:]...); err != nil {
		return err
	}
	h.account(login).level = level(slices.Index(levelNames[:], permission))
	return nil
}

func (h *Hub) seedUsers(b Board) error {
	h.account(defaultUser).level = admin
	for _, login := range slices.Sorted(maps.Keys(b.Users)) {
		if err := h.grant(login, b.Users[login]); err != nil {
			return err
		}
	}
	return oneOf("owner_type", cmp.Or(b.OwnerType, "organization"), "organization", "user")
}

func (h *Hub) seedRepos(b Board) error {
	for _, full := range append([]string{b.Repo}, b.Repos...) {
		owner, name, _ := strings.Cut(full, "/")
		if owner == "" || name == "" || strings.Contains(name, "/") || !filepath.IsLocal(full) {
			return fmt.Errorf("repo is %q: write it as owner/name", full)
		}
		if h.repo(full) != nil {
			return fmt.Errorf("repo %s is listed twice", full)
		}
		if b.OwnerType != "user" && h.accounts[strings.ToLower(owner)] == nil {
			h.account(owner).kind = "Organization"
		}
		r := h.addRepo(h.account(owner), name, cmp.Or(b.DefaultBranch, "main"))
		r.private = b.Private
		for _, name := range b.Labels {
			h.ensureLabel(r, name)
		}
		files := b.Files
		if len(files) == 0 {
			files = map[string]string{"README.md": "# " + name + "\n"}
		}
		if err := r.create(); err != nil {
			return err
		}
		if err := h.as(defaultUser).commitFiles(r, r.defaultBranch, "", "Start the project", files); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) seedProject(b Board) error {
	if b.Project == "none" {
		return nil
	}
	p := h.addProject(h.repos[0].owner, cmp.Or(b.Project, h.repos[0].name))
	p.repos = slices.Clone(h.repos)
	if b.Workflows != nil {
		p.workflows = b.Workflows
	}
	for _, w := range p.workflows {
		if err := oneOf("a workflow", w, "closed", "merged", "linked"); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Fields)) {
		f := p.field(name)
		if f == nil {
			f = h.addField(p, name, "SINGLE_SELECT")
		}
		f.options = h.namedOptions(b.Fields[name]...)
	}
	for _, name := range b.IssueFields {
		f := p.field(name)
		if f == nil {
			return fmt.Errorf("issue_fields names %q: add it to fields", name)
		}
		f.issueField = &issueField{h.identify("IFSS"), f}
		h.nodes[f.issueField.id] = f.issueField
	}
	return nil
}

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
		if err := h.follow(r); err != nil {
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
