package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"hb/heartbeat/job"
)

// resultSchema describes the results that c allows. It names no draft, and
// uses nothing newer than draft-07, the only one that Claude Code accepts.
func resultSchema(c job.Choices) *jsonschema.Schema {
	s, err := jsonschema.For[job.Result](nil)
	if err != nil {
		panic(err) // only a change to job.Result can cause this
	}
	narrow(s, "outcome", c.Outcomes)
	for _, assignment := range []*jsonschema.Schema{s, s.Properties["subtasks"].Items} {
		narrow(assignment, "persona", c.Personas)
		narrow(assignment, "priority", c.Priorities)
	}
	if narrow(s.Properties["points"].Items, "severity", job.Severities()); !c.Review {
		drop(s, "points")
	}
	if narrow(s, "action", c.Actions); len(c.Actions) == 0 {
		drop(s, "reply", "translation", "labels")
	} else {
		drop(s, "next_steps", "title")
	}
	for field, outcomes := range map[string][]job.Outcome{
		"title":    {job.Done},
		"question": {job.Blocked, job.Escalate},
		"plan":     {job.Plan},
		"persona":  {job.Route},
		"priority": {job.Route},
		"subtasks": {job.Split},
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

// strict rewrites s for OpenAI's strict mode, where every field is required and an optional one may be null.
func strict(s *jsonschema.Schema) *jsonschema.Schema {
	if s.Items != nil {
		strict(s.Items)
	}
	for name, field := range s.Properties {
		strict(field)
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

// askForResult ends the prompt of a harness that takes no schema.
func askForResult(c job.Choices) string {
	return "End your output with your result: one JSON object that follows this schema, with nothing after it.\n\n" +
		toJSON(resultSchema(c))
}

// toJSON encodes a value of hb's own making, which cannot fail.
func toJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// maxObjects bounds the search for a result, which hostile text could make quadratic.
const maxObjects = 200

// lastResult finds the last JSON object in text that is meant as a result, and returns it and what follows it.
func lastResult(text []byte) (object, rest []byte) {
	var starts []int
	for i := len(text) - 1; i >= 0 && len(starts) < maxObjects; i-- {
		if text[i] == '{' && bytes.HasPrefix(bytes.TrimLeft(text[i+1:], " \t\r\n"), []byte{'"'}) {
			starts = append(starts, i)
		}
	}
	end := 0
	for _, start := range slices.Backward(starts) {
		if start < end {
			continue // part of the object before
		}
		var fields struct{ Outcome, Summary json.RawMessage }
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		if decoder.Decode(&fields) != nil {
			continue
		}
		end = start + int(decoder.InputOffset())
		if fields.Outcome != nil || fields.Summary != nil && object == nil {
			object, rest = text[start:end], text[end:]
		}
	}
	return object, rest
}

// decodeResult returns a checked result, or an error worded for the agent.
func decodeResult(object []byte, c job.Choices) (*job.Result, error) {
	var r job.Result
	err := json.Unmarshal(object, &r)
	if err == nil {
		r, err = c.Check(r)
	}
	if err != nil {
		return nil, fmt.Errorf("the result was not valid: %w", err)
	}
	return &r, nil
}
