package hub

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

func association(p *post) string {
	switch {
	case p.author == p.repo.owner:
		return "OWNER"
	case !p.repo.hasCollaborator(p.author):
		return "NONE"
	case p.repo.owner.kind == "Organization":
		return "MEMBER"
	}
	return "COLLABORATOR"
}

func countOpen(list []*issue) int { return len(where(list, (*issue).open)) }

func defineIssues(s *schema) {
	type posted = interface{ written() *post }
	define(s, postTypes+" DraftIssue", fields[posted]{
		"body":      func(p posted, _ *call) any { return p.written().body },
		"createdAt": func(p posted, _ *call) any { return p.written().createdAt },
		"updatedAt": func(p posted, _ *call) any { return p.written().updatedAt },
	})
	define(s, postTypes, fields[posted]{
		"url":                    func(p posted, _ *call) any { return p.written().url },
		"bodyHTML":               func(p posted, c *call) any { return either(c.bodyHTML(p.written())) },
		"fullDatabaseId":         func(p posted, _ *call) any { return strconv.Itoa(p.written().serial) },
		"lastEditedAt":           func(p posted, _ *call) any { return p.written().editedAt },
		"includesCreatedEdit":    func(p posted, _ *call) any { return p.written().editor != nil },
		"author: Actor":          func(p posted, _ *call) any { return p.written().author },
		"editor: Actor":          func(p posted, _ *call) any { return p.written().editor },
		"authorAssociation":      func(p posted, _ *call) any { return association(p.written()) },
		"viewerDidAuthor":        func(p posted, c *call) any { return p.written().author == c.by },
		"repository: Repository": func(p posted, _ *call) any { return p.written().repo },
	})
	defineReactions(s)
	minimizable := strings.Join(s.abstract["Minimizable"], " ")
	s.constant(minimizable, false, "isMinimized")
	s.constant(minimizable, nil, "minimizedReason")

	define(s, issueTypes+" DraftIssue", fields[*issue]{
		"title":                     func(i *issue, _ *call) any { return i.title },
		"assignees: UserConnection": func(i *issue, _ *call) any { return i.assignees },
	})
	define(s, issueTypes, fields[*issue]{
		"number": func(i *issue, _ *call) any { return i.number },
		"state":  func(i *issue, _ *call) any { return i.state },
		"closed": func(i *issue, _ *call) any { return !i.open() },
		"locked": func(i *issue, _ *call) any { return i.locked },
		"closedAt": func(i *issue, _ *call) any {
			if i.open() {
				return nil
			}
			return i.closedAt
		},
		"labels(orderBy): LabelConnection": func(i *issue, c *call) any { return c.sortLabels(i.labels) },
		"comments: IssueCommentConnection": func(i *issue, _ *call) any { return i.comments },
		"projectItems(includeArchived): ProjectV2ItemConnection": func(i *issue, c *call) any {
			return where(i.items, func(it *item) bool { return !it.archived || c.args["includeArchived"] != false })
		},
	})
	s.constant(issueTypes, nil, "milestone: Milestone")
	s.constant("Issue", nil, "issueType: IssueType")
	define(s, "Issue", fields[*issue]{
		"stateReason":                func(i *issue, _ *call) any { return orNull(i.stateReason) },
		"parent: Issue":              func(i *issue, _ *call) any { return i.parent },
		"subIssues: IssueConnection": func(i *issue, _ *call) any { return i.subIssues },
		"blockedBy: IssueConnection": func(i *issue, _ *call) any { return directed(i.blockedBy, "DESC") },
		"blocking: IssueConnection":  func(i *issue, _ *call) any { return directed(i.blocking, "DESC") },
		"subIssuesSummary: SubIssuesSummary": func(i *issue, _ *call) any {
			total := len(i.subIssues)
			completed := total - countOpen(i.subIssues)
			return record{"SubIssuesSummary", values{"total": total, "completed": completed, "percentCompleted": 100 * completed / max(total, 1)}}
		},
		"issueDependenciesSummary: IssueDependenciesSummary": func(i *issue, _ *call) any {
			return record{"IssueDependenciesSummary", values{
				"blockedBy": countOpen(i.blockedBy), "totalBlockedBy": len(i.blockedBy),
				"blocking": countOpen(i.blocking), "totalBlocking": len(i.blocking),
			}}
		},
		"closedByPullRequestsReferences(includeClosedPrs): PullRequestConnection": func(i *issue, c *call) any {
			return where(i.closedBy, func(pr *issue) bool { return pr.open() || c.args.flag("includeClosedPrs") })
		},
		"timelineItems(itemTypes since): IssueTimelineItemsConnection": timeline,
	})
	define(s, "PullRequest", fields[*issue]{"timelineItems(itemTypes since): PullRequestTimelineItemsConnection": timeline})
	s.plain("SubIssuesSummary", "total, completed, percentCompleted")
	s.plain("IssueDependenciesSummary", "blockedBy, totalBlockedBy, blocking, totalBlocking")
}

func timeline(i *issue, c *call) any {
	type entry interface {
		object
		ident() identity
	}
	var entries []entry
	wanted, since := c.args.texts("itemTypes"), c.args.time("since")
	add := func(e entry, at time.Time) {
		// LABELED_EVENT names the type LabeledEvent.
		named := func(itemType string) bool {
			return strings.EqualFold(strings.ReplaceAll(itemType, "_", ""), e.typename())
		}
		if !at.Before(since) && (len(wanted) == 0 || slices.ContainsFunc(wanted, named)) {
			entries = append(entries, e)
		}
	}
	for _, e := range i.events {
		add(e, e.at)
	}
	for _, cm := range i.comments {
		add(cm, cm.createdAt)
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.ident().serial - b.ident().serial })
	return entries
}

func defineEvents(s *schema) {
	define(s, eventTypes, fields[*event]{
		"actor: Actor": func(e *event, _ *call) any { return e.actor },
		"createdAt":    func(e *event, _ *call) any { return e.at },
	})
	define(s, "LabeledEvent UnlabeledEvent", fields[*event]{"label: Label": func(e *event, _ *call) any { return e.label }})
	define(s, "AssignedEvent", fields[*event]{"assignee: Assignee": func(e *event, _ *call) any { return e.assignee }})
	define(s, "ClosedEvent", fields[*event]{"stateReason": func(e *event, _ *call) any { return orNull(e.to) }})
	define(s, "RenamedTitleEvent", fields[*event]{
		"previousTitle": func(e *event, _ *call) any { return e.from },
		"currentTitle":  func(e *event, _ *call) any { return e.to },
	})
	s.constant("ProjectV2ItemStatusChangedEvent", false, "wasAutomated") // only the actor tells
	define(s, "ProjectV2ItemStatusChangedEvent", fields[*event]{
		"previousStatus":     func(e *event, _ *call) any { return e.from },
		"status":             func(e *event, _ *call) any { return e.to },
		"project: ProjectV2": func(e *event, _ *call) any { return e.project },
	})
}
