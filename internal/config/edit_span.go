package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const yamlSpace = " \t\n"

// start is where a node's value begins, after any anchor.
func (d *document) start(n *yaml.Node) int {
	if n.Line > len(d.lines) {
		return len(d.text)
	}
	at := min(d.lines[n.Line-1]+n.Column-1, len(d.text))
	if n.Anchor != "" {
		at = d.skip(min(at+1+len(n.Anchor), len(d.text)), " \t")
	}
	return at
}

// end is where a node's text stops, which the parser does not record.
func (d *document) end(n *yaml.Node) int {
	at := d.start(n)
	switch {
	case n.Kind == yaml.AliasNode:
		at += 1 + len(n.Value)
	case n.Kind != yaml.ScalarNode:
		at++
		if len(n.Content) > 0 {
			at = d.end(n.Content[len(n.Content)-1])
		}
		if n.Style&yaml.FlowStyle != 0 {
			for at = d.skip(at, yamlSpace+","); d.is(at, "#"); {
				at = d.skip(d.lineEnd(at), yamlSpace+",")
			}
			at++
		}
	case n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		at = d.quoteEnd(at)
	default:
		if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			at = d.lineEnd(at)
		}
		// Without quotes, only white space differs between the value and its text.
		for _, r := range n.Value {
			if !strings.ContainsRune(yamlSpace, r) {
				at = d.skip(at, yamlSpace) + 1
			}
		}
	}
	return min(at, len(d.text))
}

func (d *document) quoteEnd(open int) int {
	double := d.is(open, `"`)
	for at := open + 1; at < len(d.text); at++ {
		if double && d.is(at, `\`) || !double && d.is(at, "'") && d.is(at+1, "'") {
			at++
		} else if d.text[at] == d.text[open] {
			return at + 1
		}
	}
	return len(d.text)
}

// comments lists those between two offsets that enclose n.
func (d *document) comments(n *yaml.Node, from, to int) (found []string) {
	scan := func(until int) {
		for ; from < until; from++ {
			if d.is(from, "#") {
				found = append(found, string(d.text[from:d.lineEnd(from)]))
				from = d.lineEnd(from)
			}
		}
	}
	var walk func(*yaml.Node)
	walk = func(n *yaml.Node) {
		if n.Kind == yaml.ScalarNode {
			scan(d.start(n))
			if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
				scan(d.lineEnd(from))
			}
			from = d.end(n)
		}
		for _, c := range n.Content {
			walk(c)
		}
	}
	walk(n)
	scan(to)
	return found
}

func (d *document) is(at int, set string) bool {
	return at < len(d.text) && strings.ContainsRune(set, d.text[at])
}

func (d *document) skip(at int, set string) int {
	for d.is(at, set) {
		at++
	}
	return at
}

func (d *document) lineEnd(at int) int {
	for at < len(d.text) && d.text[at] != '\n' {
		at++
	}
	return at
}
