package harness

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/price"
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
	Output  json.RawMessage             `json:"structured_output"`
	Status  int                         `json:"api_error_status"`
	Cost    *float64                    `json:"total_cost_usd"`
	Recent  map[string]claudeModelUsage `json:"model_usage_since_last_result"`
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

func (u claudeUsage) tokens() price.Tokens {
	return price.Tokens{Input: int64(u.Input), CacheRead: int64(u.CacheRead), CacheWrite: int64(u.CacheWrite), Output: int64(u.Output)}
}

// claudeModelUsage is what the agent and all its sub-agents used of one model.
type claudeModelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens uint32
	CostUSD                                                                   float64
}

func (u claudeModelUsage) total() int64 {
	return claudeUsage{u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens}.tokens().Total()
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
	paid     float64  // the dollars that they have given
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
			r.s.emit(job.Info, "Retrying the model: "+e.Error)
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
		r.s.usage = r.s.usage.Plus(r.s.estimate(e.Message.Model, e.Message.Usage.tokens()))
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

// account puts a result event's figures in place of the estimate. Messages give no final count of their output.
func (r *claudeReader) account(e claudeEvent) {
	s := r.s
	var tokens int64
	for _, model := range e.Recent {
		tokens += model.total()
		r.paid += max(model.CostUSD, 0)
	}
	r.counted += max(tokens, e.Usage.tokens().Total())
	s.usage.Tokens = max(s.usage.Tokens, r.counted)
	switch {
	case e.Recent != nil: // preferred, because the total also holds what a person has spent in this session
	case e.Cost != nil:
		before := s.before()
		r.paid = share(*e.Cost, before.Dollars()-before.Estimated)
	default:
		return
	}
	s.usage.USD, s.usage.Estimated = new(r.paid), 0
}

func (r *claudeReader) result(e claudeEvent) {
	s := r.s
	r.account(e)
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
