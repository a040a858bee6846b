package hub

import (
	"strings"
)

// input is the input object of the mutation being run.
type input struct {
	args
	c *call
}

// badID ends a mutation at the first id that names no node of the right type.
// It saves each of them an error check per id.
type badID struct{ error }

// load finds a node whose type matches kind, which may be an interface.
func load[T object](c *call, id, kind string) T {
	o, err := c.node(id)
	if t, ok := o.(T); err == nil && ok && c.schema.is(o.typename(), kind) {
		return t
	}
	panic(badID{unknownID(id)})
}

func loadAll[T object](in input, name, kind string) []T {
	return mapped(in.texts(name), func(id string) T { return load[T](in.c, id, kind) })
}

func (in input) issue(name, kind string) *issue { return load[*issue](in.c, in.text(name), kind) }
func (in input) pull() *issue                   { return in.issue("pullRequestId", "PullRequest") }
func (in input) repo() *repo                    { return load[*repo](in.c, in.text("repositoryId"), "") }
func (in input) project() *project              { return load[*project](in.c, in.text("projectId"), "") }
func (in input) field() *field                  { return load[*field](in.c, in.text("fieldId"), "") }
func (in input) labels() []*label               { return loadAll[*label](in, "labelIds", "") }
func (in input) assignees() []*account          { return loadAll[*account](in, "assigneeIds", "Assignee") }

func (in input) item() *item {
	it := load[*item](in.c, in.text("itemId"), "")
	if it.project != in.project() {
		panic(badID{unknownID(it.id)})
	}
	return it
}

func (in input) options() []*option {
	return mapped(in.objects("singleSelectOptions"), func(m map[string]any) *option {
		o := args(m)
		return &option{o.text("id"), o.text("name"), o.text("color"), o.text("description")}
	})
}

// mutation declares one by its input's fields and its payload's.
func (s *schema) mutation(signature, payload string, run func(*call, input) (values, error)) {
	name, declared := parseSignature(signature)
	kind := strings.ToUpper(name[:1]) + name[1:] + "Payload"
	s.plain(kind, payload+", clientMutationId")
	def := s.add("Mutation", name+"(input): "+kind, func(_ object, c *call) (result any) {
		defer func() {
			if p := recover(); p != nil {
				bad, ok := p.(badID)
				if !ok {
					panic(p)
				}
				result = bad.error
			}
		}()
		c.counts.Writes++
		in := input{c.args.object("input"), c}
		out, err := run(c, in)
		if err != nil {
			return err
		}
		out["clientMutationId"] = in.args["clientMutationId"]
		return record{kind, out}
	})
	def.inputs = append([]string{"clientMutationId"}, declared.params...)
}

func defineMutations(s *schema) {
	defineIssueMutations(s)
	defineProjectMutations(s)
	definePullMutations(s)
	defineMergeMutations(s)
	defineReviewMutations(s)
	defineUndoMutations(s)
}

// update applies what updateIssue and updatePullRequest share. Their projectIds are classic Projects, of which there are none.
func (c *call) update(i *issue, in input) error {
	labels, assignees := in.labels(), in.assignees()
	if err := c.edit(i, in.textOr("title", i.title), in.textOr("body", i.body)); err != nil {
		return err
	}
	if in.has("labelIds") {
		if err := c.replaceLabels(i, labels); err != nil {
			return err
		}
	}
	if in.has("assigneeIds") {
		return c.replaceAssignees(i, assignees)
	}
	return nil
}

