package github

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Similar searches for issues that share the longest words of a title.
func (c *Client) Similar(ctx context.Context, ref job.Ref, title string) ([]job.Similar, error) {
	const mostWords = 6 // GitHub takes five operators
	// In lower case and without punctuation, no word is an operator or a qualifier.
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	words = slices.DeleteFunc(words, func(word string) bool { return len(word) < 4 || len(word) > 30 })
	if len(words) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(words, func(a, b string) int { return len(b) - len(a) })
	var q struct {
		Search nodes[struct {
			Issue struct {
				Number int
				Title  string
				Closed bool
			} `graphql:"... on Issue"`
		}] `graphql:"search(query: $query, type: ISSUE, first: 6)"`
	}
	query := "repo:" + ref.Repo.String() + " is:issue " + strings.Join(words[:min(len(words), mostWords)], " OR ")
	if err := c.query(ctx, &q, vars{"query": githubv4.String(query)}); err != nil && !Is(err, Refused, NotFound) {
		return nil, err
	}
	var similar []job.Similar
	for _, n := range q.Search.Nodes {
		if is := n.Issue; is.Number != 0 && is.Number != ref.Number {
			similar = append(similar, job.Similar{Number: is.Number, Title: is.Title, Open: !is.Closed})
		}
	}
	return similar, nil
}
