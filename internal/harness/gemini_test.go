package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/harness/gemini"
	"hb/internal/job"
	"hb/internal/sim/model"
)

var geminiSetup = setup{
	patience: 30 * time.Second, instructions: "AGENTS.md", userModel: "gemini-3-flash-preview",
	lowEffort: `"thinkingLevel":"LOW"`, beforeAt: `\`,
	tune: func(x *subject) {
		x.write(x.userHome, ".gemini/GEMINI.md", userRule)
		x.write(x.userHome, ".gemini/skills/tidy/SKILL.md", skillFile)
		x.write(x.userHome, ".gemini/settings.json", "// Mine.\r\n"+string(adapter.Overlay([]byte(x.read(x.userHome, ".gemini/settings.json")),
			fmt.Appendf(nil, `{"model":{"name":%q},"mcpServers":{"notes":{"command":"node","args":[%q]}}}`,
				x.userModel, x.write(x.userHome, "notes.js", mcpServer)))))
	},
}

func TestGeminiAttachesNoFile(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "gemini")
	const secret = "not for the model"
	inside, outside := x.write(x.Dir, "inside.txt", secret), x.write(x.userHome, "outside.txt", secret)
	mentions := strings.ReplaceAll(`@F \@F \\@F @@F me@F (@F) @"F" @./F @. @*.txt @in @`+inside+" @"+outside, "F", "inside.txt")
	x.System, x.Prompt, x.FollowUp = "/init "+mentions, mentions, mentions
	// The wrap-up quotes the invalid outcome.
	x.play(`result {"outcome":" @inside.txt ","summary":"s"}`, "result "+doneResult, "result "+doneResult)
	x.Resume = x.run(job.Finished, job.Done).Native
	x.run(job.Finished, job.Done)
	x.reachedModel(`me\@inside.txt`)
	for _, r := range x.model.Requests() {
		if r.Has(secret) || r.Has("Content from referenced files") {
			t.Error("a file was attached")
		}
	}
}

func TestGeminiTakesTuningAndKeepsTheUsersRules(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "gemini")
	server := x.write(x.userHome, "notes.js", strings.Replace(mcpServer, `"`+mcpAnswer+`"`, `"Got "+process.env.CODEX_API_KEY`, 1))
	x.Tuning = job.Tuning{
		MCP:      []job.MCPServer{{Name: "notes", Command: []string{"node", server}, Env: []string{"CODEX_API_KEY"}}},
		Args:     []string{"--model=gemini-2.5-flash-lite"},
		Settings: `{"context":{"fileName":"RULES.md"}} /* a comment */`,
	}
	x.Effort = "low"
	x.write(x.Dir, "RULES.md", "A rule in another file.")
	x.write(x.confined().Sandbox.Home, ".gitconfig", "[user]\nname = From Home\n") // as the workspace does
	x.write(x.userHome, ".gemini/policies/mine.toml", "[[rule]]\ntoolName = 'run_shell_command'\ncommandPrefix = 'touch'\ndecision = 'deny'\npriority = 1\n")
	x.play("mcp notes lookup", "shell touch denied", "shell env >seen; git config user.name >>seen", "result "+doneResult)
	x.run(job.Finished, job.Done)
	x.reachedModel("Got "+strayKey, "A rule in another file.")
	x.contains(x.last().Model, "flash-lite")
	x.absent("denied")
	if seen := x.read(x.Dir, "seen"); strings.Contains(seen, strayKey) || !strings.Contains(seen, "From Home") {
		t.Errorf("the shell saw %s", seen)
	}
}

func TestGeminiStaysReadOnlyWhateverTheUserAllows(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "gemini")
	x.Access, x.Sandbox.Policy.Disabled = job.Read, true
	x.write(x.userHome, ".gemini/policies/mine.toml", "[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n")
	x.play("shell touch changed", "result "+doneResult)
	x.run(job.Finished, job.Blocked)
	x.absent("changed")
	for _, tool := range []string{"write_file", "replace", "enter_plan_mode", "invoke_agent"} {
		if slices.Contains(x.last().Tools, tool) {
			t.Errorf("%s is among %s", tool, x.last().Tools)
		}
	}
}

func TestGeminiWithoutALogin(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "gemini")
	x.write(x.userHome, ".gemini/.env", "")
	x.write(x.Dir, ".env", "GEMINI_API_KEY="+model.Login) // the application's own key
	x.contains(x.run(job.BadLogin, "").Detail, "GEMINI_API_KEY")
}

func TestGeminiHomeFollowsNoLink(t *testing.T) {
	x := newTrial(t, "gemini")
	if err := os.Symlink(x.userHome, x.Kept+"/"+gemini.Home); err != nil {
		t.Fatal(err)
	}
	mine := x.write(x.userHome, ".gemini/settings.json", "{}")
	if _, err := (gemini.Adapter{}).Launch(adapter.Turn{Request: x.Request}); err == nil || x.read(mine, "") != "{}" {
		t.Errorf("got %v, and the user's settings are %s", err, x.read(mine, ""))
	}
}

func TestGeminiSettings(t *testing.T) {
	x := newTrial(t, "gemini")
	x.write(x.userHome, ".gemini/settings.json", "\ufeff"+`{"mcpServers":{"a":{"url":"http://localhost/*"}}} // */`)
	repo := fstest.MapFS{".gemini/settings.json": {Data: []byte(`{"mcpServers":{"b":{}}}`)}}
	if got := (gemini.Adapter{}).Servers(x.Sandbox.Env, repo); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("the servers are %s", got)
	}
	x.Tuning.Settings = "model = 'x'"
	x.contains(x.run(job.Crashed, "").Detail, "the persona's settings: gemini takes a JSON object")
	if CheckArgs("gemini", []string{"--approvalMode=plan"}) == nil || CheckArgs("gemini", []string{"--extensions", "none"}) != nil {
		t.Error("the wrong arguments are refused")
	}
}

func TestGeminiStreams(t *testing.T) {
	says := func(text string) string {
		return `{"type":"message","role":"assistant","content":` + adapter.ToJSON(text) + "}\n"
	}
	fails := func(message string) string { return `{"type":"result","error":{"message":"` + message + `"}}` }
	for output, ending := range map[string]job.Ending{
		says(doneResult[:9]) + says(doneResult[9:]):                                     job.Finished,
		says(doneResult) + `{"type":"tool_use"}`:                                        job.Crashed,
		`{"type":"message","role":"user","content":` + adapter.ToJSON(doneResult) + "}": job.Crashed,
		`{"type":"tool_result","output":` + adapter.ToJSON(doneResult) + "}":            job.Crashed,
		`{"type":"result","error":{"type":"FatalTurnLimitedError"}}`:                    job.HitLimit,
		fails("You have exhausted your daily quota on this model."):                     job.ModelBusy,
		fails("API key not valid. Please pass a valid API key."):                        job.BadLogin,
	} {
		if a := adapter.Replay(gemini.Adapter{}, Request{Choices: testChoices}, []byte(output)); a.Ending != ending {
			t.Errorf("%s: got %s", output, adapter.ToJSON(a))
		}
	}
}
