package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// anthropic is the Messages API.
type anthropic struct{}

const resultTool = "StructuredOutput"

func (anthropic) reminds(r Request) bool {
	var body struct {
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
	}
	if json.Unmarshal([]byte(r.Body), &body) != nil {
		return false
	}
	for _, message := range slices.Backward(body.Messages) {
		if message.Role == "user" {
			return strings.Contains(string(message.Content), "MUST call the "+resultTool)
		}
	}
	return false
}

func (anthropic) answer(w http.ResponseWriter, r Request, step Step, id string) {
	var tool, input string
	switch {
	case step.Verb == Shell:
		tool, input = cmp.Or(r.shell(), "Bash"), `{"command":`+quote(step.Arg)+`}`
	case step.Verb == MCP && slices.Contains(r.Tools, step.tool("_")):
		tool, input = step.tool("_"), "{}"
	case step.Verb == MCP && slices.Contains(r.Tools, step.tool("__")):
		tool, input = step.tool("__"), "{}"
	case step.Verb == MCP:
		tool, input = "mcp__"+step.tool("__"), "{}"
	case step.Verb == Call:
		tool, input, _ = strings.Cut(step.Arg, " ")
	case step.Verb == Result && slices.Contains(r.Tools, resultTool):
		tool, input = resultTool, step.Arg
	}
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(step.Arg)+`}`, "end_turn"
	if tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%s,"input":{}}`, id, quote(tool))
		delta, reason = `{"type":"input_json_delta","partial_json":`+quote(input)+`}`, "tool_use"
	}
	send(w, "message_start",
		`"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],"usage":{"input_tokens":%d,"output_tokens":1}}`,
		id, quote(r.Model), InputTokens)
	send(w, "content_block_start", `"index":0,"content_block":%s`, block)
	send(w, "content_block_delta", `"index":0,"delta":%s`, delta)
	send(w, "content_block_stop", `"index":0`)
	send(w, "message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, reason, OutputTokens)
	send(w, "message_stop", "")
}

func (anthropic) refuse(w http.ResponseWriter, failure string) {
	status, kind, message := http.StatusInternalServerError, "api_error", "Internal server error"
	switch failure {
	case Outage:
		w.Header().Set("Retry-After-Ms", "1") // spares the tests a minute of back-off
	case BadLogin:
		status, kind, message = http.StatusUnauthorized, "authentication_error", "Invalid credentials"
	case NoCredit:
		status, kind, message = http.StatusBadRequest, "invalid_request_error", "Your credit balance is too low"
	case UsageLimit:
		status, kind, message = http.StatusTooManyRequests, "rate_limit_error", "Usage limit reached"
		w.Header().Set("Retry-After", "3600")
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10))
	}
	sendError(w, status, fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, kind, message))
}
