package config

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// The values of merge.when. Each adds a way of giving consent to those before it.
const (
	MergeAsked    = "asked"
	MergeApproved = "approved"
	MergeReviewed = "reviewed"
)

// MergeMethods lists them in hb's order of preference.
func MergeMethods() []string { return []string{"squash", "merge", "rebase"} }

// AllowedMethods lists, in that order, those of a repository's methods that its rulesets do not forbid.
func AllowedMethods(ofRepo, forbidden []string) []string {
	return slices.DeleteFunc(MergeMethods(), func(method string) bool {
		return !slices.Contains(ofRepo, method) || slices.Contains(forbidden, method)
	})
}

// Merge says what counts as consent to merge a pull request, and how it is merged.
type Merge struct {
	When   string   `yaml:"when" jsonschema:"asked for /hb merge; approved for a person's approval too; reviewed for a clean review by the reviewer persona too"`
	Method string   `yaml:"method" jsonschema:"squash, merge or rebase; by default the first of these that the repository allows"`
	Paths  []string `yaml:"paths" jsonschema:"with reviewed: the only files that may change, as patterns such as docs/**"`
}

func (d *Decoder) merge(m Merge, reviewer string) Merge {
	m.When = d.Choose("merge.when", m.When, []string{MergeAsked, MergeApproved, MergeReviewed})
	if m.Method != "" {
		m.Method = d.Choose("merge.method", m.Method, MergeMethods())
	}
	for i, pattern := range m.Paths {
		m.Paths[i] = strings.Trim(path.Clean(pattern), "/")
		if _, err := path.Match(pattern, ""); err != nil {
			d.Fail("merge.paths", fmt.Sprintf("%q is not a pattern", pattern), "write it like docs/** or **/*.md")
		}
	}
	if m.When == MergeReviewed && len(m.Paths) == 0 {
		d.Fail("merge.paths", "is missing, and `when: reviewed` needs it", "list the files that hb may merge unseen, such as [docs/**]")
	}
	if m.When == MergeReviewed && reviewer == "" {
		d.Fail("review", "is missing, and `merge.when: reviewed` needs it", "name the reviewer persona")
	}
	return m
}

// Covers reports whether a change to these files may be merged on the reviewer persona's word alone.
func (m Merge) Covers(files []string) bool {
	outside := func(file string) bool {
		parts := strings.Split(file, "/")
		matches := func(pattern string) bool { return matchParts(strings.Split(pattern, "/"), parts) }
		return strings.EqualFold(parts[0], DirName) || !slices.ContainsFunc(m.Paths, matches)
	}
	return m.When == MergeReviewed && len(files) > 0 && !slices.ContainsFunc(files, outside)
}

// matchParts is path.Match, with ** for any number of folders.
func matchParts(pattern, file []string) bool {
	if len(pattern) == 0 || len(file) == 0 {
		return len(pattern) == len(file)
	}
	if pattern[0] == "**" {
		return len(pattern) == 1 || matchParts(pattern[1:], file) || matchParts(pattern, file[1:])
	}
	matched, _ := path.Match(pattern[0], file[0]) // the patterns have been checked
	return matched && matchParts(pattern[1:], file[1:])
}
