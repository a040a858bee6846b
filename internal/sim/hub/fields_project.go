package hub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (p *project) url() string {
	section := "users/"
	if p.owner.kind == "Organization" {
		section = "orgs/"
	}
	return webURL + section + p.owner.login + "/projects/" + strconv.Itoa(p.number)
}

func (c *call) projectsLinkedTo(r *repo) []*project {
	return where(c.projects, func(p *project) bool { return slices.Contains(p.repos, r) })
}

func (c *call) listProjects(list []*project) []*project {
	query := strings.ToLower(c.args.text("query"))
	list = where(list, func(p *project) bool { return query == "is:open" || strings.Contains(strings.ToLower(p.title), query) })
	return directed(list, cmp.Or(c.args.object("orderBy").text("direction"), "DESC"))
}

func (c *call) numberedProject(list []*project) any {
	number := c.args.number("number")
	if p := find(list, func(p *project) bool { return p.number == number }); p != nil {
		return p
	}
	return notFound("a ProjectV2 with the number %d.", number)
}

func defineProjects(s *schema) {
	const one, all = "projectV2(number): ProjectV2", "projectsV2(query orderBy): ProjectV2Connection"
	define(s, ownerTypes, fields[*account]{
		one: func(a *account, c *call) any { return c.numberedProject(c.projectsOf(c.account(a.login))) },
		all: func(a *account, c *call) any { return c.listProjects(c.projectsOf(c.account(a.login))) },
	})
	define(s, "Repository", fields[*repo]{
		one: func(r *repo, c *call) any { return c.numberedProject(c.projectsLinkedTo(r)) },
		all: func(r *repo, c *call) any { return c.listProjects(c.projectsLinkedTo(r)) },
	})
	define(s, "ProjectV2", fields[*project]{
		"number":                func(p *project, _ *call) any { return p.number },
		"title":                 func(p *project, _ *call) any { return p.title },
		"url":                   func(p *project, _ *call) any { return p.url() },
		"resourcePath":          func(p *project, _ *call) any { return "/" + strings.TrimPrefix(p.url(), webURL) },
		"updatedAt":             func(p *project, _ *call) any { return p.updatedAt },
		"viewerCanUpdate":       func(p *project, c *call) any { return p.levelOf(c.by) >= write },
		"owner: ProjectV2Owner": func(p *project, _ *call) any { return p.owner },

		"repositories: RepositoryConnection":                           func(p *project, _ *call) any { return p.repos },
		"fields: ProjectV2FieldConfigurationConnection":                func(p *project, _ *call) any { return p.fields },
		"items(query orderBy archivedStates): ProjectV2ItemConnection": func(p *project, c *call) any { return c.filterItems(p) },
		"workflows: ProjectV2WorkflowConnection":                       func(p *project, _ *call) any { return p.workflows },
		"field(name): ProjectV2FieldConfiguration": func(p *project, c *call) any {
			if f := p.fieldSpelled(c.args.text("name")); f != nil {
				return f
			}
			return notFound("a Unions::ProjectV2FieldConfiguration with the name %s", c.args.text("name"))
		},
	})
	define(s, "ProjectV2Workflow", fields[workflow]{"name": func(w workflow, _ *call) any { return w.name }})
	s.constant("ProjectV2Workflow", true, "enabled")
	s.constant("ProjectV2", false, "closed")
	s.constant("ProjectV2", true, "public")
	s.constant("ProjectV2", nil, "shortDescription", "readme")
	defineColumns(s)
	defineItems(s)
}

