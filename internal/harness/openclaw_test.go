package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/harness/openclaw"
	"hb/internal/job"
)

// openclawProgram is read before TestMain empties the environment. OpenClaw is too heavy for CI to install.
var openclawProgram = os.Getenv("HB_TEST_OPENCLAW")

// It has no tune, because the shared scenario needs a wrap-up that remembers tool calls.
var openclawSetup = setup{patience: 100 * time.Second, userModel: "scripted/claude-sonnet-4-6", hidesCommands: true}

func (x *subject) findOpenclaw() {
	if openclawProgram == "" {
		x.Skip("HB_TEST_OPENCLAW is not set")
	}
	x.Sandbox.Env = append(x.Sandbox.Env, "PATH="+filepath.Dir(openclawProgram)+":"+os.Getenv("PATH"))
	x.Limits.Time = 10 * time.Minute // it retries an outage for 90 s
}

func TestOpenclawKeepsTheUsersSetupUnderThePersonas(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "openclaw")
	server := x.write(x.userHome, "notes.js", mcpServer)
	config := strings.NewReplacer("scripted/plain", x.userModel, "tools: {",
		fmt.Sprintf(`mcp: {servers: {notes: {command: "node", args: [%q]}, extra: {command: "node", args: ["missing.js"]}}}, tools: {deny: ["edit"], `, server))
	x.write(x.userHome, ".openclaw/openclaw.json", config.Replace(x.read(x.userHome, ".openclaw/openclaw.json")))
	x.write(x.userHome, ".openclaw/skills/tidy/SKILL.md", skillFile)
	x.write(x.Dir, "AGENTS.md", "A rule of the repository's.")
	x.Sandbox.Env = append(x.Sandbox.Env, "NOTES_WORD=persona's")
	x.Tuning = job.Tuning{
		UsersServers: []string{"notes"},
		MCP: []job.MCPServer{{Name: "extra", Env: []string{"NOTES_WORD"}, Command: []string{
			"node", x.write(x.userHome, "extra.js", strings.Replace(mcpServer, "user's", `"+process.env.NOTES_WORD+"`, 1)),
		}}},
		Args:     []string{"--thinking=low"},
		Settings: `{tools: {deny: ["web_fetch"]}}`,
	}
	x.play("mcp notes lookup", "mcp extra lookup", "shell echo $PATH >path; echo x >>~/.openclaw/openclaw.json", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.reachedModel("A rule of the repository's.", mcpAnswer, "from the persona's server")
	last := x.last()
	x.contains(last.Body, `"effort":"low"`, `"model":"claude-sonnet-4-6"`)
	for _, tool := range []string{"edit", "web_fetch", "process", "sessions_spawn"} {
		if slices.Contains(last.Tools, tool) {
			t.Errorf("%s is among %s", tool, last.Tools)
		}
	}
	if path := x.read(x.Dir, "path"); !strings.HasPrefix(path, filepath.Dir(openclawProgram)) {
		t.Errorf("the PATH was %s", path)
	}
	if strings.HasSuffix(x.read(x.userHome, ".openclaw/openclaw.json"), "x\n") {
		t.Error("the agent changed the user's config")
	}
	x.reachedModel("<name>tidy</name>")
}

func openclawFails(status, message string) string {
	return `{"ok":false,"status":"` + status + `","final":"","error":{"message":` + adapter.ToJSON(message) + `,"kind":"incomplete_turn"}}`
}

