package github

import (
	"time"

	"hb/internal/job"
)

type event struct {
	CreatedAt time.Time
	Actor     actor
}

type labelEvent struct {
	event
	Label named
}

type timelineItem struct {
	Typename  string     `graphql:"__typename"`
	Labeled   labelEvent `graphql:"... on LabeledEvent"`
	Unlabeled labelEvent `graphql:"... on UnlabeledEvent"`
	Assigned  event      `graphql:"... on AssignedEvent"`
	Renamed   event      `graphql:"... on RenamedTitleEvent"`
	Reopened  event      `graphql:"... on ReopenedEvent"`
	Moved     struct {
		event
		Status       string
		WasAutomated bool
		Project      struct{ ID string }
	} `graphql:"... on ProjectV2ItemStatusChangedEvent"`
}

func (n timelineItem) convert(project string) (job.Change, bool) {
	change := func(kind job.ChangeKind, e event, name string) job.Change {
		return job.Change{Kind: kind, Name: name, Actor: e.Actor.login(), At: e.CreatedAt}
	}
	switch n.Typename {
	case "LabeledEvent":
		return change(job.Labeled, n.Labeled.event, n.Labeled.Label.Name), true
	case "UnlabeledEvent":
		return change(job.Unlabeled, n.Unlabeled.event, n.Unlabeled.Label.Name), true
	case "AssignedEvent":
		return change(job.Assigned, n.Assigned, ""), true
	case "ReopenedEvent":
		return change(job.Reopened, n.Reopened, ""), true
	case "RenamedTitleEvent":
		return change(job.Renamed, n.Renamed, ""), true
	}
	moved := change(job.Moved, n.Moved.event, n.Moved.Status)
	moved.Automated = n.Moved.WasAutomated
	return moved, n.Moved.Project.ID == project
}
