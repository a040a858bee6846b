package hub

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"
)

func TestRealGh(t *testing.T) {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	w, dir := start(t, shop), t.TempDir()
	w.act("push", "fix", "a.txt", "one\ntwo\n")
	pr := w.act("pull", "fix", "Fix the first", "Closes #1")
	w.act("check", pr, "unit", "success")
	w.act("comment", pr, "Ready now")
	w.as("teammate").act("review", pr, "changes", "Not yet")
	for _, step := range []struct{ args, want []string }{
		{[]string{"issue", "view", "2"}, []string{"Second", "backend, bug", "teammate", "In Progress"}},
		{[]string{"issue", "comment", "2", "--body", "From gh"}, []string{"/issues/2#issuecomment-"}},
		{[]string{"issue", "view", "2", "--comments"}, []string{"Seen it", "From gh"}},
		{[]string{"issue", "create", "--title", "Seventh", "--body", "Text", "--label", "bug"}, []string{"/acme/shop/issues/7"}},
		{[]string{"issue", "list"}, []string{"First", "Seventh"}},
		{[]string{"issue", "list", "--label", "bug"}, []string{"Fifth", "Seventh"}},
		{[]string{"project", "item-add", "1", "--owner", "acme", "--url", webURL + "acme/shop/issues/7"}, nil},
		{[]string{"project", "item-list", "1", "--owner", "acme"}, []string{"Third", "Seventh"}},
		{[]string{"project", "item-list", "1", "--owner", "acme", "--format", "json"}, []string{`"status":"In Progress"`, `"priority":"High"`}},
		{[]string{"issue", "close", "7"}, []string{"Closed"}},
		{[]string{"pr", "list"}, []string{"Fix the first", "fix"}},
		{[]string{"pr", "view", pr}, []string{"Closes #1", "teammate (Changes requested)", "additions:\t2"}},
		{[]string{"pr", "view", pr, "--comments"}, []string{"Ready now", "Not yet"}},
		{[]string{"pr", "checks", pr}, []string{"unit\tpass"}},
	} {
		w.contains(w.run(dir, filepath.Join(tools, "bin", "gh"), step.args...), step.want...)
	}
}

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