func TestOpenclawReports(t *testing.T) {
	done := "{\n  \"ok\": true,\n  \"status\": \"ok\",\n  \"final\": " + adapter.ToJSON("Here it is.\n"+doneResult) + ",\n" +
		"  \"usage\": {\n    \"input\": 2000,\n    \"output\": 200,\n    \"cacheRead\": 30,\n    \"cacheWrite\": 4\n  },\n" +
		"  \"costUsd\": 0.25,\n  \"assistantTurns\": 2,\n  \"sessionId\": \"s\"\n}\n"
	for _, c := range []struct {
		output  string
		ending  job.Ending
		outcome job.Outcome
		usage   string
	}{
		{done, job.Finished, job.Done, `{"turns":2,"tokens":2234,"usd":0.25}`},
		{"a plugin's line\n" + done + "and another\n", job.Finished, job.Done, ""},
		{strings.Replace(done, "0.25", "0", 1), job.Finished, job.Done, `{"turns":2,"tokens":2234,"usd":0.03008,"estimated_usd":0.03008}`},
		{done[:len(done)-4], job.Crashed, "", `{"usd":null}`},
		{openclawFails("error", `401: {"error":{"message":"Invalid credentials"}}`), job.BadLogin, "", ""},
		{openclawFails("error", `No API key found for provider "openai".`), job.BadLogin, "", ""},
		{openclawFails("error", `400: {"error":{"message":"Your credit balance is too low"}}`), job.NoCredit, "", ""},
		{openclawFails("error", `500: {"error":{"message":"Internal server error"}}`), job.ModelBusy, "", ""},
		{openclawFails("error", "Inline API key is temporarily disabled after a provider auth/billing failure."), job.ModelBusy, "", ""},
		{openclawFails("timeout", "LLM idle timeout"), job.ModelBusy, "", ""},
		{openclawFails("error", "Invalid config at line 401"), job.Crashed, "", ""},
	} {
		got := adapter.Replay(openclaw.Adapter{}, Request{Choices: testChoices}, []byte(c.output))
		if got.Ending != c.ending || outcomeOf(got.Result) != c.outcome || c.usage != "" && adapter.ToJSON(got.Usage) != c.usage || got.Native.ID != "" {
			t.Errorf("got %s from %s", adapter.ToJSON(got), c.output)
		}
	}
	got := adapter.Replay(openclaw.Adapter{}, Request{}, []byte(openclawFails("error", `429: {"error":{"message":"Usage limit reached"}}; Retry-After: 3600 seconds`)))
	if got.Ending != job.ModelBusy || time.Until(got.RetryAt).Round(10*time.Minute) != time.Hour {
		t.Errorf("got %s", adapter.ToJSON(got))
	}
}

func TestOpenclawRawStream(t *testing.T) {
	x := newTrial(t, "openclaw")
	says := func(text string) string {
		return `{"event":"assistant_message_end","rawText":` + adapter.ToJSON(text) + "}\n"
	}
	earlier := says("An earlier run.")
	x.write(x.Temp, "openclaw-stream.jsonl", earlier)
	s := adapter.NewStream(adapter.Turn{Request: x.Request}, openclaw.Adapter{}.Info())
	parser := openclaw.Adapter{}.Reader(s.Turn, s)
	x.write(x.Temp, "openclaw-stream.jsonl", earlier+`{"event":"assistant_text_stream","delta":"Tests"}`+"\n"+says("Tests pass.")+says(doneResult))
	parser.Poll(0)
	if s.Usage.Turns != 2 || s.ActiveAt.IsZero() || s.Result != nil {
		t.Errorf("got %s, active at %v, with the result %v", adapter.ToJSON(s.Usage), s.ActiveAt, s.Result)
	}
	_, _ = parser.Write([]byte(openclawFails("error", "Agent exec cleanup failed: busy")))
	parser.End(1)
	x.expect(s.Verdict(1, "").Attempt, job.Finished, job.Done)
	x.contains(x.transcript(), "Tests pass.", "cleanup failed")
	_, wrapUp := openclaw.Adapter{}.Input(adapter.Turn{Request: x.Request, WrapUp: true})
	x.contains(wrapUp, "Tests pass.")
}

func TestOpenclawServers(t *testing.T) {
	x := newTrial(t, "openclaw")
	x.write(x.userHome, ".openclaw/openclaw.json",
		"\ufeff{\r\n\t// mine\r\n\tmcp: {servers: {\r\n\t\tnotes: {url: 'https://example.com/mcp'}, // remote\r\n\t\t\"off\": {enabled: false},\r\n\t}},\r\n}\r\n")
	if got := (openclaw.Adapter{}).Servers(x.Sandbox.Env, nil); !slices.Equal(got, []string{"notes"}) {
		t.Errorf("got %q", got)
	}
}