func defineIssueMutations(s *schema) {
	s.mutation("addComment(subjectId body)", "commentEdge: IssueCommentEdge, subject: Node", func(c *call, in input) (values, error) {
		i := in.issue("subjectId", "")
		cm, err := c.comment(i, in.text("body"))
		return values{"commentEdge": edge("IssueComment", cm, len(i.comments)-1), "subject": i}, err
	})
	s.mutation("addLabelsToLabelable(labelableId labelIds)", "labelable: Labelable", func(c *call, in input) (values, error) {
		i := in.issue("labelableId", "")
		return values{"labelable": i}, c.addLabels(i, in.labels())
	})
	s.mutation("removeLabelsFromLabelable(labelableId labelIds)", "labelable: Labelable", func(c *call, in input) (values, error) {
		i := in.issue("labelableId", "")
		return values{"labelable": i}, c.removeLabels(i, in.labels())
	})
	s.mutation("createLabel(repositoryId name color description)", "label: Label", func(c *call, in input) (values, error) {
		l, err := c.createLabel(in.repo(), in.text("name"), in.text("color"), in.text("description"))
		return values{"label": l}, err
	})
	s.mutation("createIssue(repositoryId title body labelIds assigneeIds parentIssueId projectIds)", "issue: Issue", func(c *call, in input) (values, error) {
		var parent *issue
		if in.has("parentIssueId") {
			parent = in.issue("parentIssueId", "Issue")
			if err := c.mayAdopt(parent); err != nil {
				return nil, err
			}
		}
		i, err := c.openIssue(in.repo(), in.text("title"), in.text("body"), in.labels(), in.assignees())
		if err == nil {
			adopt(parent, i)
			c.autoAddSubIssue(i)
		}
		return values{"issue": i}, err
	})
	s.mutation("updateIssue(id title body labelIds assigneeIds projectIds)", "issue: Issue", func(c *call, in input) (values, error) {
		i := in.issue("id", "Issue")
		return values{"issue": i}, c.update(i, in)
	})
	s.mutation("closeIssue(issueId stateReason)", "issue: Issue", func(c *call, in input) (values, error) {
		i := in.issue("issueId", "Issue")
		return values{"issue": i}, c.close(i, in.text("stateReason"))
	})
	s.mutation("reopenIssue(issueId)", "issue: Issue", func(c *call, in input) (values, error) {
		i := in.issue("issueId", "Issue")
		return values{"issue": i}, c.reopen(i)
	})
	s.mutation("addSubIssue(issueId subIssueId replaceParent)", "issue: Issue, subIssue: Issue", func(c *call, in input) (values, error) {
		parent, child := in.issue("issueId", "Issue"), in.issue("subIssueId", "Issue")
		return values{"issue": parent, "subIssue": child}, c.addSubIssue(parent, child, in.flag("replaceParent"))
	})
	s.mutation("addBlockedBy(issueId blockingIssueId)", "issue: Issue, blockingIssue: Issue", func(c *call, in input) (values, error) {
		i, blocker := in.issue("issueId", "Issue"), in.issue("blockingIssueId", "Issue")
		return values{"issue": i, "blockingIssue": blocker}, c.block(i, blocker)
	})
	s.mutation("addAssigneesToAssignable(assignableId assigneeIds)", "assignable: Assignable", func(c *call, in input) (values, error) {
		i := in.issue("assignableId", "")
		return values{"assignable": i}, c.assign(i, in.assignees())
	})
	s.mutation("setIssueFieldValue(issueId issueFields)", "issue: Issue", func(c *call, in input) (values, error) {
		i := in.issue("issueId", "Issue")
		for _, m := range in.objects("issueFields") {
			f := load[*issueField](c, args(m).text("fieldId"), "")
			if err := c.updateIssueField(i, f.field, args(m).text("singleSelectOptionId")); err != nil {
				return nil, err
			}
		}
		return values{"issue": i}, nil
	})
}

