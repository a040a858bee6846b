package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"hb/internal/config"
	"hb/internal/git"
)

func TestColumns(t *testing.T) {
	for columns, want := range map[string]string{
		"Todo|In Progress|Done":                              "Todo|In Progress||Done",
		"Backlog|Ready|In progress|In review|Done":           "Ready|In progress|In review|Done",
		"📋 Backlog|🔖Ready|🏗️ In progress|👀 In review|Done ✅": "🔖Ready|🏗️ In progress|👀 In review|Done ✅",
		":memo: To-do|2. Doing|Ready for review|Shipped":     ":memo: To-do|2. Doing|Ready for review|Shipped",
		"Backlog|WIP|Ready|Done":                             "Backlog|WIP||Done",
		"Backlog|Sprint|In Progress|Done":                    "pass --todo COLUMN,",
		"Offen|In Arbeit|Fertig":                             "pass --todo COLUMN --in-progress COLUMN --done COLUMN,",
	} {
		s, err := mapColumns(strings.Split(columns, "|"), config.Status{}, Unattended{})
		got := strings.Join(append(s.Todo, s.InProgress, s.InReview, s.Done), "|")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", columns, got, err, want)
		}
	}
}

func TestPropose(t *testing.T) {
	type files = map[string]string
	const tested = `{"scripts": {"test": "jest"}}`
	for want, root := range map[string]files{
		"|":                              {"README.md": ""},
		"go mod download|go test ./...":  {"go.mod": "", "Makefile": "test := 1\n# check: x\n"},
		"cargo fetch|make test":          {"Cargo.toml": "", "Makefile": "lint test: build\r\n"},
		"npm ci|npm test":                {"package.json": "\uFEFF" + tested, "package-lock.json": ""},
		"npm install --no-package-lock|": {"package.json": `{"scripts": {"test": "echo no test specified && exit 1"}}`},
		"uv sync --locked|uv run pytest": {"uv.lock": "", "pyproject.toml": "[tool.pytest]"},
		"go mod download && pnpm install --frozen-lockfile|go test ./... && pnpm test": {"go.mod": "", "package.json": tested, "pnpm-lock.yaml": ""},
	} {
		fsys := fstest.MapFS{}
		for name, text := range root {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if setup, verify := propose(fsys); setup+"|"+verify != want {
			t.Errorf("got %s|%s, want %s", setup, verify, want)
		}
	}
}

func TestOrigin(t *testing.T) {
	checkout := git.Repo{Dir: t.TempDir()}
	// A stand-in for `ssh -G HOST`, with one alias.
	ssh := "#!/bin/sh\ncase $2 in work) echo hostname github.com;; *) echo hostname $2;; esac\n"
	if err := os.WriteFile(filepath.Join(checkout.Dir, "ssh"), []byte(ssh), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", checkout.Dir+":"+os.Getenv("PATH"))
	t.Setenv("HOME", checkout.Dir)
	run := func(args ...string) {
		if _, err := checkout.Run(t.Context(), args...); err != nil {
			t.Fatal(err)
		}
	}
	run("init")
	run("config", "url.https://github.com/.insteadOf", "gh:")
	for remote, host := range map[string]string{
		"https://github.com/acme/shop":                 "github.com",
		"https://me:secret@GitHub.com/acme/shop.git/":  "github.com",
		"git@github.com:acme/shop.git":                 "github.com",
		"ssh://git@ssh.github.com:443/acme/shop.git":   "github.com",
		"git@work:acme/shop.git":                       "github.com",
		"gh:acme/shop":                                 "github.com",
		"https://ghe.example.com:8443/acme/shop.git":   "ghe.example.com:8443",
		"ssh://git@ghe.example.com:2222/acme/shop.git": "ghe.example.com",
		"acme@acme.ghe.com:acme/shop.git":              "acme.ghe.com",
		"acme/shop":                                    "",
	} {
		run("config", "remote.origin.url", remote)
		repo, err := findRepo(t.Context(), checkout, "")
		if (err != nil) != (host == "") || repo.Host != host || err == nil && repo.String() != "acme/shop" {
			t.Errorf("%s: got %s on %q, %v", remote, repo, repo.Host, err)
		}
	}
}
