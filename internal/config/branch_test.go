package config

import (
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"testing"
)

// A checkout's default branch has a config, a persona, and a persona whose soul is a link out of .hb.
const checkoutScript = `git init -q -b main .
	git config user.name Owner; git config user.email owner@example.com
	mkdir -p .hb/personas/a .hb/personas/b docs
	echo config > .hb/config.yaml; echo a > .hb/personas/a/SOUL.md; echo b > docs/b.md
	ln -s ../../../docs/b.md .hb/personas/b/SOUL.md
	git add .; git commit -qm First; git checkout -qb other
	commit() { git add -A; git commit -qm Change; }
	mine() { mkdir -p .hb/personas/c; echo c > .hb/personas/c/SOUL.md; }
`

func TestOtherBranches(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	t.Setenv("HB_CONFIG", "")
	const committed = "config a b"
	for name, c := range map[string]struct{ script, want string }{
		"no change":             {"true", committed},
		"the user's changes":    {"echo mine > .hb/config.yaml; echo bb > docs/b.md; rm .hb/personas/a/SOUL.md; mine", "mine bb c"},
		"changed files":         {"echo x | tee .hb/config.yaml docs/b.md; commit; mine", committed + " c"},
		"edits of those":        {"echo x > .hb/config.yaml; commit; echo y >> .hb/config.yaml", committed},
		"an added persona":      {"mine; commit", committed},
		"removed folders":       {"rm -r .hb docs; commit", committed},
		"a link for .hb":        {"mine; mv .hb x; ln -s x .hb; echo x > x/config.yaml; commit", committed},
		"a link for a folder":   {"mkdir x; echo x > x/SOUL.md; ln -s ../../x .hb/personas/x; commit", committed},
		"a link on the way":     {"mv docs x; ln -s x docs; echo x > x/b.md; commit", committed},
		"another case":          {"mkdir -p .HB; echo x > .HB/CONFIG.yaml; commit; echo x > .hb/config.yaml", committed},
		"a submodule":           {"mine; (cd .hb/personas/c; git init -q; git add .; git -c user.name=x -c user.email=x@example.com commit -qm x); commit", committed},
		"an encoding":           {"echo '*.yaml working-tree-encoding=UTF-16LE' > .gitattributes; git add .gitattributes; git commit -qm x; rm .hb/config.yaml; git checkout .hb", committed},
		"harmless attributes":   {"echo '*.png binary' > .gitattributes; commit; echo mine > .hb/config.yaml", "mine a b"},
		"a merge in progress":   {"echo x > .hb/config.yaml; commit; git checkout -qb own main; git merge -q --no-ff --no-commit other", committed},
		"a branch with no past": {"git switch -q --orphan new", committed},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sh", "-ec", checkoutScript+c.script)
			cmd.Dir = t.TempDir()
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			src, err := Locate(t.Context(), cmd.Dir, "")
			if err != nil {
				t.Fatal(err)
			}
			if got := contents(src); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

// contents joins the text of every file in a source.
func contents(src Source) string {
	var all strings.Builder
	err := fs.WalkDir(src.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(src.FS, name)
		all.Write(data)
		return err
	})
	if err != nil {
		fmt.Fprint(&all, err)
	}
	return strings.Join(strings.Fields(all.String()), " ")
}
