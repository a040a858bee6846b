package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// google is the Gemini API.
type google struct{}

// googleModel is the model that a path asks for a stream from, if it is one of this API's.
func googleModel(path string) (string, bool) {
	return strings.CutSuffix(strings.TrimPrefix(path, "/v1beta/models/"), ":streamGenerateContent")
}

func googleTools(body string) []string {
	var fields struct {
		Tools []struct{ FunctionDeclarations []struct{ Name string } }
	}
	_ = json.Unmarshal([]byte(body), &fields) // readRequest has checked it
	var names []string
	for _, group := range fields.Tools {
		for _, tool := range group.FunctionDeclarations {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (google) reminds(Request) bool { return false }

func (google) answer(w http.ResponseWriter, _ Request, step Step, _ string) {
	part := `{"text":` + quote(step.Arg) + `}`
	switch step.Verb {
	case Shell:
		part = `{"functionCall":{"name":"run_shell_command","args":{"command":` + quote(step.Arg) + `}}}`
	case Call:
		tool, args, _ := strings.Cut(step.Arg, " ")
		part = `{"functionCall":{"name":` + quote(tool) + `,"args":` + args + `}}`
	case MCP:
		part = `{"functionCall":{"name":` + quote("mcp_"+step.tool("_")) + `,"args":{}}}`
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`+"\n\n",
		part, InputTokens, OutputTokens, InputTokens+OutputTokens)
}

func (google) refuse(w http.ResponseWriter, failure string) {
	code, status, message, details := http.StatusInternalServerError, "INTERNAL", "Internal server error", ""
	switch failure {
	case BadLogin:
		code, status, message = http.StatusUnauthorized, "UNAUTHENTICATED", "Invalid credentials"
	case NoCredit:
		code, status, message = http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted"
	case UsageLimit:
		code, status, message = http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "Usage limit reached"
		details = `{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"3600s"}`
	}
	sendError(w, code, fmt.Sprintf(`{"error":{"code":%d,"status":%q,"message":%q,"details":[%s]}}`, code, status, message, details))
}
