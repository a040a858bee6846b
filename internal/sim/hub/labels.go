package hub

import (
	"cmp"
	"slices"
	"strconv"
)

func (h *Hub) ensureLabel(r *repo, name string) *label {
	l := r.label(name)
	if l == nil {
		l = &label{identity: h.identify("LA"), name: name, color: "ededed", createdAt: h.now()}
		r.labels, h.nodes[l.id] = append(r.labels, l), l
	}
	return l
}

func (c *call) createLabel(r *repo, name, color, description string) (*label, error) {
	if err := cmp.Or(c.need(r, write, "CreateLabel"), checkText("Name", name, 50), checkLength("Description", description, 100)); err != nil {
		return nil, err
	}
	if r.label(name) != nil {
		return nil, unprocessable("Name has already been taken")
	}
	if _, err := strconv.ParseUint(color, 16, 24); err != nil || len(color) != 6 {
		return nil, unprocessable("Color is invalid")
	}
	l := c.ensureLabel(r, name)
	l.color, l.description = color, description
	return l, nil
}

// owns refuses the labels of another repository.
func (r *repo) owns(labels []*label) error {
	for _, l := range labels {
		if !slices.Contains(r.labels, l) {
			return unknownID(l.id)
		}
	}
	return nil
}

func (c *call) putLabel(i *issue, l *label) {
	if !slices.Contains(i.labels, l) {
		i.labels = append(i.labels, l)
		c.record(i, event{kind: "LabeledEvent", label: l})
	}
}

func (c *call) addLabels(i *issue, labels []*label) error {
	if err := cmp.Or(c.need(i.repo, triage, "AddLabelsToLabelable"), i.repo.owns(labels)); err != nil {
		return err
	}
	for _, l := range labels {
		c.putLabel(i, l)
	}
	return nil
}

func (c *call) removeLabels(i *issue, labels []*label) error {
	if err := cmp.Or(c.need(i.repo, triage, "RemoveLabelsFromLabelable"), i.repo.owns(labels)); err != nil {
		return err
	}
	for _, l := range labels {
		if slices.Contains(i.labels, l) {
			i.labels = without(i.labels, l)
			c.record(i, event{kind: "UnlabeledEvent", label: l})
		}
	}
	return nil
}

func (c *call) replaceLabels(i *issue, labels []*label) error {
	if err := c.addLabels(i, labels); err != nil {
		return err
	}
	return c.removeLabels(i, where(i.labels, func(l *label) bool { return !slices.Contains(labels, l) }))
}
