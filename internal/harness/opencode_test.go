package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/harness/opencode"
	"hb/internal/job"
)

const opencodeUserFile = ".config/opencode/opencode.jsonc"

var opencodeSetup = setup{patience: 45 * time.Second, instructions: "AGENTS.md", userModel: "anthropic/claude-sonnet-4-6", tune: func(x *subject) {
	x.write(x.userHome, ".config/opencode/AGENTS.md", userRule)
	x.write(x.userHome, ".config/opencode/skills/tidy/SKILL.md", skillFile)
	x.write(x.userHome, opencodeUserFile, fmt.Sprintf(`{"model":%q,"mcp":{"notes":{"type":"local","command":["node",%q]}}}`,
		x.userModel, x.write(x.userHome, "notes.js", mcpServer)))
}}

func TestOpenCodeKeepsTheCheckoutAndTheUsersRules(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "opencode")
	const config = "{\r\n\t// ours\r\n\t\"instructions\": [\"RULES.md\"]\r\n}\r\n"
	x.write(x.Dir, "opencode.json", config)
	x.write(x.Dir, "RULES.md", "A rule of the repository's.")
	x.write(x.userHome, opencodeUserFile, `{"permission":{"bash":{"touch asked":"ask","touch denied":"deny"}}}`)
	x.Sandbox.Env = append(x.Sandbox.Env, "PWD="+x.Kept)
	x.play("shell touch asked", "shell touch denied", "shell echo yes >allowed", "result "+doneResult)
	x.usedEveryReply(x.run(job.Finished, job.Done), 0)
	x.reachedModel("A rule of the repository's.", x.System)
	if got := x.git("status", "--short"); got != "?? RULES.md\n?? allowed\n?? opencode.json\n" || x.read(x.Dir, "opencode.json") != config {
		t.Errorf("the workspace has\n%s%s", got, x.read(x.Dir, "opencode.json"))
	}
	if !x.last().OffersShell() {
		t.Error("a rejected call ended the session")
	}
}

func TestOpenCodeStaysReadOnlyWhateverTheUserAllows(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "opencode")
	x.Access, x.Sandbox.Policy.Disabled = job.Read, true
	x.write(x.userHome, opencodeUserFile, `{"permission":{"bash":"allow","*":"allow"},"agent":{"build":{"permission":"allow"}}}`)
	x.play("result " + doneResult)
	x.run(job.Finished, job.Done)
	if tools := x.last().Tools; !slices.Contains(tools, "read") || slices.ContainsFunc(tools, func(tool string) bool {
		return slices.Contains([]string{"bash", "edit", "write", "task"}, tool)
	}) {
		t.Errorf("the tools were %v", tools)
	}
}

func TestOpenCodeStartsAfreshInAnotherFolder(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "opencode")
	x.play("result "+halfResult, "result "+doneResult)
	x.Resume = x.run(job.Finished, job.Progress).Native
	x.Dir = x.Kept
	x.git("init", "-q")
	if a := x.run(job.Finished, job.Done); a.Native.ID == x.Resume.ID || len(x.model.Requests()) != 2 {
		t.Errorf("got %s\n%s", adapter.ToJSON(a), x.transcript())
	}
}

func TestOpenCodeWithAnUnknownModel(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "opencode")
	x.Model = "anthropic/no-such-model"
	x.contains(x.run(job.BadLogin, "").Detail, "no-such-model")
}

func TestOpenCodeRefusesTuningThatCannotWork(t *testing.T) {
	if CheckArgs("opencode", []string{"--pure"}) == nil || CheckArgs("opencode", []string{"--agent", "review"}) != nil {
		t.Error("only --pure should be refused")
	}
	for _, text := range []string{"model = 1", "[]", `{"plugin":"one"}`} {
		if CheckSettings("opencode", text) == nil {
			t.Errorf("%s was accepted", text)
		}
	}
}

func TestOpenCodeTakesArgsAndSettings(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "opencode")
	x.Tuning = job.Tuning{
		UsersServers: []string{"notes"},
		Args:         []string{"--agent", "careful"},
		Settings:     `{"agent": {"careful": {"mode": "primary", "prompt": "The persona's agent."}}, "permission": {"bash": {"touch *": "deny"}}}`,
	}
	x.play("shell touch denied", "shell echo yes >allowed", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.absent("denied")
	x.contains(x.read(x.Dir, "allowed"), "yes")
	x.reachedModel("The persona's agent.", x.System)
}

func TestOpenCodeServers(t *testing.T) {
	x := newTrial(t, "opencode")
	x.write(x.userHome, opencodeUserFile, `{"mcp":{"mine":{}, /* not now */ "off":{"enabled":false},"dropped":{},}}`)
	repo := fstest.MapFS{"opencode.json": {Data: []byte(`{"mcp":{"ours":{},"off":{},"dropped":{"enabled":false}}}`)}, "opencode.jsonc": {Data: []byte("{")}}
	if got := strings.Join(opencode.Adapter{}.Servers(x.Sandbox.Env, repo), " "); got != "mine ours" {
		t.Errorf("got %q", got)
	}
}

func TestOpenCodeStreams(t *testing.T) {
	step := func(text, reason string) string {
		return `{"type":"step_start"}` + "\n" + `{"type":"text","part":{"text":` + adapter.ToJSON(text) + "}}\n" +
			`{"type":"step_finish","part":{"reason":"` + reason + `","cost":0,"tokens":{"input":1,"output":2,"reasoning":4,"cache":{"read":8,"write":16}}}}` + "\n"
	}
	x := newTrial(t, "opencode")
	read := func(output string) job.Attempt {
		return adapter.Replay(opencode.Adapter{}, Request{Choices: testChoices}, []byte(output))
	}
	x.expect(read(step(halfResult, "tool-calls")), job.Crashed, "")
	x.expect(read(`{"type":"error","error":{"name":"ProviderAuthError"}}`), job.BadLogin, "")
	x.expect(read(`{"type":"error","error":{"name":"UnknownError","data":{"message":"The operation timed out."}}}`), job.ModelBusy, "")
	a := x.expect(read(step("A summary of the history.", "stop")+step(doneResult, "stop")), job.Finished, job.Done)
	x.contains(adapter.ToJSON(a.Usage), `{"turns":2,"tokens":62,"usd":0.001036,"estimated_usd":0.001036}`)
}
