package harness

import (
	"slices"
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
)

func claudeSays(id, block string) string {
	return `{"type":"assistant","session_id":"s","message":{"id":"` + id + `","content":[` + block + `],"usage":{"input_tokens":10,"cache_read_input_tokens":90}}}` + "\n"
}

func claudeFails(code, status string) string {
	return `{"type":"assistant","error":"` + code + `","message":{"model":"<synthetic>"}}` + "\n" +
		`{"type":"result","subtype":"success","is_error":true,"api_error_status":` + status + `,"result":"refused"}`
}

func codexSays(text string) string {
	return `{"type":"item.completed","item":{"type":"agent_message","text":` + adapter.ToJSON(text) + "}}\n"
}

func codexFails(message string) string {
	return `{"type":"turn.failed","error":{"message":` + adapter.ToJSON(message) + "}}"
}

// streams resume the session "s", which has used 100 tokens and one dollar.
var streams = []struct {
	name, harness, output string
	ending                job.Ending
	outcome               job.Outcome
	usage                 string
}{
	{"a later result event without output", "claude",
		`{"type":"result","structured_output":` + doneResult + `,"total_cost_usd":1.25,"usage":{"input_tokens":5}}` + "\n" +
			`{"type":"result","result":"bye","total_cost_usd":1.5,"usage":{"output_tokens":2}}`,
		job.Finished, job.Done, `{"tokens":7,"usd":0.5}`},
	{"a cost that began afresh", "claude", `{"type":"result","result":` + adapter.ToJSON(doneResult) + `,"total_cost_usd":0.25}`, job.Finished, job.Done, `{"usd":0.25}`},
	{"cut at both ends", "claude",
		"ssage\":{}}\n" + claudeSays("a", `{"type":"text","text":"hi"}`) + claudeSays("a", `{"type":"tool_use","name":"StructuredOutput","input":`+doneResult+`}`) + `{"type":"res`,
		job.Finished, job.Done, `{"turns":1,"tokens":100,"usd":0.00019,"estimated_usd":0.00019}`},
	{"a subagent", "claude",
		`{"type":"assistant","parent_tool_use_id":"t","message":{"id":"b","usage":{"input_tokens":3},"content":[{"type":"tool_use","name":"StructuredOutput","input":` + doneResult + `}]}}`,
		job.Crashed, "", `{"tokens":3,"usd":0.00003,"estimated_usd":0.00003}`},
	{"a result in a tool's output", "claude", `{"type":"user","message":{"content":[{"content":[{"text":` + adapter.ToJSON(doneResult) + `}]}]}}`, job.Crashed, "", ""},
	{"unknown model", "claude", claudeFails("model_not_found", "404"), job.BadLogin, "", ""},
	{"unknown code", "claude", claudeFails("new", "529"), job.ModelBusy, "", ""},
	{"refusal", "claude", claudeFails("invalid_request", "null"), job.Crashed, "", ""},
	{"a running total", "codex", `{"type":"error","message":"Reconnecting"}` + "\n" + codexSays(doneResult) + `{"type":"turn.completed","usage":{"input_tokens":140,"output_tokens":10}}`,
		job.Finished, job.Done, `{"turns":1,"tokens":50,"usd":0.0006333333333333333,"estimated_usd":0.0006333333333333333}`},
	{"another thread", "codex", `{"type":"thread.started","thread_id":"t"}` + "\n" + codexSays(doneResult) + `{"type":"turn.completed","usage":{"input_tokens":140}}`,
		job.Finished, job.Done, `{"turns":1,"tokens":140,"usd":0.0014,"estimated_usd":0.0014}`},
	{"a remark shaped like a result", "codex", codexSays(halfResult) + `{"type":"item.started","item":{"type":"command_execution","command":"ls"}}`, job.Crashed, "", ""},
	{"rate limit", "codex", codexFails("exceeded retry limit, last status: 429 Too Many Requests"), job.ModelBusy, "", ""},
	{"stalled", "codex", codexFails("stream disconnected before completion: idle timeout waiting for SSE"), job.ModelBusy, "", ""},
	{"no key", "codex", codexFails("Missing environment variable: `KEY`."), job.BadLogin, "", ""},
	{"context overflow", "codex", codexFails("Codex ran out of room in the model's context window."), job.Crashed, "", ""},
	{"cached input", "codex", `{"type":"thread.started","thread_id":"t"}` + "\n" + `{"type":"turn.completed","usage":{"input_tokens":3000000,"cached_input_tokens":2000000,"output_tokens":1000000}}`,
		job.Crashed, "", `{"tokens":4000000,"usd":62,"estimated_usd":62}`},
	{"cached input and thinking", "gemini", `{"type":"result","stats":{"models":{"gemini-2.5-pro":{"total_tokens":4000000,"input_tokens":3000000,"cached":2000000,"output_tokens":5}}}}`,
		job.Crashed, "", `{"tokens":4000000,"usd":11.5,"estimated_usd":11.5}`},
	{"tokens alone", "command", `{"outcome":"done","summary":"s","tokens":100000}`, job.Finished, job.Done, `{"tokens":100000,"usd":1,"estimated_usd":1}`},
	{"a cost that is no number", "command", `{"outcome":"done","summary":"s","usd":"a lot","tokens":-1}`, job.Finished, job.Done, `{"usd":null}`},
}

func resumed() Request {
	return Request{Choices: testChoices, Resume: job.Native{ID: "s", Total: job.Usage{Tokens: 100, USD: new(1.0)}}}
}

func TestReaders(t *testing.T) {
	for _, c := range streams {
		a, err := find(c.harness)
		if err != nil {
			t.Fatal(err)
		}
		for _, before := range []string{"", strings.Repeat("x", 2<<20) + "\n"} {
			got := adapter.Replay(a, resumed(), []byte(before+c.output))
			if got.Ending != c.ending || outcomeOf(got.Result) != c.outcome || c.usage != "" && adapter.ToJSON(got.Usage) != c.usage {
				t.Errorf("%s, %s: got %s", c.harness, c.name, adapter.ToJSON(got))
			}
		}
	}
}

func FuzzReaders(f *testing.F) {
	for _, c := range streams {
		f.Add([]byte(c.output), uint8(7))
	}
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		for _, a := range adapters() {
			whole := adapter.Replay(a, resumed(), output)
			if whole.Usage.Tokens < 0 || whole.Usage.Dollars() < 0 || whole.Result == nil && whole.Detail == "" {
				t.Errorf("%s: got %s", a.Info().Name, adapter.ToJSON(whole))
			}
			s := adapter.NewStream(adapter.Turn{Request: resumed()}, a.Info())
			parser := a.Reader(s.Turn, s)
			for chunk := range slices.Chunk(output, int(size)+1) {
				_, _ = parser.Write(chunk)
			}
			parser.End(0)
			if adapter.ToJSON(s.Result) != adapter.ToJSON(whole.Result) || adapter.ToJSON(s.Usage) != adapter.ToJSON(whole.Usage) {
				t.Errorf("%s: the size of the writes changed what was read", a.Info().Name)
			}
		}
	})
}
