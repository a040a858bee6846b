package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/price"
)

type event struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	Subagent      string `json:"parent_tool_use_id"`
	Error         string
	ErrorKind     string `json:"api_error"`
	Message       struct {
		ID, Model string
		Content   []claudeBlock
		Usage     usage
	}
	denial    // of a permission_denied event
	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	// The rest belongs to the result event.
	IsError bool `json:"is_error"`
	Result  string
	Errors  []string
	Output  json.RawMessage       `json:"structured_output"`
	Status  int                   `json:"api_error_status"`
	Cost    *float64              `json:"total_cost_usd"`
	Recent  map[string]modelUsage `json:"model_usage_since_last_result"`
	Usage   usage
	Denials []denial `json:"permission_denials"`
}

type denial struct {
	Tool string `json:"tool_name"`
	Call string `json:"tool_use_id"`
}

// resultTool takes the result, and is no part of the work.
const resultTool = "StructuredOutput"

type claudeBlock struct {
	Type, ID, Text, Name string
	Call                 string `json:"tool_use_id"`
	Input, Content       json.RawMessage
}

type usage struct {
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	CacheRead  uint32 `json:"cache_read_input_tokens"`
	CacheWrite uint32 `json:"cache_creation_input_tokens"`
}

func (u usage) tokens() price.Tokens {
	return price.Tokens{Input: int64(u.Input), CacheRead: int64(u.CacheRead), CacheWrite: int64(u.CacheWrite), Output: int64(u.Output)}
}

// modelUsage is what the agent and all its sub-agents used of one model.
type modelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens uint32
	CostUSD                                                                   float64
}

func (u modelUsage) total() int64 {
	return usage{u.InputTokens, u.OutputTokens, u.CacheReadInputTokens, u.CacheCreationInputTokens}.tokens().Total()
}

func (Adapter) Reader(_ adapter.Turn, s *adapter.Stream) adapter.Reader {
	r := &reader{tools: map[string]string{}, denied: map[string]bool{}}
	r.LineReader = adapter.ReadLines(s, r.line)
	return r
}

type reader struct {
	adapter.LineReader
	messages []string      // the latest ids: each block of a message repeats its usage, and subagents interleave
	counted  int64         // the tokens that result events have given
	paid     float64       // the dollars that they have given
	refusal  adapter.Cause // of the last request that failed, by its codes
	resetsAt time.Time
	tools    map[string]string // by the id of the call, until that has its output
	denied   map[string]bool   // by the id of the call
}

func (r *reader) line(line []byte) {
	var e event
	if !adapter.DecodeEvent(line, &e) {
		return
	}
	r.S.Id = cmp.Or(e.SessionID, r.S.Id)
	switch e.Type {
	case "assistant":
		r.assistant(e)
	case "user":
		for _, block := range e.Message.Content {
			r.output(block)
		}
	case "system":
		switch e.Subtype {
		case "api_retry":
			r.S.Emit(job.Info, "Retrying the model: "+e.Error)
		case "permission_denied":
			r.deny(e.denial)
		}
	case "rate_limit_event":
		r.resetsAt = (time.Time{})
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		r.result(e)
	}
}

func (r *reader) assistant(e event) {
	if e.Message.Model == "<synthetic>" { // Claude Code's words for a failed request
		r.refusal = cmp.Or(causeOfCode(e.ErrorKind), causeOfCode(e.Error))
		return
	}
	if !slices.Contains(r.messages, e.Message.ID) {
		r.messages = append(r.messages[max(len(r.messages)-64, 0):], e.Message.ID)
		r.S.Usage = r.S.Usage.Plus(r.S.Estimate(e.Message.Model, e.Message.Usage.tokens()))
		if e.Subagent == "" {
			r.S.Usage.Turns++
		}
	}
	for _, block := range e.Message.Content {
		switch {
		case block.Type == "text":
			r.S.Emit(job.Said, block.Text)
		case block.Name == resultTool && e.Subagent == "":
			r.S.Offer(block.Input)
		case block.Type == "tool_use":
			r.S.Calls.Made++
			r.tools[block.ID] = block.Name
			var input struct {
				Command string
				Path    string `json:"file_path"`
			}
			adapter.DecodeEvent(block.Input, &input)
			r.S.Emit(job.Tool, block.Name+" "+cmp.Or(input.Command, input.Path, string(block.Input)))
		}
	}
}

