package github

import (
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
