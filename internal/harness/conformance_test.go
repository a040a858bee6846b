package harness

import (
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sim/model"
)

// A subject is a harness under test, with the scripted model behind it.
type subject struct {
	*trial
	info  Info
	model *model.Server
	url   string // of the model
	setup
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, name := range Names() {
		for _, scenario := range slices.Sorted(maps.Keys(scenarios)) {
			t.Run(name+"/"+scenario, func(t *testing.T) {
				t.Parallel()
				scenarios[scenario](newSubject(t, name))
			})
		}
	}
}

func newSubject(t *testing.T, name string) *subject {
	info, _ := Describe(name)
	if info.Program != "" && os.Getenv("HB_TEST_TOOLS") == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	x := &subject{trial: newTrial(t, name), info: info, model: &model.Server{}, setup: setups[name]}
	if name == "openclaw" {
		x.findOpenclaw()
	}
	server := httptest.NewServer(x.model)
	t.Cleanup(server.Close)
	x.url = server.URL
	if info.Program == "" {
		x.Command = scriptedAgent(t, server.URL)
	} else {
		env, err := model.Home(name, x.userHome, server.URL)
		if err != nil {
			t.Fatal(err)
		}
		x.Sandbox.Env = append(x.Sandbox.Env, env...)
	}
	x.git("init", "-q")
	return x
}

func (x *subject) git(args ...string) string {
	x.Helper()
	out, err := exec.Command("git", append([]string{"-C", x.Dir}, args...)...).CombinedOutput()
	if err != nil {
		x.Fatalf("git %s: %s\n%s", args, out, x.transcript())
	}
	return string(out)
}

func (x *subject) needs(able bool) {
	if !able {
		x.Skip("not for this harness")
	}
}

func (x *subject) play(lines ...string) {
	script, err := model.Parse(strings.Join(lines, "\n"))
	if err != nil {
		x.Error(err)
	}
	x.model.Play(script...)
}

func (x *subject) last() model.Request {
	requests := x.model.Requests()
	return requests[len(requests)-1]
}

func (x *subject) reachedModel(texts ...string) {
	x.Helper()
	for _, text := range texts {
		if !x.last().Has(text) {
			x.Errorf("%q did not reach the model\n%s", text, x.transcript())
		}
	}
}

func (x *subject) wrappedUp(reason string) {
	x.Helper()
	x.reachedModel(reason, x.Prompt)
	if x.last().OffersShell() {
		x.Error("the wrap-up had a shell")
	}
}

// usedEveryReply checks the usage against the replies that the model gave after the first few.
func (x *subject) usedEveryReply(a job.Attempt, after int) {
	x.Helper()
	replies := len(x.model.Requests()) - after
	if x.info.Turns && a.Usage.Turns != replies ||
		x.info.Tokens && a.Usage.Tokens != int64(replies)*(model.InputTokens+model.OutputTokens) ||
		(x.info.USD || x.info.CostAtEnd) != (a.Usage.USD != nil) || adapter.ToJSON(a.Usage) != adapter.ToJSON(x.reported) {
		x.Errorf("%d replies, but the usage is %s and was last reported as %s", replies, adapter.ToJSON(a.Usage), adapter.ToJSON(x.reported))
	}
}

func (x *subject) commits() {
	x.play("shell echo fixed >fix && git add -A && git -c user.name=owner -c user.email=owner@example.com commit -qm Fix && expr 40 + 2", "result "+doneResult)
	x.usedEveryReply(x.run(job.Finished, job.Done), 0)
	if got := x.git("show", "--format=%s", "--name-only"); got != "Fix\n\nfix\n" {
		x.Errorf("the commit is %q", got)
	}
	if !x.hidesCommands {
		x.contains(x.transcript(), "git add -A", ": 42\n")
	}
}

func TestClaudeWithAFreshHome(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	if err := os.RemoveAll(x.userHome + "/.claude"); err != nil {
		t.Fatal(err)
	}
	x.commits()
}

func TestClaudeWithAStoredLogin(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.Sandbox.Env = slices.DeleteFunc(x.Sandbox.Env, func(entry string) bool { return strings.HasSuffix(entry, model.Login) })
	x.contains(x.run(job.BadLogin, "").Detail, x.info.Login)
	x.write(x.userHome, ".claude/.credentials.json", `{"claudeAiOauth":{"accessToken":"made-up","expiresAt":99999999999999,"scopes":["user:inference"]}}`)
	x.commits()
}

func TestClaudeKeepsTheUsersDenyRules(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.tuned()
	x.write(x.userHome, ".claude/settings.json", `{"permissions":{"deny":["mcp__notes__lookup","Bash(touch *)"]},"sandbox":{"enabled":true,"failIfUnavailable":true}}`)
	x.play("mcp notes lookup", "shell touch denied", "shell echo yes >allowed", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.absent("denied")
	x.contains(x.read(x.Dir, "allowed"), "yes")
	if x.last().Has(mcpAnswer) {
		t.Error("the denied MCP tool ran")
	}
}
