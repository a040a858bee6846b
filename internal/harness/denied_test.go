package harness

import (
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
)

func TestDeniedCalls(t *testing.T) {
	t.Parallel()
	const geminiRule = "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'deny'\npriority = 500\n"
	for name, c := range map[string]struct {
		tool, file, rule string
		everyCommand     bool
	}{
		"claude rule":   {"Bash", ".claude/settings.json", `{"permissions":{"deny":["Bash(touch *)"]}}`, false},
		"claude tool":   {"Bash", ".claude/settings.json", `{"permissions":{"deny":["Bash"]}}`, true},
		"claude hook":   {"Bash", ".claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"exit 2"}]}]}}`, true},
		"codex rule":    {"exec_command", ".codex/rules/default.rules", `prefix_rule(pattern=["touch"], decision="forbidden")`, false},
		"gemini rule":   {"run_shell_command", ".gemini/policies/own.toml", geminiRule + "commandPrefix = 'touch'\n", false},
		"gemini tool":   {"run_shell_command", ".gemini/policies/own.toml", geminiRule, true},
		"opencode rule": {"bash", ".config/opencode/opencode.json", `{"permission":{"bash":{"touch *":"ask"}}}`, false},
		"opencode tool": {"Bash", ".config/opencode/opencode.json", `{"permission":{"bash":"deny"}}`, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newSubject(t, strings.Fields(name)[0])
			x.write(x.userHome, c.file, c.rule)
			x.play("shell touch one", "shell touch two", "result "+doneResult)
			a := x.run(job.Finished, job.Blocked)
			x.contains(a.DeniedNote(), "denied 2 of 2 tool calls: `"+c.tool+"` (2)", "allow them")
			x.absent("one")
			if c.everyCommand {
				return
			}
			// The earlier denials are not counted again, and one call that ran lets the result stand.
			x.Resume = a.Native
			x.play("shell touch one", "shell echo patch rejected", "result "+doneResult)
			a = x.run(job.Finished, job.Done)
			x.contains(a.DeniedNote(), "denied 1 of 2")
		})
	}
}

func TestDoubtDone(t *testing.T) {
	denied := map[string]int{"Bash": 1}
	for name, c := range map[string]struct {
		calls   job.ToolCalls
		choices job.Choices
		want    job.Outcome
	}{
		"no calls":           {job.ToolCalls{}, testChoices, job.Done},
		"one call ran":       {job.ToolCalls{Made: 2, Denied: denied}, testChoices, job.Done},
		"none ran":           {job.ToolCalls{Made: 1, Denied: denied}, testChoices, job.Blocked},
		"it may not ask":     {job.ToolCalls{Made: 1, Denied: denied}, job.Choices{Outcomes: []job.Outcome{job.Done}}, ""},
		"an outsider's code": {job.ToolCalls{Made: 1, Denied: denied, Untrusted: true}, testChoices, job.Done},
	} {
		got := doubtDone(job.Attempt{Result: &job.Result{Outcome: job.Done}, Calls: c.calls}, c.choices)
		if outcomeOf(got.Result) != c.want || (got.DeniedNote() == "") != (c.calls.Made == 0) {
			t.Errorf("%s: got %s", name, adapter.ToJSON(got))
		}
	}
}