func defineProjectMutations(s *schema) {
	s.mutation("addProjectV2ItemById(projectId contentId)", "item: ProjectV2Item", func(c *call, in input) (values, error) {
		it, err := c.addItem(in.project(), in.issue("contentId", ""))
		return values{"item": it}, err
	})
	s.mutation("updateProjectV2ItemFieldValue(projectId itemId fieldId value)", "projectV2Item: ProjectV2Item", func(c *call, in input) (values, error) {
		it := in.item()
		return values{"projectV2Item": it}, c.updateValue(it, in.field(), in.object("value").text("singleSelectOptionId"))
	})
	s.mutation("clearProjectV2ItemFieldValue(projectId itemId fieldId)", "projectV2Item: ProjectV2Item", func(c *call, in input) (values, error) {
		return values{"projectV2Item": in.item()}, c.clearValue(in.item(), in.field())
	})
	s.mutation("createProjectV2(ownerId title repositoryId)", "projectV2: ProjectV2", func(c *call, in input) (values, error) {
		var r *repo
		if in.has("repositoryId") {
			r = in.repo()
		}
		p, err := c.createProject(load[*account](c, in.text("ownerId"), "ProjectV2Owner"), in.text("title"))
		if err == nil && r != nil {
			err = c.linkProject(p, r)
		}
		return values{"projectV2": p}, err
	})
	const field = "projectV2Field: ProjectV2FieldConfiguration"
	s.mutation("createProjectV2Field(projectId name dataType singleSelectOptions)", field, func(c *call, in input) (values, error) {
		f, err := c.createField(in.project(), in.text("name"), in.text("dataType"), in.options())
		return values{"projectV2Field": f}, err
	})
	s.mutation("updateProjectV2Field(fieldId name singleSelectOptions)", field, func(c *call, in input) (values, error) {
		return values{"projectV2Field": in.field()}, c.updateField(in.field(), in.text("name"), in.options())
	})
	s.mutation("linkProjectV2ToRepository(projectId repositoryId)", "repository: Repository", func(c *call, in input) (values, error) {
		r := in.repo()
		return values{"repository": r}, c.linkProject(in.project(), r)
	})
}

func definePullMutations(s *schema) {
	const payload = "pullRequest: PullRequest"
	s.mutation("createPullRequest(repositoryId baseRefName headRefName title body draft maintainerCanModify)", payload, func(c *call, in input) (values, error) {
		r := in.repo()
		p := &pull{headRepo: r, head: in.text("headRefName"), base: in.text("baseRefName"), draft: in.flag("draft")}
		if owner, branch, ok := strings.Cut(p.head, ":"); ok {
			p.headRepo, p.head = c.repo(owner+"/"+r.name), branch
		}
		if p.headRepo == nil {
			return nil, unprocessable("Head repository can't be blank")
		}
		pr, err := c.openPull(r, p, in.text("title"), in.text("body"))
		return values{"pullRequest": pr}, err
	})
	s.mutation("updatePullRequest(pullRequestId title body state baseRefName labelIds assigneeIds projectIds)", payload, func(c *call, in input) (values, error) {
		pr := in.pull()
		err := c.update(pr, in)
		if err == nil && in.has("baseRefName") {
			err = c.retarget(pr, in.text("baseRefName"))
		}
		switch state := in.text("state"); {
		case err != nil:
		case state == "CLOSED":
			err = c.close(pr, "")
		case state == "OPEN":
			err = c.reopenPull(pr)
		}
		return values{"pullRequest": pr}, err
	})
	s.mutation("closePullRequest(pullRequestId)", payload, func(c *call, in input) (values, error) {
		return values{"pullRequest": in.pull()}, c.close(in.pull(), "")
	})
	s.mutation("reopenPullRequest(pullRequestId)", payload, func(c *call, in input) (values, error) {
		return values{"pullRequest": in.pull()}, c.reopenPull(in.pull())
	})
	s.mutation("markPullRequestReadyForReview(pullRequestId)", payload, func(c *call, in input) (values, error) {
		return values{"pullRequest": in.pull()}, c.setDraft(in.pull(), false)
	})
	s.mutation("convertPullRequestToDraft(pullRequestId)", payload, func(c *call, in input) (values, error) {
		return values{"pullRequest": in.pull()}, c.setDraft(in.pull(), true)
	})
}
