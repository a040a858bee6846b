package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseYAML returns the root of the one document in text, which is small enough to walk.
func ParseYAML(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for found := false; ; {
		var doc yaml.Node
		switch err := documents.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, checkSize(root)
		case err != nil:
			return nil, err
		case isNull(doc.Content[0]):
		case found:
			return nil, fmt.Errorf("line %d: a second document starts here, after ---", doc.Line)
		default:
			root, found = doc.Content[0], true
		}
	}
}

// Pairs lists a mapping's keys and values with aliases resolved, and then those
// that it merges in with << and does not set itself.
func Pairs(mapping *yaml.Node) (pairs [][2]*yaml.Node) {
	var merged []*yaml.Node
	set := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		if key.ShortTag() == "!!merge" && !slices.ContainsFunc(sources, func(n *yaml.Node) bool { return resolve(n).Kind != yaml.MappingNode }) {
			merged = append(merged, sources...)
		} else {
			pairs, set[key.Value] = append(pairs, [2]*yaml.Node{key, value}), true
		}
	}
	for _, source := range merged {
		for _, pair := range Pairs(resolve(source)) {
			if !set[pair[0].Value] {
				pairs, set[pair[0].Value] = append(pairs, pair), true
			}
		}
	}
	return pairs
}

func plainNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// misread records a mistake if YAML takes a value otherwise than its writer meant.
func (d *Decoder) misread(key string, n *yaml.Node) bool {
	curly := func(quotes string) bool {
		return strings.TrimLeft(n.Value, quotes) != n.Value && strings.TrimRight(n.Value, quotes) != n.Value
	}
	switch {
	case d.hasTag(n):
		d.Fail(key, "starts with !, which YAML would drop", "put the whole value in quotes")
	case n.Line > 0 && n.Style == 0 && curly("“”„‘’"):
		d.Fail(key, "is in curly quotes, which YAML would keep", `use straight ones: "`)
	default:
		return false
	}
	return true
}

// hasTag finds `verify: ! grep -r TODO`, which YAML reads as its opposite. The
// parser keeps no trace of a lone !, so this looks at the text.
func (d *Decoder) hasTag(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode || n.Line < 1 || n.Line > len(d.text) {
		return false
	}
	if !strings.Contains(d.text[n.Line-1], "!") {
		return false
	}
	line := []rune(d.text[n.Line-1])
	return n.Column <= len(line) && line[n.Column-1] == '!'
}