func (r *reader) output(block claudeBlock) {
	text := toolOutput(block.Content)
	r.S.Emit(job.Output, text)
	// A rule that denies a whole tool takes it away, and Claude Code lists no denial.
	if strings.HasPrefix(text, "<tool_use_error>Error: No such tool available") {
		r.deny(denial{Tool: r.tools[block.Call], Call: block.Call})
	}
	delete(r.tools, block.Call)
}

// deny counts a call once. The result repeats the denials, and adds those of hooks, but a stopped session may have no result.
func (r *reader) deny(d denial) {
	if d.Tool == "" || d.Tool == resultTool || r.denied[d.Call] {
		return
	}
	r.denied[d.Call] = true
	r.S.Calls.Deny(d.Tool, 1)
}

// toolOutput reads content that is a string or a list of blocks.
func toolOutput(content json.RawMessage) string {
	var text string
	var blocks []claudeBlock
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &blocks) == nil {
		for _, block := range blocks {
			text += block.Text
		}
	}
	return text
}

// Account puts a result event's figures in place of the estimate. Messages give no final count of their output.
func (r *reader) Account(e event) {
	s := r.S
	var tokens int64
	for _, model := range e.Recent {
		tokens += model.total()
		r.paid += max(model.CostUSD, 0)
	}
	r.counted += max(tokens, e.Usage.tokens().Total())
	s.Usage.Tokens = max(s.Usage.Tokens, r.counted)
	switch {
	case e.Recent != nil: // preferred, because the total also holds what a person has spent in this session
	case e.Cost != nil:
		before := s.Before()
		r.paid = adapter.Share(*e.Cost, before.Dollars()-before.Estimated)
	default:
		return
	}
	s.Usage.USD, s.Usage.Estimated = new(r.paid), 0
}

func (r *reader) result(e event) {
	s := r.S
	r.Account(e)
	for _, d := range e.Denials {
		r.deny(d)
	}
	s.Offer(e.Output)
	if s.Result == nil && !e.IsError {
		s.Offer([]byte(e.Result))
	}
	if s.Result != nil {
		s.Done()
	}
	switch {
	case e.Subtype == "error_max_turns":
		s.Stop = adapter.TurnLimit(s.Limits)
	case e.Subtype == "error_max_budget_usd":
		s.Stop = adapter.DollarLimit(s.Limits)
	case e.Subtype == "error_max_structured_output_retries":
		s.Stop = &adapter.Stop{Ending: job.Finished}
	case e.IsError:
		message := cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype)
		s.Fail(cmp.Or(adapter.CauseInWords(message), causeOfCode(e.ErrorKind), r.refusal, adapter.CauseOfStatus(e.Status)), message)
		if s.Stop.Ending == job.ModelBusy {
			s.Stop.RetryAt = r.resetsAt
		}
	default:
		s.Stop = nil
	}
}

// causeOfCode knows both an error's code and the finer kind that some errors have.
func causeOfCode(code string) adapter.Cause {
	switch code {
	case "authentication_failed", "model_not_found", "stored_login_refused", "invalid_credential_header", "gateway_signin_required", "gateway_session_expired":
		return adapter.BadLogin
	case "billing_error", "model_requires_usage_credits", "long_context_credits_required":
		return adapter.NoCredit
	case "account_on_hold", "org_disabled_credential":
		return adapter.Suspended
	case "verification_required":
		return adapter.Unverified
	case "oauth_org_not_allowed", "api_key_auth_disabled":
		return adapter.NotAllowed
	case "cloud_credential_error":
		return adapter.CloudLogin
	case "network_edge_blocked":
		return adapter.WrongRegion
	case "claude_code_version_too_old":
		return adapter.Outdated
	case "rate_limit", "server_error", "overloaded", "connection_failed":
		return adapter.Busy
	}
	return adapter.Unknown
}
