package hub

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

func unknownID(id string) error { return notFound("a node with the global id of '%s'", id) }

func (c *call) node(id string) (object, error) {
	o := c.nodes[id]
	r, _ := o.(*repo)
	if p, ok := o.(interface{ written() *post }); ok {
		r = p.written().repo
	}
	if o == nil || r != nil && r.levelOf(c.by) < read {
		return nil, unknownID(id)
	}
	return o, nil
}

func (c *call) visibleRepo(owner, name string) (*repo, error) {
	if r := c.repo(owner + "/" + name); r != nil && r.levelOf(c.by) >= read {
		return r, nil
	}
	return nil, notFound("a Repository with the name '%s/%s'.", owner, name)
}

func (c *call) accountOfKind(kind, article string) any {
	login := c.args.text("login")
	if a := c.knownAccount(login); a != nil && a.kind == kind {
		return a
	}
	return notFound("%s %s with the login of '%s'.", article, kind, login)
}

func defineRoot(s *schema) {
	define(s, "Query", fields[record]{
		"viewer: User": func(_ record, c *call) any {
			viewer := *c.by // An App's viewer is a User, and keeps its [bot].
			viewer.kind = "User"
			return &viewer
		},
		"user(login): User":                       func(_ record, c *call) any { return c.accountOfKind("User", "a") },
		"organization(login): Organization":       func(_ record, c *call) any { return c.accountOfKind("Organization", "an") },
		"repositoryOwner(login): RepositoryOwner": func(_ record, c *call) any { return c.knownAccount(c.args.text("login")) },
		"repository(owner name followRenames): Repository": func(_ record, c *call) any {
			return either(c.visibleRepo(c.args.text("owner"), c.args.text("name")))
		},
		"node(id): Node": func(_ record, c *call) any { return either(c.node(c.args.text("id"))) },
		"nodes(ids): Node": func(_ record, c *call) any {
			return mapped(c.args.texts("ids"), func(id string) any { return either(c.node(id)) })
		},
		"resource(url): UniformResourceLocatable": func(_ record, c *call) any {
			return find(c.allIssues(), func(i *issue) bool { return i.url == c.args.text("url") && i.repo.levelOf(c.by) >= read })
		},
		"search(query type): SearchResultItemConnection": func(_ record, c *call) any { return either(c.search(c.args.text("query"))) },
		"rateLimit(dryRun): RateLimit": func(_ record, c *call) any {
			b := c.points.current(c.now())
			return record{"RateLimit", values{
				"cost": c.price.points(), "nodeCount": c.price.nodes,
				"limit": hourlyLimit, "remaining": b.remaining, "used": b.used(), "resetAt": b.resetAt,
			}}
		},
		// This is as much introspection as gh needs to detect features.
		"__type(name): __Type": func(_ record, c *call) any {
			names := slices.Sorted(maps.Keys(s.types[c.args.text("name")]))
			return record{"__Type", values{
				"enumValues": []record{},
				"fields":     mapped(names, func(name string) record { return record{"__Field", values{"name": name}} }),
			}}
		},
	})
	s.plain("RateLimit", "cost, nodeCount, limit, remaining, used, resetAt")
	s.plain("__Type", "fields(includeDeprecated): __Field, enumValues(includeDeprecated): __EnumValue")
	s.plain("__Field", "name")

	type identified = interface{ ident() identity }
	define(s, nodeTypes, fields[identified]{"id": func(n identified, _ *call) any { return n.ident().id }})
	define(s, postTypes+" "+ownerTypes+" Bot Repository ProjectV2 ProjectV2Item CheckRun", fields[identified]{
		"databaseId": func(n identified, _ *call) any { return n.ident().serial },
	})
	define(s, ownerTypes+" Bot", fields[*account]{
		"url": func(a *account, _ *call) any { return webURL + a.login },
		"login": func(a *account, _ *call) any {
			if a.kind == "Bot" {
				return strings.TrimSuffix(a.login, "[bot]")
			}
			return a.login
		},
	})
	s.constant(ownerTypes, nil, "name")
}

func mapped[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for n, v := range list {
		out[n] = f(v)
	}
	return out
}

