package harness

import (
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
)

func TestAccountFailuresAreNoCrashes(t *testing.T) {
	claudeWords := func(message string) string {
		return strings.Replace(claudeFails("unknown", "400"), "refused", message, 1)
	}
	claudeKind := func(kind string) string {
		return strings.Replace(claudeFails("invalid_request", "400"), `"error":`, `"api_error":"`+kind+`","error":`, 1)
	}
	geminiFails := func(message string) string {
		return `{"type":"result","status":"error","error":{"message":"` + message + `"}}`
	}
	opencodeFails := func(body string) string {
		return `{"type":"error","error":{"name":"APIError","data":{"message":"refused","statusCode":429,"isRetryable":true,"responseBody":"` + body + `"}}}`
	}
	for _, c := range []struct {
		harness, output string
		ending          job.Ending
		remedy          string
	}{
		{"claude", claudeWords("API Error: 400 You have reached your specified API usage limits."), job.NoCredit, "raise the spending limit"},
		{"claude", claudeWords("Your ANTHROPIC_API_KEY belongs to a disabled organization"), job.BadLogin, "restore the account"},
		{"claude", claudeFails("account_on_hold", "null"), job.BadLogin, "restore the account"},
		{"claude", claudeFails("verification_required", "403"), job.BadLogin, "verify the account"},
		{"claude", claudeFails("cloud_credential_error", "null"), job.BadLogin, "cloud's credentials"},
		{"claude", claudeFails("oauth_org_not_allowed", "403"), job.BadLogin, "administrator"},
		{"claude", claudeKind("claude_code_version_too_old"), job.BadLogin, "update claude"},
		{"claude", claudeKind("pdf_too_large"), job.Crashed, ""},
		{"codex", codexFails("workspace routing discovery failed"), job.ModelBusy, "try again later"},
		{"codex", codexFails("workspace routing discovery timed out"), job.ModelBusy, "try again later"},
		{"codex", codexFails("workspace routing discovery unauthorized (401)"), job.BadLogin, "codex login"},
		{"codex", codexFails("You hit your spend cap set in your workspace."), job.NoCredit, "raise the spending limit"},
		{"codex", codexFails("To use Codex with your ChatGPT plan, upgrade to Plus"), job.NoCredit, "upgrade the account's plan"},
		{"codex", codexFails("You’ve hit your usage limit. Upgrade to Pro, or purchase more credits"), job.ModelBusy, "try again later"},
		{"gemini", geminiFails("Your project has exceeded its monthly spending cap."), job.NoCredit, "raise the spending limit"},
		{"gemini", geminiFails("User location is not supported for the API use."), job.BadLogin, "location"},
		{"gemini", geminiFails("Could not load the default credentials."), job.BadLogin, "cloud's credentials"},
		{"gemini", geminiFails("You have exhausted your daily quota"), job.ModelBusy, "try again later"},
		{"opencode", opencodeFails("usage_not_included"), job.NoCredit, "upgrade the account's plan"},
		{"opencode", opencodeFails("slow down"), job.ModelBusy, "try again later"},
	} {
		a, _ := find(c.harness)
		got := adapter.Replay(a, resumed(), []byte(c.output))
		if got.Ending != c.ending || !strings.Contains(got.Detail, c.remedy) {
			t.Errorf("%s: got %s", c.output, adapter.ToJSON(got))
		}
	}
}
