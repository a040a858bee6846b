package hub

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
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
		scopes:   []string{"project", "read:org", "repo"},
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
		if err := r.seedMerging(b); err != nil {
			return err
		}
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

func (r *repo) seedMerging(b Board) error {
	r.mergeMethods, r.deleteBranchOnMerge = b.MergeMethods, b.DeleteBranchOnMerge
	for branch, rules := range b.Rules {
		if err := r.setRules(branch, rules); err != nil {
			return fmt.Errorf("the rules of %s: %w", branch, err)
		}
	}
	return checkMethods(b.MergeMethods...)
}

func (h *Hub) seedProject(b Board) error {
	if b.Project == "none" {
		return nil
	}
	p := h.addProject(h.repos[0].owner, cmp.Or(b.Project, h.repos[0].name))
	p.repos = slices.Clone(h.repos)
	if b.Workflows != nil {
		p.workflows = nil
	}
	for _, text := range b.Workflows {
		w, err := parseWorkflow(text)
		if err != nil {
			return err
		}
		p.workflows = append(p.workflows, w)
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
