package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hb/internal/sim/hub"
)

// binDir holds the real binary, built once for all tests.
var binDir string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "hb-bin-")
	if err == nil {
		err = os.Chmod(dir, 0o755) // some tests run hb as another user
	}
	if err != nil {
		panic(err)
	}
	binDir = dir
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "hb"), ".")
	build.Env = append(os.Environ(), thorough([]string{"CGO_ENABLED=0"}, nil)...) // as a release is built; the other way reuses the test's own packages
	out, err := build.CombinedOutput()
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		fmt.Fprintf(os.Stderr, "%s%v\n", out, err)
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// world is a simulated GitHub, and a machine with a checkout of its repository in dir/repo.
type world struct {
	dir    string
	hub    *hub.Hub
	board  hub.Board
	server *httptest.Server
	env    []string
}

// bareEnv is all that a test inherits: no token, no real home, and no program but the system's.
func bareEnv(dir string) ([]string, error) {
	git, err := exec.LookPath("git")
	for _, name := range []string{"home", "out", "tmp"} {
		if err == nil {
			err = os.MkdirAll(filepath.Join(dir, name), 0o755)
		}
	}
	return []string{
		"PATH=" + strings.Join([]string{binDir, filepath.Dir(git), "/usr/bin", "/bin"}, ":"),
		"HOME=" + filepath.Join(dir, "home"), "TMPDIR=" + filepath.Join(dir, "tmp"), "TZ=UTC",
		"HB_STATE_DIR=" + filepath.Join(dir, "state"), "OUT=" + filepath.Join(dir, "out"), "GIT_CONFIG_NOSYSTEM=1",
		"HB_NOTIFY=off", // or tests would reach the developer's desktop
		"HB_WEB_LISTEN=0",
	}, err
}

func newWorld(dir, boardYAML string) (w *world, err error) {
	w = &world{dir: dir}
	w.board, err = hub.LoadBoard(strings.NewReader(boardYAML))
	if err != nil {
		return nil, err
	}
	w.hub, err = hub.New(filepath.Join(dir, "github"), w.board)
	if err != nil {
		return nil, err
	}
	w.server = httptest.NewServer(w.hub)
	w.env = w.hub.Env(w.server.URL, "owner", filepath.Join(dir, "home/.config/gh"))
	clone := exec.Command("sh", "-ec", `git clone -q "$1" repo; cd repo; git remote set-url origin "$2"
		git config user.name Owner; git config user.email owner@example.com`,
		"sh", w.hub.RepoDir(w.board.Repo), "http://"+hub.Host+"/"+w.board.Repo+".git")
	clone.Dir = dir
	clone.Env, err = bareEnv(dir)
	if err != nil {
		return nil, err
	}
	if out, err := clone.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, out)
	}
	return w, nil
}

// configure writes a .hb whose agent is the shell script dir/agent.sh, which may write to $OUT.
func (w *world) configure(more string) error {
	owner, _, _ := strings.Cut(w.board.Repo, "/")
	for name, text := range map[string]string{
		"config.yaml": fmt.Sprintf("version: 1\nrepo: %s\nproject: %s/1\nboard: [owner]\nharness: command\ncommand: [sh, %q]\nenv: [OUT]\nsandbox: {writable: [%q]}\nnotify: off\n%s",
			w.board.Repo, owner, filepath.Join(w.dir, "agent.sh"), filepath.Join(w.dir, "out"), more),
		"personas/orchestrator/config.yaml": "default: true\naccess: read\ndescription: Routes issues\n",
		"personas/orchestrator/SOUL.md":     "You route issues.\n",
		"personas/ceo/config.yaml":          "access: read\ndescription: Decides\n",
		"personas/ceo/SOUL.md":              "You decide.\n",
		"personas/backend/config.yaml":      "escalates_to: ceo\ndescription: Servers\nmodels: {claude: opus, codex: gpt-5.5}\n",
		"personas/backend/SOUL.md":          "You build servers.\n",
		"personas/backend/TOOLS.md":         "Use make.\n",
		"personas/frontend/config.yaml":     "escalates_to: ceo\ndescription: Pages\n",
		"personas/frontend/SOUL.md":         "You build pages.\n",
	} {
		path := filepath.Join(w.dir, "repo/.hb", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// close stops the server, and reports the requests that broke GitHub's schema.
func (w *world) close() error {
	w.server.CloseClientConnections()
	w.server.Close()
	if violations := w.hub.Violations(); len(violations) > 0 {
		return fmt.Errorf("invalid requests:\n%s", strings.Join(violations, "\n"))
	}
	return nil
}