func defineColumns(s *schema) {
	define(s, fieldTypes, fields[*field]{
		"name":                    func(f *field, _ *call) any { return f.name },
		"dataType":                func(f *field, _ *call) any { return f.dataType },
		"isIssueField":            func(f *field, _ *call) any { return f.issueField != nil },
		"issueField: IssueFields": func(f *field, _ *call) any { return f.issueField },
		"project: ProjectV2":      func(f *field, _ *call) any { return f.project },
	})
	define(s, "ProjectV2SingleSelectField", fields[*field]{
		"options: ProjectV2SingleSelectFieldOption": func(f *field, _ *call) any {
			if f.issueField != nil { // they are under issueField
				return []*option{}
			}
			return f.options
		},
	})
	define(s, "ProjectV2SingleSelectFieldOption", fields[*option]{
		"id":          func(o *option, _ *call) any { return o.id },
		"name":        func(o *option, _ *call) any { return o.name },
		"color":       func(o *option, _ *call) any { return o.color },
		"description": func(o *option, _ *call) any { return o.description },
	})
	define(s, "IssueFieldSingleSelect", fields[*issueField]{
		"name": func(f *issueField, _ *call) any { return f.field.name },
		"options: IssueFieldSingleSelectOption": func(f *issueField, _ *call) any {
			return mapped(f.field.options, func(o *option) record {
				return record{"IssueFieldSingleSelectOption", values{"id": o.id, "name": o.name}}
			})
		},
	})
	s.plain("IssueFieldSingleSelectOption", "id, name")
}

func defineItems(s *schema) {
	define(s, "ProjectV2Item", fields[*item]{
		"isArchived":         func(it *item, _ *call) any { return it.archived },
		"createdAt":          func(it *item, _ *call) any { return it.createdAt },
		"updatedAt":          func(it *item, _ *call) any { return it.updatedAt },
		"project: ProjectV2": func(it *item, _ *call) any { return it.project },
		"type": func(it *item, c *call) any {
			switch {
			case c.hidden(it):
				return "REDACTED"
			case it.content.kind == "DraftIssue":
				return "DRAFT_ISSUE"
			case it.content.pull != nil:
				return "PULL_REQUEST"
			}
			return "ISSUE"
		},
		"content: ProjectV2ItemContent": func(it *item, c *call) any {
			if c.hidden(it) {
				return nil
			}
			return it.content
		},
		"fieldValueByName(name): ProjectV2ItemFieldValue": func(it *item, c *call) any {
			return c.fieldValue(it, it.project.fieldSpelled(c.args.text("name")))
		},
		"fieldValues: ProjectV2ItemFieldValueConnection": func(it *item, c *call) any {
			return without(mapped(it.project.fields, func(f *field) *record { return c.fieldValue(it, f) }), nil)
		},
	})
	const owner = "field: ProjectV2FieldConfiguration, "
	s.plain("ProjectV2ItemFieldSingleSelectValue", owner+"name, optionId, updatedAt")
	s.plain("ProjectV2ItemFieldTextValue", owner+"text")
	s.plain("ProjectV2ItemFieldLabelValue", owner+"labels: LabelConnection")
	s.plain("ProjectV2ItemIssueFieldValue", owner+"issueFieldValue: ProjectV2IssueFieldValues")
	s.plain("IssueFieldSingleSelectValue", "field: IssueFields, name, value, optionId")
}

func (c *call) hidden(it *item) bool { return it.redacted || it.content.repo.levelOf(c.by) < read }

func (c *call) fieldValue(it *item, f *field) *record {
	switch o := it.value(f); {
	case o != nil && f.issueField != nil:
		value := record{"IssueFieldSingleSelectValue", values{"field": f.issueField, "name": o.name, "value": o.name, "optionId": o.id}}
		return &record{"ProjectV2ItemIssueFieldValue", values{"field": f, "issueFieldValue": value}}
	case o != nil:
		return &record{"ProjectV2ItemFieldSingleSelectValue", values{"field": f, "name": o.name, "optionId": o.id, "updatedAt": it.updatedAt}}
	case f == nil || c.hidden(it):
	case f.dataType == "TITLE":
		return &record{"ProjectV2ItemFieldTextValue", values{"field": f, "text": it.content.title}}
	case f.dataType == "LABELS" && len(it.content.labels) > 0:
		return &record{"ProjectV2ItemFieldLabelValue", values{"field": f, "labels": it.content.labels}}
	}
	return nil
}
