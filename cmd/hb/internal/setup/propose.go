package setup

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
)

// propose suggests the setup and verify commands from the files at a repository's root.
func propose(root fs.FS) (setup, verify string) {
	files := rootFiles{root}
	var setups, verifies []string
	add := func(setup, verify string) { setups, verifies = append(setups, setup), append(verifies, verify) }
	if files.has("go.mod") {
		add("go mod download", "go test ./...")
	}
	if files.has("Cargo.toml") {
		add("cargo fetch", "cargo test")
	}
	if files.has("package.json") {
		add(files.node())
	}
	add(files.python())
	switch {
	case files.has("Gemfile") && files.has("spec"):
		add("bundle install", "bundle exec rspec")
	case files.has("Gemfile") && files.has("Rakefile"):
		add("bundle install", "bundle exec rake test")
	}
	switch {
	case files.has("gradlew"):
		add("", "./gradlew --no-daemon check")
	case files.has("mvnw"):
		add("", "./mvnw -B verify")
	case files.has("pom.xml"):
		add("", "mvn -B verify")
	}
	join := func(commands []string) string {
		return strings.Join(slices.DeleteFunc(commands, func(c string) bool { return c == "" }), " && ")
	}
	// A make target is the project's own word on how it is tested.
	return join(setups), cmp.Or(files.makeTarget(), join(verifies))
}

type rootFiles struct{ fs.FS }

func (f rootFiles) has(name string) bool {
	_, err := fs.Stat(f.FS, name)
	return err == nil
}

// text joins the files. One that cannot be read just yields no proposal.
func (f rootFiles) text(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		data, _ := fs.ReadFile(f.FS, name)
		b.WriteString(strings.TrimPrefix(string(data), "\uFEFF") + "\n")
	}
	return b.String()
}

func (f rootFiles) node() (setup, verify string) {
	switch {
	case f.has("pnpm-lock.yaml"):
		setup, verify = "pnpm install --frozen-lockfile", "pnpm test"
	case f.has("yarn.lock") && f.has(".yarnrc.yml"):
		setup, verify = "yarn install --immutable", "yarn test"
	case f.has("yarn.lock"):
		setup, verify = "yarn install --frozen-lockfile", "yarn test"
	case f.has("bun.lock"), f.has("bun.lockb"):
		setup, verify = "bun install --frozen-lockfile", "bun run test"
	case f.has("package-lock.json"), f.has("npm-shrinkwrap.json"):
		setup, verify = "npm ci", "npm test"
	default: // a new lockfile would end up in every pull request
		setup, verify = "npm install --no-package-lock", "npm test"
	}
	var manifest struct{ Scripts struct{ Test string } }
	err := json.Unmarshal([]byte(f.text("package.json")), &manifest)
	// `npm init` writes a test script that always fails.
	if test := manifest.Scripts.Test; err != nil || test == "" || strings.Contains(test, "no test specified") {
		verify = ""
	}
	return setup, verify
}

func (f rootFiles) python() (setup, verify string) {
	runner := "python3 -m"
	switch {
	case f.has("uv.lock"):
		setup, runner = "uv sync --locked", "uv run"
	case f.has("poetry.lock"):
		setup, runner = "poetry install", "poetry run"
	}
	if f.has("pytest.ini") || strings.Contains(f.text("pyproject.toml", "setup.cfg", "requirements.txt", "requirements-dev.txt"), "pytest") {
		verify = runner + " pytest"
	}
	return setup, verify
}

func (f rootFiles) makeTarget() string {
	var targets []string
	for line := range strings.Lines(f.text("GNUmakefile", "Makefile", "makefile")) {
		names, rest, isRule := strings.Cut(line, ":")
		if isRule && !strings.HasPrefix(rest, "=") && !strings.ContainsAny(names, "\t#=") {
			targets = append(targets, strings.Fields(names)...)
		}
	}
	for _, target := range []string{"test", "check"} {
		if slices.Contains(targets, target) {
			return "make " + target
		}
	}
	return ""
}
