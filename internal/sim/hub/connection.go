package hub

import (
	"encoding/base64"
	"reflect"
	"strconv"
	"strings"
)

// page is the part [from, to) of a connection's list.
type page struct {
	element  string
	list     reflect.Value
	from, to int
}

func (p page) typename() string { return p.element + "Connection" }

const cursorPrefix = "cursor:"

func cursor(index int) string {
	return base64.StdEncoding.EncodeToString([]byte(cursorPrefix + strconv.Itoa(index)))
}

func parseCursor(text string) (int, error) {
	raw, _ := base64.StdEncoding.DecodeString(text)
	index, err := strconv.Atoi(strings.TrimPrefix(string(raw), cursorPrefix))
	if err != nil || index < 0 {
		return 0, failure("INVALID_CURSOR_ARGUMENTS", "`%s` does not appear to be a valid cursor.", text)
	}
	return index, nil
}

func cutPage(element string, list any, a args) (page, error) {
	p := page{element: element, list: reflect.ValueOf(list)}
	p.to = p.list.Len()
	if before := a.text("before"); before != "" {
		index, err := parseCursor(before)
		if err != nil {
			return p, err
		}
		p.to = min(index, p.to)
	}
	if after := a.text("after"); after != "" {
		index, err := parseCursor(after)
		if err != nil {
			return p, err
		}
		p.from = min(index+1, p.to)
	}
	if a.has("first") {
		p.to = min(p.to, p.from+a.number("first"))
	}
	if a.has("last") {
		p.from = max(p.from, p.to-a.number("last"))
	}
	return p, nil
}

func edge(element string, node any, index int) record {
	return record{element + "Edge", values{"node": node, "cursor": cursor(index)}}
}

func defineConnection(s *schema, element string) {
	count := "totalCount"
	if element == "SearchResultItem" {
		count = "issueCount"
	}
	node := strings.TrimPrefix(element, "Reacting") // A ReactingUserConnection lists Users.
	s.plain(element+"Edge", "cursor, node: "+node)
	define(s, element+"Connection", fields[page]{
		count:            func(p page, _ *call) any { return p.list.Len() },
		"nodes: " + node: func(p page, _ *call) any { return p.list.Slice(p.from, p.to).Interface() },
		"edges: " + element + "Edge": func(p page, _ *call) any {
			var edges []record
			for n := p.from; n < p.to; n++ {
				edges = append(edges, edge(element, p.list.Index(n).Interface(), n))
			}
			return edges
		},
		"pageInfo: PageInfo": func(p page, _ *call) any {
			info := values{"hasPreviousPage": p.from > 0, "hasNextPage": p.to < p.list.Len()}
			if p.from < p.to {
				info["startCursor"], info["endCursor"] = cursor(p.from), cursor(p.to-1)
			}
			return record{"PageInfo", info}
		},
	})
}
