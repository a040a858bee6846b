package config

import (
	"path"
	"slices"
	"strings"

	"hb/internal/harness"
	"hb/internal/job"
)

// Summons says how people ask for a job in a comment.
type Summons struct {
	Enabled     bool                `yaml:"enabled" jsonschema:"answer requests in comments"`
	Trigger     string              `yaml:"trigger" jsonschema:"the word that starts a request"`
	Branches    []string            `yaml:"branches" jsonschema:"patterns of the pull requests' branches that hb may push to"`
	BranchesFor map[string][]string `yaml:"branches_for" jsonschema:"the same for one persona or harness, in place of branches"`
}

// DefaultTrigger also starts `/hb approve` and `/hb stop` where the config names another.
const DefaultTrigger = "/hb"

// MayPush reports whether a summons of name may push to a pull request's branch.
func (s Summons) MayPush(name, branch string) bool {
	patterns, own := s.BranchesFor[strings.ToLower(name)]
	if !own {
		patterns = s.Branches
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := matchBranch(pattern, branch)
		return matches
	})
}

// matchBranch lets a star match slashes too.
func matchBranch(pattern, branch string) (bool, error) {
	return path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(branch, "/", "\x00"))
}

func (d *Decoder) checkSummons(s Summons) {
	switch name := strings.TrimLeft(s.Trigger, "/@!"); {
	case name == s.Trigger || len(name) != len(s.Trigger)-1 || !IsName(name, "-_"):
		d.Fail("summons.trigger", "is not one word that starts with /, @ or !", "write it like /hb, or in quotes like \"@SummonAgent\"")
	case s.Trigger[0] == '@' && job.HasName(harness.Names(), name):
		d.Fail("summons.trigger", "would call that vendor's own bot too", "choose a word of your own, such as /hb")
	}
	check := func(key string, patterns []string) {
		for _, pattern := range patterns {
			if _, err := matchBranch(pattern, ""); err != nil {
				d.Fail(key, pattern+" is not a pattern", "write it like hb/* or fix-*")
			}
		}
	}
	check("summons.branches", s.Branches)
	for name, patterns := range s.BranchesFor {
		check("summons.branches_for."+name, patterns)
	}
}
