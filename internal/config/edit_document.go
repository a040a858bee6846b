package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"hb/internal/job"
)

// document is a YAML file that is edited in its text. Encoding the nodes again
// would lose blank lines and alignment, and move comments.
type document struct {
	src   Source
	raw   string // as on disk
	text  []rune // as Source.Read returns it; offsets count in this
	lines []int  // where each line starts
	root  *yaml.Node
}

// splice replaces the text between two offsets.
type splice struct {
	from, to int
	text     string
}

func openDocument(src Source, raw string) (*document, error) {
	text, err := src.holding(raw).Read(FileName)
	if err != nil {
		return nil, err
	}
	if !utf8.ValidString(raw) { // UTF-16, which is written back as UTF-8
		raw = text
	}
	d := &document{src: src, raw: raw, text: []rune(text), lines: []int{0}}
	for i, r := range d.text {
		if strings.ContainsRune("\n\u0085\u2028\u2029", r) {
			d.lines = append(d.lines, i+1)
		}
	}
	d.root, err = ParseYAML(text)
	if err != nil || d.root.Kind != yaml.MappingNode || d.root.Line == 0 {
		_, err = loadWith(src.holding(raw), "") // it says what is wrong
	}
	return d, err
}

// child returns the key and the value that one step of a path leads to, or nils.
func child(n *yaml.Node, step string) (key, value *yaml.Node) {
	for i, c := range n.Content {
		switch {
		case n.Kind == yaml.SequenceNode && step == fmt.Sprintf("[%d]", i):
			return nil, c
		case n.Kind == yaml.MappingNode && i%2 == 0 && job.SameName(c.Value, step):
			return c, n.Content[i+1]
		}
	}
	return nil, nil
}

// set returns the document with a value at path. It uses up d.
func (d *document) set(path keyPath, value *yaml.Node) (*document, error) {
	var key *yaml.Node
	n, rest := d.root, path
	for len(rest) > 0 {
		k, v := child(n, rest[0])
		if v == nil {
			break
		}
		key, n, rest = k, v, rest[1:]
	}
	for _, step := range slices.Backward(rest) {
		if strings.HasPrefix(step, "[") {
			return nil, &Error{Key: path.String(), Problem: "there is no such entry", Remedy: "add it by setting the whole list"}
		}
		value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{plainNode(step), value}}
	}

	var edits []splice
	switch {
	case len(rest) > 0 && n.Kind == yaml.MappingNode:
		edits = []splice{d.add(n, spell(value.Content[0])+": "+spell(value.Content[1]))}
		n.Content = append(n.Content, value.Content...)
	case spell(n) == spell(value):
		return d, nil
	default:
		edits = d.replace(key, n, value)
		// A copy, so that an alias of n keeps its value and fails the comparison below.
		d.root = swap(d.root, n, value)
	}
	edited, err := openDocument(d.src, d.apply(edits))
	if err != nil || len(rest) > 0 && n.Kind == yaml.AliasNode || !sameValue(edited.root, d.root) {
		return nil, &Error{
			File: d.src.Path(FileName), Key: path.String(),
			Problem: "is written in a way that hb cannot change by itself, such as with an anchor", Remedy: "edit the file",
		}
	}
	return edited, nil
}

func swap(n, old, with *yaml.Node) *yaml.Node {
	if n == old {
		return with
	}
	for i, c := range n.Content {
		n.Content[i] = swap(c, old, with)
	}
	return n
}

func sameValue(a, b *yaml.Node) bool {
	a, b = resolve(a), resolve(b)
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

// add puts a pair at the end of a mapping.
func (d *document) add(n *yaml.Node, pair string) splice {
	if len(n.Content) == 0 {
		return splice{d.start(n) + 1, d.start(n) + 1, pair}
	}
	at := d.end(n.Content[len(n.Content)-1])
	if n.Style&yaml.FlowStyle != 0 {
		return splice{at, at, ", " + pair}
	}
	at = d.lineEnd(at)
	return splice{at, at, "\n" + strings.Repeat(" ", n.Content[0].Column-1) + pair}
}

// replace returns the edits, last first, that put value in the place of n. key is nil in a list.
func (d *document) replace(key, n, value *yaml.Node) []splice {
	from, to, text := d.start(n), d.end(n), spell(value)
	isBlock := len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0
	if isBlock && n.Kind == yaml.SequenceNode && len(value.Content) > 0 && key != nil {
		return []splice{d.replaceItems(key, n, value)}
	}
	if key != nil && (isBlock || from == to) {
		from, text = d.end(key), ": "+text
	}
	line := d.lines[n.Line-1]
	if key != nil {
		line = d.lines[key.Line-1]
	}
	// The comments inside the old value move above it.
	var above string
	for _, comment := range d.comments(n, from, to) {
		above += string(d.text[line:d.skip(line, " ")]) + comment + "\n"
	}
	return []splice{{from, to, text}, {line, line, above}}
}

// replaceItems rewrites a list of one item a line. An item that stays keeps its comments.
func (d *document) replaceItems(key, n, value *yaml.Node) splice {
	s := splice{from: d.lineEnd(d.start(key))}
	s.to = s.from
	written := map[string]string{}
	for _, item := range n.Content {
		end := d.lineEnd(d.end(item))
		written[spell(item)], s.to = string(d.text[s.to:end]), end
	}
	for _, item := range value.Content {
		lines, ok := written[spell(item)]
		if !ok {
			lines = "\n" + strings.Repeat(" ", n.Column-1) + "- " + spell(item)
		}
		s.text += lines
	}
	return s
}

// apply makes the edits in the raw text, with its own line ending.
func (d *document) apply(edits []splice) string {
	var offsets []int
	for i, r := range d.raw {
		if dropped := r == '\uFEFF' && i == 0 || r == '\n' && i > 0 && d.raw[i-1] == '\r'; !dropped {
			offsets = append(offsets, i)
		}
	}
	offsets = append(offsets, len(d.raw))
	newline := "\n"
	if i := strings.IndexAny(d.raw, "\r\n"); i >= 0 && strings.HasPrefix(d.raw[i:], "\r\n") {
		newline = "\r\n"
	} else if i >= 0 {
		newline = d.raw[i : i+1]
	}
	raw := d.raw
	for _, e := range edits {
		raw = raw[:offsets[e.from]] + strings.ReplaceAll(e.text, "\n", newline) + raw[offsets[e.to]:]
	}
	return raw
}
