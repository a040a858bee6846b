package model

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// openAI is the Responses API.
type openAI struct{}

func (openAI) reminds(Request) bool { return false }

func (openAI) answer(w http.ResponseWriter, _ Request, step Step, id string) {
	call := fmt.Sprintf(`"type":"function_call","id":"fc_%s","call_id":"call_%s","status":"completed"`, id, id)
	var item string
	switch step.Verb {
	case Shell:
		item = fmt.Sprintf(`{%s,"name":"exec_command","arguments":%s}`, call, quote(`{"cmd":`+quote(step.Arg)+`}`))
	case MCP:
		names := strings.Fields(step.Arg)
		item = fmt.Sprintf(`{%s,"namespace":%s,"name":%s,"arguments":"{}"}`, call, quote("mcp__"+names[0]), quote(names[1]))
	default:
		item = fmt.Sprintf(`{"type":"message","id":"msg_%s","role":"assistant","content":[{"type":"output_text","text":%s}]}`, id, quote(step.Arg))
	}
	send(w, "response.created", `"response":{"id":"resp_%s"}`, id)
	send(w, "response.output_item.done", `"output_index":0,"item":%s`, item)
	send(w, "response.completed", `"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		id, InputTokens, OutputTokens, InputTokens+OutputTokens)
}

func (openAI) refuse(w http.ResponseWriter, failure string) {
	status, fields := http.StatusInternalServerError, `"type":"server_error","message":"Internal server error"`
	switch failure {
	case BadLogin:
		status, fields = http.StatusUnauthorized, `"type":"invalid_request_error","code":"invalid_api_key","message":"Invalid credentials"`
	case NoCredit:
		status, fields = http.StatusTooManyRequests, `"type":"insufficient_quota","code":"insufficient_quota","message":"No credit is left"`
	case UsageLimit:
		status, fields = http.StatusTooManyRequests, fmt.Sprintf(`"type":"usage_limit_reached","resets_at":%d`, time.Now().Add(time.Hour).Unix())
	}
	sendError(w, status, `{"error":{`+fields+`}}`)
}
