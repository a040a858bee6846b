package workspace

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/sandbox"
	"hb/internal/state"
)

const (
	branch = "hb/issue-7"
	secret = "made-up-secret-0123456789"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	home := must(os.MkdirTemp("", "home"))
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
		check(os.Setenv(name, home))
	}
	check(os.Unsetenv("GIT_CONFIG_GLOBAL"))
	m.Run()
	check(os.RemoveAll(home))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

// world is a remote, the user's checkout of it, and one issue's workspace.
type world struct {
	testing.TB
	*Workspace
	run  job.Run
	runs int
}

func newWorld(t testing.TB) *world {
	dir := t.TempDir()
	repo := job.Repo{Host: "github.test", Owner: "acme", Name: "shop"}
	s := Site{
		State: state.Dir(filepath.Join(dir, "state")), Repo: config.Repo{Repo: repo},
		Checkout: filepath.Join(dir, "checkout"), Secrets: redact.New(secret, "first line of a key\nsecond line"),
		Config: &config.Config{
			ProtectedPaths: []string{".github/workflows"}, Sandbox: config.Sandbox{Enabled: true},
			Limits: config.Limits{Session: config.SessionLimits{Time: time.Minute}},
		},
	}
	s.Mirror = git.NewMirror(s.State.Mirror(repo), filepath.Join(dir, "remote"), func(context.Context) (string, error) { return "", nil })
	w := &world{TB: t, Workspace: s.Open(7)}
	w.run.Job = job.Job{Ref: job.Ref{Repo: repo, Number: 7}, Branch: branch, Base: "main", Access: job.Write}
	check(os.Mkdir(s.Checkout, 0o700))
	w.user(`git init -q --bare ../remote; git init -q -b main; git remote add origin ../remote
		git config user.name 'The "Real" Owner'; git config user.email owner@example.test
		echo a >a; echo b >b; echo ignored >.gitignore; git add .; git commit -qm first; git push -q origin main`)
	return w
}

func (w *world) user(script string) {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", script)
	cmd.Dir = w.site.Checkout
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// teammate pushes a commit to a branch, which starts at main if it is new.
func (w *world) teammate(to, script string) {
	w.user(`git fetch -q; git checkout -q --detach origin/` + to + ` 2>/dev/null || git checkout -q --detach origin/main
		` + script + `; git add -A; git commit -qm theirs; git push -q origin HEAD:refs/heads/` + to)
	w.fetch()
}

func (w *world) fetch() { check(w.site.Mirror.Fetch(w.Context(), Refs(w.run.Job)...)) }

func (w *world) begin() job.Start {
	w.fetch()
	w.runs++
	w.run = job.Run{ID: "r" + strconv.Itoa(w.runs), Job: w.run.Job}
	start := must(w.Prepare(w.Context(), w.run))
	w.run.Work.Start = start.Commit
	return start
}

func (w *world) agent(script string) string {
	w.Helper()
	c := must(w.Enter(w.Context(), w.run.Job))
	defer func() { check(c.Close()) }()
	var out strings.Builder
	cmd := sandbox.Cmd{Argv: []string{"sh", "-ec", script}, Dir: c.Dir, Env: c.Sandbox.Environment(), Policy: c.Sandbox.Policy, Stdout: &out, Stderr: &out}
	if exit := must(sandbox.Run(w.Context(), cmd)); exit != 0 {
		w.Fatalf("%s: exit %d\n%s", script, exit, &out)
	}
	return strings.TrimSpace(out.String())
}

func (w *world) collect() job.Work {
	w.run.Work = must(w.Collect(w.Context(), w.run))
	return w.run.Work
}

func (w *world) push() {
	check(w.site.Mirror.Push(w.Context(), git.Update{Ref: heads + w.run.Work.Target, To: w.run.Work.Head}))
	check(w.Pushed(w.Context(), w.run))
}

func (w *world) git(args ...string) string { return must(w.site.Mirror.Run(w.Context(), args...)) }

// files lists the lines of the collected commit as "file:line".
func (w *world) files() string {
	head := w.run.Work.Head
	out := w.git("grep", "", head, "--", ":!.gitignore")
	return strings.NewReplacer(head+":", "", "\n", " ").Replace(out)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q lacks %q", got, want)
	}
}
