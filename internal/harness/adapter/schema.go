package adapter

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"hb/internal/job"
)

// ResultSchema describes the results that c allows. It names no draft, and
// uses nothing newer than draft-07, the only one that Claude Code accepts.
func ResultSchema(c job.Choices) *jsonschema.Schema {
	s, err := jsonschema.For[job.Result](nil)
	if err != nil {
		panic(err) // only a change to job.Result can cause this
	}
	narrow(s, "outcome", c.Outcomes)
	for _, assignment := range []*jsonschema.Schema{s, s.Properties["subtasks"].Items} {
		narrow(assignment, "persona", c.Personas)
		narrow(assignment, "priority", c.Priorities)
	}
	narrow(s.Properties["points"].Items, "severity", job.Severities())
	if !c.Review {
		drop(s, "points")
	}
	narrow(s.Properties["replies"].Items, "thread", c.Threads)
	if len(c.Threads) == 0 {
		drop(s, "replies")
	}
	if c.Review {
		drop(s, "title", "description")
	}
	narrow(s, "action", c.Actions)
	if len(c.Actions) == 0 {
		drop(s, "reply", "translation", "labels")
	} else {
		drop(s, "next_steps", "title", "description")
	}
	for field, outcomes := range map[string][]job.Outcome{
		"title":       {job.Done},
		"description": {job.Done},
		"question":    {job.Blocked, job.Escalate},
		"plan":        {job.Plan},
		"persona":     {job.Route},
		"priority":    {job.Route},
		"subtasks":    {job.Split},
	} {
		if !slices.ContainsFunc(outcomes, func(o job.Outcome) bool { return slices.Contains(c.Outcomes, o) }) {
			drop(s, field)
		}
	}
	return s
}

func narrow[T ~string](object *jsonschema.Schema, field string, options []T) {
	if len(options) == 0 {
		drop(object, field)
	}
	for _, option := range options {
		object.Properties[field].Enum = append(object.Properties[field].Enum, string(option))
	}
}

func drop(object *jsonschema.Schema, fields ...string) {
	for _, field := range fields {
		delete(object.Properties, field)
	}
	object.PropertyOrder = slices.DeleteFunc(object.PropertyOrder, func(name string) bool { return slices.Contains(fields, name) })
}

// Strict rewrites s for OpenAI's strict mode, where every field is required and an optional one may be null.
func Strict(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Items != nil {
		Strict(s.Items)
	}
	for name, field := range s.Properties {
		Strict(field)
		if slices.Contains(s.Required, name) {
			continue
		}
		if field.Type != "" {
			field.Type, field.Types = "", []string{field.Type, "null"}
		}
		if field.Enum != nil {
			field.Enum = append(field.Enum, nil)
		}
	}
	s.Required = s.PropertyOrder
	return s
}

// AskForResult ends the prompt of a harness that takes no schema.
func AskForResult(c job.Choices) string {
	return "End your output with your result: one JSON object that follows this schema, with nothing after it.\n\n" +
		ToJSON(ResultSchema(c))
}
