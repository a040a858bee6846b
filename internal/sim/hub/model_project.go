package hub

import (
	"strings"
	"time"
)

type project struct {
	identity
	owner     *account
	number    int
	title     string
	updatedAt time.Time
	repos     []*repo
	fields    []*field
	items     []*item
	workflows []workflow
}

type field struct {
	identity
	project    *project
	name       string
	dataType   string
	options    []*option
	issueField *issueField // set when the values live on the issues
}

type issueField struct {
	identity
	field *field
}

type option struct{ id, name, color, description string }

type item struct {
	identity
	project              *project
	content              *issue
	archived, redacted   bool
	createdAt, updatedAt time.Time
	values               map[*field]string // to option ids
}

func (*project) typename() string { return "ProjectV2" }

func (*issueField) typename() string { return "IssueFieldSingleSelect" }

func (*option) typename() string { return "ProjectV2SingleSelectFieldOption" }

func (*item) typename() string { return "ProjectV2Item" }

func (f *field) typename() string {
	if f.dataType == "SINGLE_SELECT" {
		return "ProjectV2SingleSelectField"
	}
	return "ProjectV2Field"
}

func (p *project) field(name string) *field {
	return find(p.fields, func(f *field) bool { return strings.EqualFold(f.name, name) })
}

// fieldSpelled minds the case, as GraphQL's arguments do.
func (p *project) fieldSpelled(name string) *field {
	return find(p.fields, func(f *field) bool { return f.name == name })
}

func (f *field) optionNamed(name string) *option {
	return find(f.options, func(o *option) bool { return strings.EqualFold(o.name, name) })
}

func (f *field) option(id string) *option {
	return find(f.options, func(o *option) bool { return o.id == id })
}

// value returns nil when the item has none, or there is no such field.
func (it *item) value(f *field) *option {
	switch {
	case f == nil:
		return nil
	case f.issueField != nil:
		return f.option(it.content.values[f])
	}
	return f.option(it.values[f])
}

func (it *item) valueName(field string) string {
	if o := it.value(it.project.field(field)); o != nil {
		return o.name
	}
	return ""
}