func defineRepos(s *schema) {
	define(s, "Repository", fields[*repo]{
		"name":                   func(r *repo, _ *call) any { return r.name },
		"nameWithOwner":          func(r *repo, _ *call) any { return r.nameWithOwner },
		"url":                    func(r *repo, _ *call) any { return webURL + r.nameWithOwner },
		"sshUrl":                 func(r *repo, _ *call) any { return "git@" + Host + ":" + r.nameWithOwner + ".git" },
		"isPrivate":              func(r *repo, _ *call) any { return r.private },
		"isFork":                 func(r *repo, _ *call) any { return r.fork },
		"owner: RepositoryOwner": func(r *repo, _ *call) any { return r.owner },
		"viewerPermission":       func(r *repo, c *call) any { return strings.ToUpper(levelNames[r.levelOf(c.by)]) },
		"defaultBranchRef: Ref":  func(r *repo, _ *call) any { return gitRef{r, "refs/heads/" + r.defaultBranch} },
		"label(name): Label":     func(r *repo, c *call) any { return r.label(c.args.text("name")) },
		"labels(query orderBy): LabelConnection": func(r *repo, c *call) any {
			query := strings.ToLower(c.args.text("query"))
			return c.sortLabels(where(r.labels, func(l *label) bool { return strings.Contains(strings.ToLower(l.name), query) }))
		},
		"issue(number): Issue":             func(r *repo, c *call) any { return c.numbered(r, "Issue", "an Issue") },
		"pullRequest(number): PullRequest": func(r *repo, c *call) any { return c.numbered(r, "PullRequest", "a PullRequest") },
		"issueOrPullRequest(number): IssueOrPullRequest": func(r *repo, c *call) any {
			return c.numbered(r, "IssueOrPullRequest", "an issue or pull request")
		},
		"issues(states labels orderBy filterBy): IssueConnection": func(r *repo, c *call) any {
			return c.listIssues(slices.DeleteFunc(slices.Clone(r.issues), func(i *issue) bool { return i.pull != nil }))
		},
		"pullRequests(states labels orderBy headRefName baseRefName): PullRequestConnection": func(r *repo, c *call) any {
			return c.listIssues(where(r.pulls, func(pr *issue) bool {
				return c.args.allows("headRefName", pr.pull.head) && c.args.allows("baseRefName", pr.pull.base)
			}))
		},
	})
	s.constant("Repository", true, "hasIssuesEnabled")
	s.constant("Repository", false, "isArchived", "hasWikiEnabled")
	s.constant("Repository", nil, "description", "parent: Repository")
	s.constant("Repository", []record{}, "milestones(states orderBy): MilestoneConnection",
		"issueTemplates: IssueTemplate", "pullRequestTemplates: PullRequestTemplate")
	s.constant("Ref", nil, "branchProtectionRule: BranchProtectionRule") // the rules are a ruleset
	define(s, "Ref", fields[gitRef]{
		"name": func(g gitRef, _ *call) any { return strings.TrimPrefix(g.name, "refs/heads/") },
		"target: GitObject": func(g gitRef, _ *call) any {
			oid, err := g.repo.git("rev-parse", g.name)
			return either(commit{g.repo, oid}, err)
		},
	})
	define(s, "Label", fields[*label]{
		"name":        func(l *label, _ *call) any { return l.name },
		"color":       func(l *label, _ *call) any { return l.color },
		"description": func(l *label, _ *call) any { return l.description },
		"createdAt":   func(l *label, _ *call) any { return l.createdAt },
	})
}

type gitRef struct {
	repo *repo
	name string
}

func (gitRef) typename() string { return "Ref" }

func (c *call) numbered(r *repo, kind, description string) any {
	number := c.args.number("number")
	if i := r.byNumber[number]; i != nil && c.schema.is(i.kind, kind) {
		return i
	}
	return notFound("%s with the number of %d.", description, number)
}

func (c *call) sortLabels(labels []*label) []*label {
	order := c.args.object("orderBy")
	return directed(slices.SortedFunc(slices.Values(labels), func(a, b *label) int {
		if order.text("field") == "NAME" {
			return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name))
		}
		return a.serial - b.serial
	}), order.text("direction"))
}

// listIssues applies the arguments that issues and pullRequests share. It
// works in place.
func (c *call) listIssues(list []*issue) []*issue {
	filter, order := c.args.object("filterBy"), c.args.object("orderBy")
	terms := where([]term{
		{key: "label", values: append(c.args.texts("labels"), filter.texts("labels")...)},
		{key: "assignee", values: filter.texts("assignee")},
		{key: "mentions", values: filter.texts("mentioned")},
		{key: "author", values: filter.texts("createdBy")},
	}, func(t term) bool { return len(t.values) > 0 })
	since := filter.time("since")
	list = narrow(list, terms, c.issueTest)
	for _, state := range []string{"OPEN", "CLOSED", "MERGED"} {
		if !c.args.allows("states", state) || !filter.allows("states", state) {
			list = slices.DeleteFunc(list, func(i *issue) bool { return i.state == state })
		}
	}
	if !since.IsZero() {
		list = slices.DeleteFunc(list, func(i *issue) bool { return i.updatedAt.Before(since) })
	}
	return sortIssues(list, order.text("field"), order.text("direction"))
}
