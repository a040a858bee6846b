package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing/fstest"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"
)

// Set changes one key of a config on disk, and returns the settings then in
// force at that key. It writes only if the whole result loads and passes check,
// which may be nil. The file may be wrong beforehand, so Set can repair it.
func Set(src Source, key, value string, check func(*Config) error) ([]Setting, error) {
	if _, err := src.Read(FileName); err != nil || src.Dir == "" {
		_, err = Load(src)
		if err == nil {
			err = &Error{File: src.Name, Problem: "is a commit, which cannot be edited", Remedy: "switch to that branch"}
		}
		return nil, err
	}
	// The lock is on the folder, because each write replaces the file.
	lock := flock.New(src.Dir, flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()

	name, err := filepath.EvalSymlinks(filepath.Join(src.Dir, FileName))
	if err != nil {
		return nil, err
	}
	before, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	after, err := Edit(src, string(before), key, value)
	if err != nil {
		return nil, err
	}
	cfg, err := Load(src.holding(after))
	if err == nil && check != nil {
		err = check(cfg)
	}
	if err == nil && after != string(before) {
		err = renameio.WriteFile(name, []byte(after), 0o666, renameio.WithTempDir(filepath.Dir(name)))
	}
	if err != nil {
		return nil, err
	}
	return Get(src, key)
}

// Edit returns the text of src's config with one key set, checked as a whole.
// All else stays as it is, byte for byte. A value is written as in an HB_*
// variable; a group of keys takes YAML, such as {label: ai}.
func Edit(src Source, text, key, value string) (string, error) {
	path, t, err := parseKey(key)
	if err != nil {
		return "", err
	}
	if len(path) == 0 {
		return "", &Error{Problem: "the key is empty", Remedy: "list the keys with `hb config get`"}
	}
	node, err := valueNode(path.String(), value, t)
	if err != nil {
		return "", err
	}
	doc, err := openDocument(src, text)
	if err != nil {
		return "", err
	}
	// Naming any column ends the default of in_review, which nobody asked for.
	if _, status := child(doc.root, "status"); status == nil && path[0] == "status" && len(path) > 1 {
		doc, err = doc.set(keyPath{"status", "in_review"}, plainNode(DefaultStatus().InReview))
		if err != nil {
			return "", err
		}
	}
	doc, err = doc.set(path, node)
	if err != nil {
		return "", err
	}
	if _, err := Load(src.holding(doc.raw)); err != nil {
		return "", err
	}
	// A variable on this machine must not hide a mistake from the others.
	if _, err := loadWith(src.holding(doc.raw), ""); err != nil {
		if _, already := loadWith(src.holding(text), ""); already == nil {
			return "", err
		}
	}
	return doc.raw, nil
}

// holding is s with another config, in memory.
func (s Source) holding(text string) Source {
	return Source{Name: s.Name, FS: fstest.MapFS{FileName: {Data: []byte(text)}}}
}

// valueNode reads what a person typed for a key of type t.
func valueNode(key, text string, t reflect.Type) (*yaml.Node, error) {
	if len(text) > MaxFileSize || !utf8.ValidString(text) {
		return nil, &Error{Key: key, Problem: "the value is too long, or is not UTF-8 text", Remedy: "put a long command in a script"}
	}
	text = strings.TrimSpace(text)
	node, err := variableNode(text, t)
	if t.Kind() == reflect.Struct || t.Kind() == reflect.Map {
		node, err = ParseYAML(text)
	}
	if err != nil {
		return nil, &Error{Key: key, Problem: "the value is not YAML", Remedy: "write a list like [a, b], and keys like {a: b}"}
	}
	d := &Decoder{lines: map[string]int{}, text: strings.Split(text, "\n")}
	typed := d.value(key, node, t)
	for _, mistake := range d.mistakes {
		mistake.Line = 0
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	switch typed := typed.(type) {
	case []string:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range typed {
			node.Content = append(node.Content, plainNode(item))
		}
	case string, nil:
	default:
		if node.Kind == yaml.ScalarNode {
			node.Value, _ = display(reflect.ValueOf(typed))
			node.Tag = ""
		}
	}
	return node, nil
}

// spell writes a node on one line.
func spell(n *yaml.Node) string {
	var parts []string
	n = resolve(n)
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, spell(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			parts = append(parts, spell(n.Content[i])+": "+spell(n.Content[i+1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if _, _, err := scalar(n.Value, reflect.TypeFor[time.Duration]()); n.ShortTag() != "!!str" || err == nil {
		return n.Value
	}
	return Quote(n.Value)
}
