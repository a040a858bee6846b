package harness

import (
	"math"
	"slices"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
	"hb/internal/sim/model"
)

const spawn = `call Agent {"description":"Help","prompt":"Go on.","subagent_type":"general-purpose"}`

func TestClaudeCountsNestedSubagents(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.play(spawn, spawn, "shell true", "say Inner.", "say Outer.", "result "+doneResult)
	used := x.run(job.Finished, job.Done).Usage
	if used.Tokens != 6*(model.InputTokens+model.OutputTokens) || math.Abs(used.Dollars()-0.018) > 1e-9 || used.Estimated != 0 {
		t.Errorf("six replies came to %s", adapter.ToJSON(used))
	}
	if slices.Contains(x.last().Tools, "Workflow") {
		t.Error("it could start a workflow")
	}
}

func TestClaudeStopsNestedSubagents(t *testing.T) {
	t.Parallel()
	// Each reply has 1,100 tokens and costs $0.003, so either limit is passed with the fifth.
	for reason, limits := range map[string]Limits{"4500 tokens": {Tokens: 4500}, "$0.01": {USD: 0.014}} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			x := newSubject(t, "claude")
			x.Limits.Tokens, x.Limits.USD = limits.Tokens, limits.USD
			x.write(x.Dir, ".claude/settings.json", `{"env":{"CLAUDE_CODE_FORWARD_SUBAGENT_TEXT":"0"}}`)
			x.play(spawn, spawn, "loop")
			a := x.run(job.HitLimit, "")
			x.contains(a.Detail, reason)
			if replies := len(x.model.Requests()); replies > 8 || a.Usage.Tokens < 5*model.InputTokens || a.Usage.Dollars() < 0.01 {
				t.Errorf("%d replies came to %s", replies, adapter.ToJSON(a.Usage))
			}
		})
	}
}

func TestEstimatesUseTheModelThatRan(t *testing.T) {
	t.Parallel()
	for name, ran := range map[string]string{"codex": "gpt-5.5", "gemini": "gemini-2.5-pro", "opencode": "anthropic/local"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newSubject(t, name)
			if name == "opencode" {
				x.Tuning.Settings = `{"model":"anthropic/local","provider":{"anthropic":{"models":{"local":{"name":"local"}}}}}`
			}
			x.Pricing.Prices = []price.Price{{Model: ran, Input: 1000, Output: 10_000}}
			x.play("shell true", "result "+doneResult)
			if used := x.run(job.Finished, job.Done).Usage; used.Cost() != "~$4.00" {
				t.Errorf("two replies came to %s", adapter.ToJSON(used))
			}
		})
	}
}
