package hub

import (
	"maps"
	"slices"
	"strings"
)

// index is the copy that items and search work from while they lag.
type index struct {
	issues []*issue
	items  map[*project][]*item
}

func (h *Hub) allIssues() []*issue {
	var all []*issue
	for _, r := range h.repos {
		all = append(all, r.issues...)
	}
	return all
}

func (h *Hub) freeze() *index {
	freeze := func(i issue) *issue {
		i.values = maps.Clone(i.values)
		return &i
	}
	frozen := &index{items: map[*project][]*item{}}
	for _, i := range h.allIssues() {
		frozen.issues = append(frozen.issues, freeze(*i))
	}
	for _, p := range h.projects {
		for _, live := range p.items {
			it := *live
			it.values, it.content = maps.Clone(it.values), freeze(*it.content)
			frozen.items[p] = append(frozen.items[p], &it)
		}
	}
	return frozen
}

// thaw swaps frozen copies for the live objects, and drops the deleted.
func thaw[T interface{ ident() identity }](h *Hub, found []T) []T {
	if h.frozen == nil {
		return found
	}
	var live []T
	for _, old := range found {
		if o, ok := h.nodes[old.ident().id].(T); ok {
			live = append(live, o)
		}
	}
	return live
}

// term is one word of a filter, such as -status:"In progress",Todo.
type term struct {
	negated bool
	key     string // empty for free text
	values  []string
}

func parseTerms(query string) []term {
	var (
		terms           []term
		t               term
		word            strings.Builder
		quoted, escaped bool
	)
	endValue := func() {
		if word.Len() > 0 {
			t.values = append(t.values, word.String())
			word.Reset()
		}
	}
	for _, r := range query + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case quoted && r == '\\':
			escaped = true
		case r == '"':
			quoted = !quoted
		case quoted:
			word.WriteRune(r)
		case r == '-' && t.key == "" && word.Len() == 0:
			t.negated = true
		case r == ':' && t.key == "":
			t.key = strings.ToLower(word.String())
			word.Reset()
		case r == ',':
			endValue()
		case r == ' ':
			endValue()
			if len(t.values) > 0 {
				terms = append(terms, t)
			}
			t = term{}
		default:
			word.WriteRune(r)
		}
	}
	return terms
}

// narrow keeps what matches every term, by any of the term's values.
func narrow[T any](list []T, terms []term, test func(key, value string) func(T) bool) []T {
	for _, t := range terms {
		var tests []func(T) bool
		for _, value := range t.values {
			tests = append(tests, test(t.key, value))
		}
		list = where(list, func(v T) bool {
			return slices.ContainsFunc(tests, func(match func(T) bool) bool { return match(v) }) != t.negated
		})
	}
	return list
}

// issueTest covers what the board's filter and search share. As on GitHub, a
// term that makes no sense is no error: it matches nothing.
func (c *call) issueTest(key, value string) func(*issue) bool {
	lower := strings.ToLower(value)
	user := c.accounts[lower]
	if value == "@me" {
		user = c.by
	}
	switch key {
	case "":
		return func(i *issue) bool { return strings.Contains(strings.ToLower(i.title), lower) }
	case "label":
		return func(i *issue) bool { return i.hasLabel(value) }
	case "assignee":
		return func(i *issue) bool { return slices.Contains(i.assignees, user) }
	case "author":
		return func(i *issue) bool { return i.author == user }
	case "mentions":
		return func(i *issue) bool { return user != nil && i.mentions(user) }
	case "review-requested":
		return func(i *issue) bool { return i.pull != nil && slices.Contains(i.pull.requested, user) }
	case "base":
		return func(i *issue) bool { return i.pull != nil && i.pull.base == value }
	case "head":
		return func(i *issue) bool { return i.pull != nil && i.pull.head == value }
	case "repo":
		r := c.repo(value)
		return func(i *issue) bool { return i.repo == r && i.kind != "DraftIssue" }
	case "no":
		has := c.issueTest("has", value)
		return func(i *issue) bool { return !has(i) }
	}
	switch key + ":" + lower {
	case "is:open", "state:open":
		return (*issue).open
	case "is:closed", "state:closed":
		return func(i *issue) bool { return !i.open() }
	case "is:merged", "state:merged":
		return func(i *issue) bool { return i.state == "MERGED" }
	case "is:issue", "type:issue":
		return func(i *issue) bool { return i.pull == nil }
	case "is:pr", "type:pr":
		return func(i *issue) bool { return i.pull != nil }
	case "is:draft", "draft:true":
		return func(i *issue) bool { return i.kind == "DraftIssue" || i.pull != nil && i.pull.draft }
	case "has:label":
		return func(i *issue) bool { return len(i.labels) > 0 }
	case "has:assignee":
		return func(i *issue) bool { return len(i.assignees) > 0 }
	case "has:project":
		return func(i *issue) bool { return len(i.items) > 0 }
	}
	return func(*issue) bool { return false }
}

func (c *call) filterItems(p *project) []*item {
	c.catchUp(!c.automations.realTime)
	list := p.items
	if c.frozen != nil {
		list = c.frozen.items[p]
	}
	// A filter writes the spaces in a field's name as hyphens.
	column := func(name string) *field {
		return find(p.fields, func(f *field) bool {
			return len(f.options) > 0 && strings.EqualFold(strings.ReplaceAll(f.name, " ", "-"), name)
		})
	}
	list = narrow(list, parseTerms(c.args.text("query")), func(key, value string) func(*item) bool {
		if f := column(key); f != nil {
			o := f.optionNamed(value)
			return func(it *item) bool { return o != nil && it.value(f) == o }
		}
		if f := column(value); f != nil && (key == "has" || key == "no") {
			return func(it *item) bool { return (it.value(f) != nil) == (key == "has") }
		}
		test := c.issueTest(key, value)
		return func(it *item) bool { return test(it.content) }
	})
	states := c.args.texts("archivedStates")
	archived, active := slices.Contains(states, "ARCHIVED"), c.args.allows("archivedStates", "NOT_ARCHIVED")
	list = where(list, func(it *item) bool { return it.archived && archived || !it.archived && active })
	return directed(thaw(c.Hub, list), c.args.object("orderBy").text("direction"))
}

// sortIssues sorts list in place.
func sortIssues(list []*issue, by, direction string) []*issue {
	slices.SortStableFunc(list, func(a, b *issue) int {
		if by == "UPDATED_AT" && !a.updatedAt.Equal(b.updatedAt) {
			return a.updatedAt.Compare(b.updatedAt)
		}
		return a.serial - b.serial
	})
	return directed(list, direction)
}

func directed[T any](list []T, direction string) []T {
	if direction == "DESC" {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}
