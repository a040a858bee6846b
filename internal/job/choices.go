package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Choices is what a result may name in one job.
type Choices struct {
	Outcomes   []Outcome `json:"outcomes"`
	Personas   []string  `json:"personas,omitempty"`
	Priorities []string  `json:"priorities,omitempty"`
	Review     bool      `json:"review,omitempty"`  // the result may have points
	Actions    []Action  `json:"actions,omitempty"` // of triage
	// Threads are the review threads that it may reply in, and Awaiting those in which a person expects that.
	Threads  []string `json:"threads,omitempty"`
	Awaiting []string `json:"awaiting,omitempty"`
	Labels   []string `json:"labels,omitempty"`
}

// Check returns r with its names spelled as in c, or an error, worded for the
// agent, that says what is wrong with it.
func (c Choices) Check(r Result) (Result, error) {
	var errs []error
	need := func(field, value string) {
		if strings.TrimSpace(value) == "" {
			errs = append(errs, fmt.Errorf("%q is required", field))
		}
	}
	need("outcome", string(r.Outcome))
	need("summary", r.Summary)
	errs = append(errs, choose("outcome", &r.Outcome, c.Outcomes), c.checkTriage(&r))
	r.Points = slices.Clone(r.Points)
	if !c.Review {
		r.Points = nil
	}
	if len(r.Points) > MaxPoints {
		errs = append(errs, fmt.Errorf(`"points" may list up to %d, not %d`, MaxPoints, len(r.Points)))
	}
	for i, p := range r.Points {
		need("severity", p.Severity)
		need("comment", p.Comment)
		errs = append(errs, choose("severity", &r.Points[i].Severity, Severities()))
	}
	r.Replies = slices.Clone(r.Replies)
	if len(c.Threads) == 0 {
		r.Replies = nil
	}
	for i, reply := range r.Replies {
		need("thread", reply.Thread)
		need("text", reply.Text)
		errs = append(errs, choose("thread", &r.Replies[i].Thread, c.Threads))
	}
	switch r.Outcome {
	case Blocked, Escalate:
		need("question", r.Question)
	case Plan:
		need("plan", r.Plan)
	case Route:
		need("persona", r.Persona)
		errs = append(errs, c.checkAssignment(&r.Persona, &r.Priority))
	case Split:
		if n := len(r.Subtasks); n == 0 || n > MaxSubtasks {
			errs = append(errs, fmt.Errorf(`"subtasks" must list 1 to %d parts, not %d`, MaxSubtasks, n))
		}
		r.Subtasks = slices.Clone(r.Subtasks)
		for i := range r.Subtasks {
			s := &r.Subtasks[i]
			need("title", s.Title)
			errs = append(errs, c.checkAssignment(&s.Persona, &s.Priority))
			if slices.ContainsFunc(s.After, func(n int) bool { return n < 1 || n > i }) {
				errs = append(errs, fmt.Errorf(`"after" of part %d may name only earlier parts, counted from 1`, i+1))
			}
		}
	}
	return r, errors.Join(errs...)
}

func (c Choices) checkAssignment(persona, priority *string) error {
	// A priority is a hint: one that the board lacks is not worth another model call.
	if choose("priority", priority, c.Priorities) != nil {
		*priority = ""
	}
	return choose("persona", persona, c.Personas)
}

func choose[T ~string](field string, value *T, options []T) error {
	if *value == "" {
		return nil
	}
	i := slices.IndexFunc(options, func(o T) bool { return SameName(string(o), string(*value)) })
	if i < 0 {
		return fmt.Errorf("%q must be one of %q, not %q", field, options, *value)
	}
	*value = options[i]
	return nil
}

// checkTriage holds a result to the actions and labels on offer.
func (c Choices) checkTriage(r *Result) error {
	if len(c.Actions) == 0 {
		r.Action, r.Reply, r.Translation, r.Labels = "", "", "", nil
		return nil
	}
	var labels []string
	for _, label := range r.Labels {
		if i := IndexName(c.Labels, label); i >= 0 && !slices.Contains(labels, c.Labels[i]) {
			labels = append(labels, c.Labels[i])
		}
	}
	r.Labels = labels
	if r.Action == "" {
		return fmt.Errorf("%q is required", "action")
	}
	return choose("action", &r.Action, c.Actions)
}
