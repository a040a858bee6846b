package config

import (
	"strings"
	"testing"
)

func TestMergeCovers(t *testing.T) {
	for _, c := range []struct {
		paths, files string
		want         bool
	}{
		{"docs/**", "docs/a.md docs/b/c.png", true},
		{"docs/**", "docs/a.md main.go", false},
		{"docs/**", "docs2/a.md", false},
		{"docs/**", "src/docs/a.md", false},
		{"docs/**", "", false},
		{"**/*.md", "README.md a/b/c.md", true},
		{"*.md", "a/b.md", false},
		{"./docs/**/*.md, README.md", "docs/a.md README.md", true},
		{"**", ".hb/config.yaml", false},
		{"**/*.md", ".HB/personas/ceo/SOUL.md", false},
	} {
		paths := "['" + strings.ReplaceAll(c.paths, ", ", "', '") + "']"
		merge := mustLoad(t, head+"review: ceo\nmerge: {when: reviewed, paths: "+paths+"}").Merge
		if got := merge.Covers(strings.Fields(c.files)); got != c.want {
			t.Errorf("%s covers %q: got %v", c.paths, c.files, got)
		}
	}
}
