package persona

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"hb/internal/config"
)

// fields is another tool's YAML by dotted key. Reading a key removes it, so
// what remains is what hb left out.
type fields map[string]*yaml.Node

func parseFields(text string) (fields, error) {
	// A template's placeholder that nobody filled in means unset.
	text = regexp.MustCompile(`\{\{[^{}\n]*\}\}(/\{\{[^{}\n]*\}\})?`).ReplaceAllString(text, "")
	root, err := config.ParseYAML(text)
	if _, large := errors.AsType[*config.Error](err); large {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("is not YAML: %s; indent with spaces, and remove any ``` lines", strings.TrimPrefix(err.Error(), "yaml: "))
	} else if root.Kind != yaml.MappingNode {
		return nil, errors.New("holds no keys")
	}
	f := fields{}
	return f, f.add("", root)
}

func (f fields) add(prefix string, mapping *yaml.Node) error {
	for _, pair := range config.Pairs(mapping) {
		switch key, value := prefix+pair[0].Value, pair[1]; {
		case f[key] != nil:
			return fmt.Errorf("sets %s again on line %d; keep one of the two", key, pair[0].Line)
		case value.Kind == yaml.MappingNode:
			if err := f.add(key+".", value); err != nil {
				return err
			}
		case value.ShortTag() != "!!null":
			f[key] = value
		}
	}
	return nil
}

func (f fields) text(key string) string {
	n, ok := f[key]
	if !ok || n.Kind != yaml.ScalarNode {
		return ""
	}
	delete(f, key)
	return strings.TrimSpace(n.Value)
}

func isTrue(text string) bool {
	truth, _ := config.ParseBool(text)
	return truth
}

// count leaves anything but a number above zero unread.
func (f fields) count(key string, fallback int) int {
	if node, ok := f[key]; ok {
		if n, err := strconv.Atoi(node.Value); err == nil && n > 0 {
			delete(f, key)
			return n
		}
	}
	return fallback
}

// list reads a list, or a string with commas outside parentheses.
func (f fields) list(key string) (items []string) {
	if n, ok := f[key]; ok && n.Kind == yaml.SequenceNode {
		delete(f, key)
		for _, item := range n.Content {
			items = append(items, strings.TrimSpace(item.Value))
		}
		return items
	}
	for _, item := range regexp.MustCompile(`(?:\([^)]*\)|[^,])+`).FindAllString(f.text(key), -1) {
		items = append(items, strings.TrimSpace(item))
	}
	return items
}

// cut moves the keys below prefix into fields of their own.
func (f fields) cut(prefix string) fields {
	below := fields{}
	for key, n := range f {
		if rest, ok := strings.CutPrefix(key, prefix+"."); ok {
			below[rest] = n
			delete(f, key)
		}
	}
	return below
}

// unread lists the remaining keys, cut to that many steps. It gives no values, which may be secrets.
func (f fields) unread(steps int) []string {
	keys := map[string]bool{}
	for key := range f {
		parts := strings.Split(key, ".")
		keys[strings.Join(parts[:min(steps, len(parts))], ".")] = true
	}
	return slices.Sorted(maps.Keys(keys))
}
