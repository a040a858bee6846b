package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// session runs script as a beat would: in a workspace below the hidden state
// folder, with the default policy and environment.
func session(t *testing.T, home, script string) string {
	t.Helper()
	state := home + "/state"
	p := DefaultPolicy(state)
	p.Writable = append(p.Writable, state+"/work", state+"/tmp")
	p.Readable = append(p.Readable, state+"/mirror/objects")
	must(t, os.MkdirAll(state+"/tmp", 0o700))
	exit, out := output(t, Cmd{
		Argv: []string{"sh", "-ec", script}, Dir: state + "/work", Policy: p,
		Env: append(Environ(), "TMPDIR="+state+"/tmp"),
	})
	if exit != 0 {
		t.Fatalf("exit %d: %s", exit, out)
	}
	return out
}

func TestGitWorks(t *testing.T) {
	home := scratchHome(t)
	const config = "[user]\nname = owner\nemail = owner@example.com\n[credential]\nhelper = store\n"
	plant(t, home+"/.gitconfig", config)
	plant(t, home+"/.git-credentials", "https://owner:made-up-secret@git.example\n")
	plant(t, home+"/.config/git/credentials", "https://owner:made-up-secret@git.example\n")
	setup := exec.Command("sh", "-ec", `git init -q origin; git -C origin commit -q --allow-empty -m first
		git clone -q --bare origin state/mirror; git clone -q --shared state/mirror state/work`)
	setup.Dir = home
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out := session(t, home, `echo x >f; git add f; git commit -qm second; git log --format='%an %s'
		printf 'url=https://git.example\n' | git credential fill 2>/dev/null || :`)
	if out != "owner second\nowner first\n" {
		t.Errorf("got %q", out)
	}

	for _, login := range []string{
		"[http]\nextraheader = AUTHORIZATION: basic made-up-secret\n",
		"[url \"https://owner:made-up-secret@git.example/\"]\ninsteadOf = https://git.example/\n",
	} {
		plant(t, home+"/.gitconfig", config+login)
		if out := session(t, home, "git status; git config --list; cat ~/.gitconfig || :"); strings.Contains(out, "made-up") {
			t.Errorf("got %s", out)
		}
	}
}

func TestGoWorks(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	must(t, err)
	home := scratchHome(t)
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache))) // spares compiling the standard library
	plant(t, home+"/state/work/go.mod", "module tiny\n")
	plant(t, home+"/state/work/main.go", "package main\nfunc main() { println(\"built\") }\n")
	plant(t, home+"/state/work/main_test.go", "package main\nimport \"testing\"\nfunc TestDir(t *testing.T) { t.TempDir() }\n")
	if out := session(t, home, "go build; ./tiny; go test -vet=off"); !strings.Contains(out, "built\nPASS") {
		t.Errorf("got %s", out)
	}
}

func TestNpmWorks(t *testing.T) {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	node, err := filepath.EvalSymlinks(tools + "/bin/node")
	must(t, err)
	home := scratchHome(t)
	t.Setenv("PATH", filepath.Dir(node)+":"+os.Getenv("PATH"))
	plant(t, home+"/.npmrc", "//registry.example/:_authToken=made-up-secret\n")
	plant(t, home+"/state/work/package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	plant(t, home+"/state/work/package/index.js", `module.exports = "installed"`)
	plant(t, home+"/state/work/package.json", `{"scripts": {"test": "node -p 'require(\"dep\")'"}}`)
	out := session(t, home, `export npm_config_update_notifier=false; tar czf dep.tgz package
		npm install --offline --no-audit ./dep.tgz; npm test; ls ~/.npm`)
	if !strings.Contains(out, "\ninstalled\n") || !strings.Contains(out, "_cacache") {
		t.Errorf("got %s", out)
	}
}
