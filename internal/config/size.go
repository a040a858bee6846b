package config

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxFileSize bounds each file that is read from a Source, in bytes.
	MaxFileSize = 64 << 10
	// maxEntries bounds each list, and the keys of each mapping.
	maxEntries = 500
	// maxExpanded bounds a YAML file with its aliases written out, in bytes.
	maxExpanded = 1 << 20
	// maxMistakes bounds those that are reported for one file.
	maxMistakes = 20
)

// checkSize refuses YAML that is too large to walk, and so an alias that holds itself.
// The error is an *Error without a file.
func checkSize(root *yaml.Node) error {
	const perNode = 16 // so that empty values count, and the recursion stays shallow
	size := 0
	var walk func(*yaml.Node) error
	walk = func(n *yaml.Node) error {
		n = resolve(n)
		size += perNode + len(n.Value)
		if size > maxExpanded {
			return &Error{Problem: fmt.Sprintf("is larger than %d MiB with its aliases written out", maxExpanded>>20), Remedy: "use fewer aliases, and none inside its own anchor"}
		}
		if len(n.Content) > 2*maxEntries || n.Kind == yaml.SequenceNode && len(n.Content) > maxEntries {
			return &Error{Problem: fmt.Sprintf("line %d: has more than %d entries", n.Line, maxEntries), Remedy: "shorten the list"}
		}
		for _, inner := range n.Content {
			if err := walk(inner); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root)
}
