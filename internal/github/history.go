package github

import (
	"time"

	"hb/internal/job"
)

// automation is the actor of a Project's own workflows. Nothing else tells their changes from a person's.
const automation = "github-project-automation"

type event struct {
	CreatedAt time.Time
	Actor     actor
}

func (e event) change(kind job.ChangeKind, name string) job.Change {
	login := e.Actor.login()
	return job.Change{Kind: kind, Name: name, Actor: login, At: e.CreatedAt, Automated: login == automation || login == automation+"[bot]"}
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
	Closed    event      `graphql:"... on ClosedEvent"`
}

func (n timelineItem) convert() job.Change {
	switch n.Typename {
	case "LabeledEvent":
		return n.Labeled.change(job.Labeled, n.Labeled.Label.Name)
	case "UnlabeledEvent":
		return n.Unlabeled.change(job.Unlabeled, n.Unlabeled.Label.Name)
	case "AssignedEvent":
		return n.Assigned.change(job.Assigned, "")
	case "ReopenedEvent":
		return n.Reopened.change(job.Reopened, "")
	case "ClosedEvent":
		return n.Closed.change(job.Closed, "")
	case "RenamedTitleEvent":
		return n.Renamed.change(job.Renamed, "")
	}
	return job.Change{}
}
