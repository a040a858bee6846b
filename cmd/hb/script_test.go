package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hb/internal/sim/hub"
	"hb/internal/sim/model"
)

// TestScript runs testdata/script. Besides testscript's own verbs there are:
//
//	hub start BOARD          serve the board, clone it to $WORK/repo and go there
//	hub project BOARD [MORE] the same, with a .hb that runs $WORK/agent.sh, and MORE added to its config
//	hub [-as LOGIN] VERB...  act as a person (see hub.Act)
//	hub show [ISSUE]         print an issue or pull request, or one line for each
//	hub counts               print the requests, points and writes since the last call
//	hub git ARGS...          run git in the first repository, as GitHub has it
//	model HARNESS SCRIPT     point a real harness at a scripted model of its own
//	model sent [HARNESS]     print what reached its model, or the last one's
//	tool NAME...             put outside programs on the PATH; needs [tools]
//	standin SCRIPT           put a `claude` on the PATH that runs this script
//	exits CODE PROGRAM...    exec, with that exit code
//	await FILE               wait until it exists
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			bare, err := bareEnv(env.WorkDir)
			env.Vars = append(env.Vars, bare...)
			env.Values[scriptKey{}] = &script{t: env.T().(testing.TB), models: map[string]*model.Server{}}
			return err
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "all":
				return thorough(true, false), nil
			case "tools":
				return os.Getenv("HB_TEST_TOOLS") != "", nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"hub": cmdHub, "app": cmdApp, "model": cmdModel, "tool": cmdTool, "standin": cmdStandIn, "exits": cmdExits, "await": cmdAwait, "served": cmdServed, "visit": cmdVisit, "browser": cmdBrowser,
		},
	})
}

type scriptKey struct{}

type script struct {
	t       testing.TB
	world   *world
	counted hub.Counts
	models  map[string]*model.Server // by harness, and the last under ""
	browser context.Context
	visitor *visitor
}

func setenv(ts *testscript.TestScript, pairs []string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		ts.Setenv(name, value)
	}
}

func cmdHub(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(scriptKey{}).(*script)
	switch args[0] {
	case "start", "project":
		w, err := newWorld(ts.Getenv("WORK"), ts.ReadFile(args[1]))
		ts.Check(err)
		s.world = w
		ts.Defer(func() {
			if err := w.close(); err != nil {
				s.t.Error(err)
			}
		})
		if args[0] == "project" {
			var more string
			for _, file := range args[2:] {
				more += ts.ReadFile(file)
			}
			ts.Check(w.configure(more))
		}
		setenv(ts, w.env)
		ts.Check(ts.Chdir("repo"))
	case "show":
		show(ts.Stdout(), s.world.hub.State(), s.world.board.Repo, args[1:])
	case "counts":
		now := s.world.hub.State().Counts
		fmt.Fprintf(ts.Stdout(), "requests=%d points=%d writes=%d\n", now.Requests-s.counted.Requests, now.Points-s.counted.Points, now.Writes-s.counted.Writes)
		s.counted = now
	case "git":
		ts.Check(ts.Exec("git", append([]string{"-C", s.world.hub.RepoDir(s.world.board.Repo)}, args[1:]...)...))
	default:
		login := "owner"
		if args[0] == "-as" {
			login, args = args[1], args[2:]
		}
		out, err := s.world.hub.Act(login, args...)
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), out)
	}
}

// show prints a line for each issue and pull request, or all about the one that only names.
func show(w io.Writer, state hub.State, home string, only []string) {
	name := func(repo string, number int) string {
		return strings.TrimPrefix(repo+"#"+strconv.Itoa(number), home+"#")
	}
	text := func(body string, reactions []string) {
		fmt.Fprintln(w, body)
		if len(reactions) > 0 {
			fmt.Fprintln(w, "reactions:", strings.Join(reactions, ","))
		}
	}
	entry := func(name, line, body string, reactions []string, comments []hub.CommentState) bool {
		if len(only) == 0 || only[0] == name {
			fmt.Fprintf(w, "#%s %s comments=%d\n", name, line, len(comments))
		}
		if len(only) == 0 || only[0] != name {
			return false
		}
		text(body, reactions)
		for _, c := range comments {
			text("--- "+c.Author+"\n"+c.Body, c.Reactions)
		}
		return true
	}
	for _, is := range state.Issues {
		line := fmt.Sprintf("%s %q labels=%s", is.State, is.Status, strings.Join(slices.Sorted(slices.Values(is.Labels)), ","))
		body := fmt.Sprintf("priority=%s parent=%s blocked_by=%s assignees=%s\n%s\n%s",
			is.Priority, is.Parent, strings.Join(is.BlockedBy, ","), strings.Join(is.Assignees, ","), is.Title, is.Body)
		entry(name(is.Repo, is.Number), line, body, is.Reactions, is.Comments)
	}
	for _, p := range state.Pulls {
		line := fmt.Sprintf("pull %s %s into %s", p.State, p.Head, p.Base)
		if p.Draft {
			line += " draft"
		}
		if entry(name(p.Repo, p.Number), line, p.Title+"\n"+p.Body, p.Reactions, p.Comments) {
			for _, login := range p.RequestedReviewers {
				fmt.Fprintln(w, "requested:", login)
			}
			for _, c := range p.Checks {
				fmt.Fprintln(w, "check", c.Name, c.State)
			}
			for _, r := range p.Reviews {
				text(fmt.Sprintf("--- review by %s: %s\n%s", r.Author, r.State, r.Body), r.Reactions)
				for _, c := range r.Inline {
					place := fmt.Sprintf("%s:%d", c.Path, c.Line)
					if c.Resolved {
						place += " resolved"
					}
					text(fmt.Sprintf("--- inline by %s at %s\n%s", c.Author, place, c.Body), c.Reactions)
				}
			}
		}
	}
}

func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(scriptKey{}).(*script)
	if args[0] == "sent" {
		for _, r := range s.models[strings.Join(args[1:], "")].Requests() {
			fmt.Fprintln(ts.Stdout(), r.Body)
		}
		return
	}
	steps, err := model.Parse(os.Expand(ts.ReadFile(args[1]), func(name string) string {
		if name == "WORK" {
			return ts.Getenv(name)
		}
		return "$" + name
	}))
	ts.Check(err)
	scripted := &model.Server{}
	scripted.Play(steps...)
	s.models[args[0]], s.models[""] = scripted, scripted
	server := httptest.NewServer(scripted)
	ts.Defer(func() {
		server.CloseClientConnections()
		server.Close()
	})
	env, err := model.Home(args[0], ts.Getenv("HOME"), server.URL)
	ts.Check(err)
	setenv(ts, env)
}

func cmdTool(ts *testscript.TestScript, _ bool, names []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "tools")
	ts.Check(os.MkdirAll(dir, 0o755))
	for _, name := range names {
		program, err := filepath.EvalSymlinks(filepath.Join(os.Getenv("HB_TEST_TOOLS"), "bin", name))
		ts.Check(err)
		ts.Check(os.Symlink(program, filepath.Join(dir, name)))
	}
	ts.Setenv("PATH", dir+":"+ts.Getenv("PATH"))
}

func cmdStandIn(ts *testscript.TestScript, _ bool, args []string) {
	cmdTool(ts, false, nil)
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), "tools", "claude"), []byte(model.StandIn(ts.MkAbs(args[0]))), 0o755))
}

func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}
