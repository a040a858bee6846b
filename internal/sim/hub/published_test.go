package hub

import (
	"slices"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
)

func publishedSchema(t *testing.T) *ast.Schema {
	t.Helper()
	github, err := published()
	if err != nil {
		t.Fatal(err)
	}
	if github == nil {
		t.Skip("HB_GITHUB_SCHEMA is not set")
	}
	return github
}

func TestEveryFieldIsGitHubs(t *testing.T) {
	github, ours := publishedSchema(t), simulated()
	for kind, defs := range ours.types {
		for name, def := range defs {
			if github.Types[kind] == nil || github.Types[kind].Fields.ForName(name) == nil {
				t.Errorf("GitHub has no %s.%s", kind, name)
				continue
			}
			theirs := github.Types[kind].Fields.ForName(name)
			if result := github.Types[theirs.Type.Name()]; result.Name != def.result && (def.result != "" || !result.IsLeafType()) {
				t.Errorf("%s.%s is a %s, not a %q", kind, name, result.Name, def.result)
			}
			for _, param := range def.params {
				if theirs.Arguments.ForName(param) == nil {
					t.Errorf("%s.%s takes no %s", kind, name, param)
				}
			}
			for _, input := range def.inputs {
				if github.Types[theirs.Arguments.ForName("input").Type.Name()].Fields.ForName(input) == nil {
					t.Errorf("the input of %s has no %s", name, input)
				}
			}
		}
	}
	for name, members := range ours.abstract {
		for _, member := range members {
			if !slices.Contains(github.PossibleTypes[name], github.Types[member]) {
				t.Errorf("%s is no %s", member, name)
			}
		}
	}
}

func TestViolationsAreRemembered(t *testing.T) {
	publishedSchema(t)
	w := start(t, shop)
	answer, err := w.post(`query($s:[IssueState!])`+inRepo(`issues(states:$s){totalCount}`), map[string]any{"s": []string{"AJAR"}})
	if err != nil {
		t.Fatal(err)
	}
	w.contains(string(answer.body), "AJAR")
	w.expect(`{viewer{...on Typo{login}}}`, "Typo")
	if got := w.Violations(); len(got) != 2 {
		t.Errorf("violations: %q", got)
	}
	w.violations = nil
}
