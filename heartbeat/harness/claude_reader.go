package harness

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/job"
)

type claudeEvent struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Subagent      string `json:"parent_tool_use_id"`
	Error         string
	Message       struct {
		ID, Model string
		Content   []claudeBlock
		Usage     claudeUsage
	}
	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	// The rest belongs to the result event.
	IsError bool `json:"is_error"`
	Result  string
	Errors  []string
	Output  json.RawMessage                      `json:"structured_output"`
	Status  int                                  `json:"api_error_status"`
	Cost    *float64                             `json:"total_cost_usd"`
	Recent  map[string]struct{ CostUSD float64 } `json:"model_usage_since_last_result"`
	Usage   claudeUsage
}

type claudeBlock struct {
	Type, Text, Name string
	Input, Content   json.RawMessage
}

type claudeUsage struct {
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	CacheRead  uint32 `json:"cache_read_input_tokens"`
	CacheWrite uint32 `json:"cache_creation_input_tokens"`
}

func (u claudeUsage) total() int64 {
	return int64(u.Input) + int64(u.Output) + int64(u.CacheRead) + int64(u.CacheWrite)
}

func (claude) reader(_ turn, s *stream) reader {
	r := &claudeReader{}
	r.lineReader = readLines(s, r.line)
	return r
}

type claudeReader struct {
	lineReader
	messages []string // the latest ids: each block of a message repeats its usage, and subagents interleave
	counted  int64    // the tokens that result events have given
	apiError string
	resetsAt time.Time
}

func (r *claudeReader) line(line []byte) {
	var e claudeEvent
	if !decodeEvent(line, &e) {
		return
	}
	r.s.id = cmp.Or(e.SessionID, r.s.id)
	switch e.Type {
	case "assistant":
		r.assistant(e)
	case "user":
		for _, block := range e.Message.Content {
			r.s.emit(job.Output, claudeToolOutput(block.Content))
		}
	case "system":
		if e.Subtype == "api_retry" {
			r.s.emit(job.Notice, "Retrying the model: "+e.Error)
		}
	case "rate_limit_event":
		if r.resetsAt = (time.Time{}); e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		r.result(e)
	}
}

func (r *claudeReader) assistant(e claudeEvent) {
	if e.Message.Model == "<synthetic>" { // Claude Code's words for a failed request
		r.apiError = e.Error
		return
	}
	if !slices.Contains(r.messages, e.Message.ID) {
		r.messages = append(r.messages[max(len(r.messages)-64, 0):], e.Message.ID)
		r.s.usage.Tokens += e.Message.Usage.total()
		if e.Subagent == "" {
			r.s.usage.Turns++
		}
	}
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text":
			r.s.emit(job.Said, block.Text)
		case block.Name == "StructuredOutput" && e.Subagent == "":
			r.s.offer(block.Input)
		case block.Type == "tool_use":
			var input struct {
				Command string
				Path    string `json:"file_path"`
			}
			decodeEvent(block.Input, &input)
			r.s.emit(job.Tool, block.Name+" "+cmp.Or(input.Command, input.Path, string(block.Input)))
		}
	}
}

// claudeToolOutput reads content that is a string or a list of blocks.
func claudeToolOutput(content json.RawMessage) string {
	var text string
	var blocks []claudeBlock
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text
		}
	}
	return text
}

func (r *claudeReader) result(e claudeEvent) {
	s := r.s
	// Messages give no final output count, and the result leaves subagents out.
	r.counted += e.Usage.total()
	s.usage.Tokens = max(s.usage.Tokens, r.counted)
	// The total also holds what a person has spent in this session since hb last saw it.
	for _, model := range e.Recent {
		s.usage = s.usage.Plus(job.Usage{USD: new(max(model.CostUSD, 0))})
	}
	if e.Recent != nil {
		s.usage.USD = new(s.usage.Dollars())
	} else if e.Cost != nil {
		s.usage.USD = new(share(*e.Cost, s.before().Dollars()))
	}
	if s.offer(e.Output); s.result == nil && !e.IsError {
		s.offer([]byte(e.Result))
	}
	if s.result != nil {
		s.done()
	}
	switch {
	case e.Subtype == "error_max_turns":
		s.stop = turnLimit(s.Limits)
	case e.Subtype == "error_max_budget_usd":
		s.stop = dollarLimit(s.Limits)
	case e.Subtype == "error_max_structured_output_retries":
		s.stop = &stop{ending: job.Finished}
	case e.IsError:
		s.fail(claudeEnding(r.apiError, e.Status), cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype))
		if s.stop.ending == job.ModelBusy {
			s.stop.retryAt = r.resetsAt
		}
	default:
		s.stop = nil
	}
}

func claudeEnding(code string, status int) job.Ending {
	switch code {
	case "authentication_failed", "model_not_found":
		return job.BadLogin
	case "billing_error":
		return job.NoCredit
	case "rate_limit", "server_error", "overloaded":
		return job.ModelBusy
	}
	return endingOfStatus(status)
}
