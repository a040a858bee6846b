package openclaw

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/paths"
	"hb/internal/textfile"
)

// A section is an object in OpenClaw's config, whose shape only OpenClaw knows in full.
type section map[string]any

// at is the section at the end of these keys, or nil if there is none.
func (s section) at(keys ...string) section {
	for _, key := range keys {
		s = sectionOf(s[key])
	}
	return s
}

// only returns those of the named entries that the section has.
func (s section) only(names string) section {
	kept := section{}
	for name := range strings.FieldsSeq(names) {
		if value, found := s[name]; found {
			kept[name] = value
		}
	}
	return kept
}

// text is empty for an entry that is not a string.
func (s section) text(key string) string {
	text, _ := s[key].(string)
	return text
}

// sectionOf is nil for anything but an object.
func sectionOf(value any) section {
	if s, ok := value.(section); ok {
		return s
	}
	object, _ := value.(map[string]any)
	return object
}

// textsOf returns the strings in a value that is a string or a list.
func textsOf(value any) []string {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var texts []string
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// readOpenclawConfig returns the user's config with its includes merged in. It is empty if they have none.
func readOpenclawConfig(env environ.List) (section, error) {
	file := openclawFile(env)
	if paths.Missing(file) {
		return section{}, nil
	}
	folders := []string{filepath.Dir(file), filepath.Dir(paths.Resolve(file))}
	roots := slices.Concat(folders, filepath.SplitList(adapter.Passed(env, "OPENCLAW_INCLUDE_ROOTS")))
	config, err := includer{roots: paths.ResolveAll(roots)}.read(file)
	if err == nil && sectionOf(config) == nil {
		err = errors.New(file + " is not a JSON5 object")
	}
	return sectionOf(config), err
}

// An includer resolves $include by OpenClaw's rules.
type includer struct {
	roots []string // the folders that a file may be in
	dir   string   // of the file that is being read
	depth int
}

func (in includer) read(file string) (any, error) {
	const maxDepth = 10
	if in.depth > maxDepth {
		return nil, errors.New("the includes form a circle, or are nested too deeply")
	}
	if !paths.WithinAny(paths.Resolve(file), in.roots) {
		return nil, errors.New(file + " is outside the config's folder and OPENCLAW_INCLUDE_ROOTS")
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	value, err := parseJSON5(textfile.Decode(text))
	if err == nil {
		value, err = includer{roots: in.roots, dir: filepath.Dir(file), depth: in.depth + 1}.resolve(value)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return value, nil
}

func (in includer) resolve(value any) (_ any, err error) {
	list, _ := value.([]any)
	for i := range list {
		list[i], err = in.resolve(list[i])
		if err != nil {
			return nil, err
		}
	}
	object := sectionOf(value)
	files := textsOf(object["$include"])
	delete(object, "$include")
	for key := range object {
		object[key], err = in.resolve(object[key])
		if err != nil {
			return nil, err
		}
	}
	var included any
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(in.dir, file)
		}
		next, err := in.read(file)
		if err != nil {
			return nil, err
		}
		included = merged(included, next)
	}
	if included != nil && len(object) == 0 {
		return included, nil
	}
	return merged(included, value), nil
}

// merged lays one value over another. Objects are merged and lists are joined.
func merged(under, over any) any {
	if lower, upper := sectionOf(under), sectionOf(over); lower != nil && upper != nil {
		for key, value := range upper {
			lower[key] = merged(lower[key], value)
		}
		return lower
	}
	first, _ := under.([]any)
	if second, isList := over.([]any); isList && len(first) > 0 {
		return slices.Concat(first, second)
	}
	return over
}

// parseJSON5 respells strings, bare keys and numbers as JSON, and leaves comments and trailing commas to hujson.
func parseJSON5(text string) (value any, err error) {
	token := regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\pL\w$.+-]+`)
	standard, err := hujson.Standardize([]byte(token.ReplaceAllStringFunc(text, respellToken) + "\n"))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(standard, &value)
	return value, err
}

func respellToken(token string) string {
	switch {
	case token[0] == '"' || token[0] == '\'':
		escapeOrQuote := regexp.MustCompile(`(?s)\\(?:\r\n|.)|["\t]`)
		return `"` + escapeOrQuote.ReplaceAllStringFunc(token[1:len(token)-1], respellEscape) + `"`
	case token[0] == '/' || json.Valid([]byte(token)):
		return token
	case !strings.ContainsAny(token[:1], "+-.0123456789"):
		return adapter.ToJSON(token)
	}
	if whole, err := strconv.ParseInt(token, 0, 64); err == nil {
		return strconv.FormatInt(whole, 10)
	}
	if number, err := strconv.ParseFloat(token, 64); err == nil {
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return token
}

func respellEscape(escape string) string {
	switch escape {
	case `"`:
		return `\"`
	case "\t":
		return `\t`
	case "\\\n", "\\\r\n":
		return ""
	case `\x`:
		return `\u00`
	case `\v`:
		return `\u000b`
	case `\0`:
		return `\u0000`
	}
	if strings.ContainsAny(escape[1:], `"\/bfnrtu`) {
		return escape
	}
	return escape[1:]
}
