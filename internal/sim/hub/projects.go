package hub

import (
	"cmp"
	"fmt"
	"strings"
)

func (p *project) levelOf(a *account) level {
	if a == p.owner {
		return admin
	}
	if a.within == p.owner {
		return write
	}
	return max(a.level, read)
}

func (c *call) needProject(p *project, action string) error {
	if p.levelOf(c.by) < write {
		return c.forbidden(action)
	}
	return nil
}

func (h *Hub) projectsOf(owner *account) []*project {
	return where(h.projects, func(p *project) bool { return p.owner == owner })
}

func (h *Hub) addProject(owner *account, title string) *project {
	p := &project{
		identity: h.identify("PVT"), owner: owner, number: len(h.projectsOf(owner)) + 1,
		title: title, updatedAt: h.now(), workflows: builtInWorkflows(),
	}
	h.projects, h.nodes[p.id] = append(h.projects, p), p
	h.addField(p, "Title", "TITLE")
	h.addField(p, "Status", "SINGLE_SELECT").options = h.namedOptions("Todo", "In Progress", "Done")
	h.addField(p, "Labels", "LABELS")
	return p
}

func (c *call) createProject(owner *account, title string) (*project, error) {
	if owner != c.by && (owner.kind != "Organization" || c.by.level < write) {
		return nil, c.forbidden("CreateProjectV2")
	}
	if err := checkText("Title", title, maxTitle); err != nil {
		return nil, err
	}
	return c.addProject(owner, title), nil
}

func (c *call) linkProject(p *project, r *repo) error {
	if err := cmp.Or(c.needProject(p, "LinkProjectV2ToRepository"), c.need(r, write, "LinkProjectV2ToRepository")); err != nil {
		return err
	}
	if p.owner != r.owner {
		return unprocessable("Only projects owned by the same owner as the repository can be linked.")
	}
	p.repos = append(without(p.repos, r), r)
	return nil
}

func (h *Hub) addField(p *project, name, dataType string) *field {
	f := &field{identity: h.identify("PVTF"), project: p, name: name, dataType: dataType}
	p.fields, h.nodes[f.id] = append(p.fields, f), f
	return f
}

func (h *Hub) newOptionID() string { return fmt.Sprintf("%08x", h.identify("").serial) }

func (h *Hub) namedOptions(names ...string) []*option {
	var options []*option
	for _, name := range names {
		options = append(options, &option{id: h.newOptionID(), name: name, color: "GRAY"})
	}
	return options
}

// setOptions replaces them all. Items hold option ids, so an option that
// comes without its id loses its items.
func (h *Hub) setOptions(f *field, options []*option) {
	for _, o := range options {
		if f.option(o.id) == nil {
			o.id = h.newOptionID()
		}
	}
	f.options, f.project.updatedAt = options, h.now()
}

func (c *call) createField(p *project, name, dataType string, options []*option) (*field, error) {
	if err := cmp.Or(c.needProject(p, "CreateProjectV2Field"), checkText("Name", name, maxTitle)); err != nil {
		return nil, err
	}
	if p.field(name) != nil {
		return nil, unprocessable("Name has already been taken")
	}
	if dataType == "SINGLE_SELECT" && len(options) == 0 {
		return nil, unprocessable("At least one singleSelectOption is required")
	}
	f := c.addField(p, name, dataType)
	c.setOptions(f, options)
	return f, nil
}

func (c *call) updateField(f *field, name string, options []*option) error {
	if err := c.needProject(f.project, "UpdateProjectV2Field"); err != nil {
		return err
	}
	if f.issueField != nil {
		return unprocessable("An issue field cannot be changed through a project")
	}
	f.name = cmp.Or(name, f.name)
	if len(options) > 0 {
		c.setOptions(f, options)
	}
	return nil
}

// choice finds a field and one of its options by name.
func (p *project) choice(fieldName, optionName string) (*field, *option, error) {
	f := p.field(fieldName)
	if f == nil || f.optionNamed(optionName) == nil {
		return nil, nil, fmt.Errorf("the Project has no %s called %q: add it to the board's fields", fieldName, optionName)
	}
	return f, f.optionNamed(optionName), nil
}

func (h *Hub) putItem(p *project, i *issue) *item {
	it := i.itemIn(p)
	if it == nil {
		now := h.now()
		it = &item{identity: h.identify("PVTI"), project: p, content: i, createdAt: now, updatedAt: now}
		p.items, i.items = append(p.items, it), append(i.items, it)
		p.updatedAt, h.nodes[it.id] = now, it
		h.automateItem(it, "added")
	}
	return it
}

func (c *call) addItem(p *project, i *issue) (*item, error) {
	if err := c.needProject(p, "AddProjectV2ItemById"); err != nil {
		return nil, err
	}
	return c.putItem(p, i), nil
}

func (h *Hub) dropItem(it *item) {
	it.project.items, it.content.items = without(it.project.items, it), without(it.content.items, it)
	it.project.updatedAt = h.now()
	delete(h.nodes, it.id)
}

func putOption(values *map[*field]string, f *field, id string) {
	if *values == nil {
		*values = map[*field]string{}
	}
	(*values)[f] = id
}

func (c *call) putValue(it *item, f *field, o *option) {
	if it.value(f) == o {
		return
	}
	if f.name == "Status" {
		c.record(it.content, event{kind: "ProjectV2ItemStatusChangedEvent", project: it.project, from: it.valueName(f.name), to: o.name})
		if strings.EqualFold(o.name, "Done") {
			c.autoClose(it)
		}
	}
	if f.issueField != nil {
		putOption(&it.content.values, f, o.id)
	} else {
		putOption(&it.values, f, o.id)
	}
	it.updatedAt, it.project.updatedAt = c.now(), c.now()
}

func (c *call) mayChangeValue(it *item, f *field, action string) error {
	if err := c.needProject(it.project, action); err != nil {
		return err
	}
	switch {
	case f.project != it.project:
		return unknownID(f.id)
	case it.archived:
		return unprocessable("The item is archived and cannot be updated")
	case f.issueField != nil:
		return unprocessable("Issue field values cannot be updated through the project: use setIssueFieldValue")
	}
	return nil
}

func (c *call) updateValue(it *item, f *field, optionID string) error {
	if err := c.mayChangeValue(it, f, "UpdateProjectV2ItemFieldValue"); err != nil {
		return err
	}
	if f.option(optionID) == nil {
		return failure("VALIDATION", "The single select option Id does not belong to the field")
	}
	c.putValue(it, f, f.option(optionID))
	return nil
}

func (c *call) clearValue(it *item, f *field) error {
	if err := c.mayChangeValue(it, f, "ClearProjectV2ItemFieldValue"); err != nil {
		return err
	}
	if it.value(f) != nil {
		c.putValue(it, f, &option{})
	}
	return nil
}

func (c *call) updateIssueField(i *issue, f *field, optionID string) error {
	if err := c.need(i.repo, triage, "SetIssueFieldValue"); err != nil {
		return err
	}
	if f.option(optionID) == nil {
		return unknownID(optionID)
	}
	putOption(&i.values, f, optionID)
	return nil
}
