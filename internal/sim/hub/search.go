package hub

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const maxOperators = 5

func (c *call) search(query string) ([]*issue, error) {
	list := c.allIssues()
	if c.frozen != nil {
		list = c.frozen.issues
	}
	var terms []term
	var text freeText
	repos, order := term{key: "repo"}, ""
	query, repos.values = cutRepoGroup(query)
	for _, t := range parseTerms(query) {
		switch t.key {
		case "sort":
			order = t.values[0]
		case "in":
			text.in = append(text.in, t.values...)
		case "":
			text.add(t)
		default:
			terms = append(terms, t)
		}
	}
	if text.operators+max(len(repos.values)-1, 0) > maxOperators {
		return nil, unprocessable("More than five AND / OR / NOT operators were used.")
	}
	if len(repos.values) > 0 {
		terms = append(terms, repos)
	}
	list = where(narrow(list, terms, c.searchTest), func(i *issue) bool { return i.repo.levelOf(c.by) >= read })
	by, direction, _ := strings.Cut(strings.ToUpper(order)+"-DESC", "-")
	direction, _, _ = strings.Cut(direction, "-")
	return thaw(c.Hub, text.matches(sortIssues(list, by+"_AT", direction), order == "")), nil
}

// cutRepoGroup takes out "(repo:A OR repo:B)". Without the brackets, repeated terms must all match.
func cutRepoGroup(query string) (rest string, repos []string) {
	before, group, found := strings.Cut(query, "(repo:")
	if !found {
		return query, nil
	}
	group, after, _ := strings.Cut(group, ")")
	return before + after, strings.Split(group, " OR repo:")
}

func (c *call) searchTest(key, value string) func(*issue) bool {
	switch key {
	case "project":
		p := find(c.projects, func(p *project) bool { return strings.EqualFold(p.owner.login+"/"+strconv.Itoa(p.number), value) })
		return func(i *issue) bool { return i.itemIn(p) != nil }
	case "updated":
		stamp := strings.TrimLeft(value, "<>=")
		operator := strings.TrimSuffix(value, stamp)
		if len(stamp) == len(time.DateOnly) {
			stamp += "T00:00:00Z"
		}
		at, err := time.Parse(time.RFC3339, stamp)
		return func(i *issue) bool {
			return err == nil && strings.IndexByte(operator, "<=>"[i.updatedAt.Compare(at)+1]) >= 0
		}
	}
	return c.issueTest(key, value)
}

// freeText is the part of a search that is no qualifier.
type freeText struct {
	groups    [][]term // each must match, by any of its terms
	in        []string // title or body; both if empty
	operators int
	joining   bool // the last word was OR
}

func (f *freeText) add(t term) {
	switch word := t.values[0]; {
	case word == "OR" || word == "AND":
		f.operators++
		f.joining = word == "OR" && len(f.groups) > 0
	case f.joining:
		last := len(f.groups) - 1
		f.groups[last], f.joining = append(f.groups[last], t), false
	default:
		f.groups = append(f.groups, []term{t})
	}
}

// spaced sets each word of text between spaces, so that only whole words match.
func spaced(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

// score counts the terms that i matches, or is 0 if it misses a group.
func (f *freeText) score(i *issue) (total int) {
	var text string
	if len(f.in) == 0 || slices.Contains(f.in, "title") {
		text = spaced(i.title)
	}
	if len(f.in) == 0 || slices.Contains(f.in, "body") {
		text += spaced(i.body)
	}
	for _, group := range f.groups {
		hits := len(where(group, func(t term) bool { return strings.Contains(text, spaced(strings.Join(t.values, " "))) != t.negated }))
		if hits == 0 {
			return 0
		}
		total += hits
	}
	return total
}

// matches keeps the order of list, unless the best are to come first.
func (f *freeText) matches(list []*issue, bestFirst bool) []*issue {
	if len(f.groups) == 0 {
		return list
	}
	scores := map[*issue]int{}
	list = where(list, func(i *issue) bool {
		scores[i] = f.score(i)
		return scores[i] > 0
	})
	if bestFirst {
		slices.SortStableFunc(list, func(a, b *issue) int { return scores[b] - scores[a] })
	}
	return list
}
