package github

import (
	"context"

	"hb/internal/job"
)

// onBoard is all of an issue that takes access to Projects. Without that, one such field would fail the whole query.
type onBoard struct {
	Cards nodes[struct {
		card
		Project struct{ ID string }
	}] `graphql:"projectItems(first: 50)"`
	Moves nodes[struct {
		Moved struct {
			event
			Status       string
			WasAutomated bool
			Project      struct{ ID string }
		} `graphql:"... on ProjectV2ItemStatusChangedEvent"`
	}] `graphql:"timelineItems(last: 50, itemTypes: [PROJECT_V2_ITEM_STATUS_CHANGED_EVENT])"`
}

func (b onBoard) cardIn(project string) card {
	for _, n := range b.Cards.Nodes {
		if n.Project.ID == project {
			return n.card
		}
	}
	return card{}
}

func (b onBoard) movesIn(project string) (moves []job.Change) {
	changed := b.cardIn(project).UpdatedAt
	for _, n := range b.Moves.Nodes {
		if n.Moved.Project.ID != project {
			continue
		}
		move := n.Moved.change(job.Moved, n.Moved.Status)
		move.Automated = move.Automated || n.Moved.WasAutomated
		// The event can be dated seconds late, but no move is newer than the card's last change.
		if !changed.IsZero() {
			move.At = job.Earlier(move.At, changed)
		}
		moves = append(moves, move)
	}
	return moves
}

// readParts sets the AutomatedStatus of the open sub-issues.
func (c *Client) readParts(ctx context.Context, project string, parts []job.Linked) error {
	var open []*job.Linked
	for i := range parts {
		if parts[i].Open {
			open = append(open, &parts[i])
		}
	}
	if len(open) == 0 {
		return nil
	}
	var q struct {
		Nodes []struct {
			Issue onBoard `graphql:"... on Issue"`
		} `graphql:"nodes(ids: $ids)"`
	}
	v := vars{"ids": ids(convert(open, func(l *job.Linked) string { return l.ID })), "priority": priorityVariable("")}
	if err := c.query(ctx, &q, v); err != nil && !Is(err, NotFound) {
		return err
	}
	for i, n := range q.Nodes {
		on := n.Issue.cardIn(project)
		move, _ := job.Issue{History: n.Issue.movesIn(project)}.LastMove()
		if move.Automated && !on.IsArchived && job.SameName(move.Name, on.Status.name()) {
			open[i].AutomatedStatus = move.Name
		}
	}
	return nil
}
