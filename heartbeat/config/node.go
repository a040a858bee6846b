package config

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

func parse(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.MappingNode}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for found := false; ; {
		var doc yaml.Node
		switch err := documents.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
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

// hasTag finds `verify: ! grep -r TODO`, which YAML reads as its opposite. The
// parser keeps no trace of a lone !, so this looks at the text.
func (d *Decoder) hasTag(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode || n.Line < 1 || n.Line > len(d.text) {
		return false
	}
	line := []rune(d.text[n.Line-1])
	return n.Column <= len(line) && line[n.Column-1] == '!'
}
