package harness

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	if len(os.Args) == 3 && os.Args[1] == agentArgument {
		os.Exit(runAgent(os.Args[2]))
	}
	if len(os.Args) == 2 && os.Args[1] == serverArgument {
		serveMCP(os.Stdin, os.Stdout, os.Getenv(serverVariable))
		return
	}
	// Adapters pass variables on, so none of the developer's may be here.
	tools := os.Getenv("HB_TEST_TOOLS")
	home, err := os.MkdirTemp("", "hb-harness-")
	if err != nil {
		log.Fatal(err)
	}
	path := os.Getenv("PATH")
	if tools != "" {
		path = filepath.Join(tools, "bin") + ":/usr/bin:/bin"
	}
	os.Clearenv()
	for name, value := range map[string]string{"HB_TEST_TOOLS": tools, "HOME": home, "PATH": path, "ANTHROPIC_API_KEY": strayKey, "CODEX_API_KEY": strayKey, "GEMINI_API_KEY": strayKey, serverVariable: serverSecret} {
		if err := os.Setenv(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
	_ = os.RemoveAll(home)
}

const (
	strayKey   = "made-up-key-that-the-config-does-not-name"
	doneResult = `{"outcome":"done","summary":"all set"}`
	halfResult = `{"outcome":"progress","summary":"half way"}`
	// badResult fits the schema, but fails the check.
	badResult = `{"outcome":"blocked","summary":"stuck"}`
)

var testChoices = job.Choices{
	Outcomes:   []job.Outcome{job.Done, job.Progress, job.Blocked, job.Split},
	Personas:   []string{"backend", "frontend"},
	Priorities: []string{"P0", "P1"},
}

// A trial is a request in scratch folders, and what its callbacks received.
type trial struct {
	*testing.T
	Request
	userHome string
	events   []job.Event
	reported job.Usage
	refused  func() []string // by the last sandbox
}

func newTrial(t *testing.T, harness string) *trial {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	folder := func(name string) string {
		if err := os.Mkdir(filepath.Join(root, name), 0o700); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(root, name)
	}
	x := &trial{T: t, userHome: folder("user")}
	x.Request = Request{
		Harness: harness, Dir: folder("workspace"), Temp: folder("temp"), Kept: folder("kept"), Spool: filepath.Join(root, "spool"),
		System: "You are the first persona.", Prompt: "Fix the first bug.",
		Choices: testChoices, Access: job.Write, Limits: Limits{Time: 2 * time.Minute},
		OnEvent: func(e job.Event) { x.events = append(x.events, e) },
		OnUsage: func(u job.Usage, _ job.Native) { x.reported = u },
	}
	x.Sandbox.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + x.userHome, "TMPDIR=" + x.Temp}
	return x
}

// confined is the request in a sandbox as a workspace would make it. Of the
// trial's own, it takes only the variables and whether it is disabled.
func (x *trial) confined() Request {
	r, root := x.Request, filepath.Dir(x.Dir)
	box := sandbox.New(sandbox.Options{Disabled: x.Sandbox.Policy.Disabled, Env: x.Sandbox.Env})
	box.Grant([]string{x.Dir}, []string{x.Temp, x.Kept})
	if x.Files != "" {
		box.Grant([]string{x.Files}, nil)
	}
	if x.Access == job.Write {
		box.Grant(nil, []string{x.Dir})
	}
	if err := errors.Join(box.MoveIn(root+"/guest", root+"/caches"), box.Connect(func() []string { return nil })); err != nil {
		x.Fatal(err)
	}
	x.Cleanup(func() { _ = box.Close() })
	r.Sandbox, r.Login = box, root+"/login"
	x.refused = box.Refused
	return r
}

// run fails the test unless the session ends as given. An empty outcome means no result.
func (x *trial) run(ending job.Ending, outcome job.Outcome) job.Attempt {
	x.Helper()
	return x.expect(Run(x.Context(), x.confined()), ending, outcome)
}

func (x *trial) expect(a job.Attempt, ending job.Ending, outcome job.Outcome) job.Attempt {
	x.Helper()
	if a.Ending != ending || outcomeOf(a.Result) != outcome {
		x.Fatalf("got %s, want %q with outcome %q\n%s", adapter.ToJSON(a), ending, outcome, x.transcript())
	}
	return a
}

func outcomeOf(r *job.Result) job.Outcome {
	if r == nil {
		return ""
	}
	return r.Outcome
}

func (x *trial) transcript() string {
	var text strings.Builder
	for _, e := range x.events {
		text.WriteString(string(e.Kind) + ": " + e.Text + "\n")
	}
	return text.String()
}

func (x *trial) contains(text string, parts ...string) {
	x.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			x.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (x *trial) write(dir, name, text string) string {
	x.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		x.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		x.Fatal(err)
	}
	return path
}

func (x *trial) read(dir, name string) string {
	x.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		x.Fatalf("%v\n%s", err, x.transcript())
	}
	return string(text)
}

func (x *trial) absent(name string) {
	x.Helper()
	if _, err := os.Stat(filepath.Join(x.Dir, name)); err == nil {
		x.Errorf("%s is in the workspace\n%s", name, x.transcript())
	}
}
