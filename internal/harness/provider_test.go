package harness

import (
	"slices"
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// newCloudClaude has no login at Anthropic.
func newCloudClaude(t *testing.T) *subject {
	x := newSubject(t, "claude")
	x.Sandbox.Env = x.Sandbox.Env.Without("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL")
	return x
}

func TestClaudeOnFoundry(t *testing.T) {
	x := newCloudClaude(t)
	t.Setenv("CLAUDE_CODE_USE_FOUNDRY", "1")
	t.Setenv("ANTHROPIC_FOUNDRY_BASE_URL", x.url)
	x.Sandbox.Env = append(x.Sandbox.Env, "ANTHROPIC_FOUNDRY_API_KEY="+passedKey)
	x.paidBy("your account at Microsoft Foundry")
	x.usesKey()

	x.play("fail login")
	detail := x.run(job.BadLogin, "").Detail
	if !strings.Contains(detail, "name ANTHROPIC_FOUNDRY_API_KEY") || strings.Contains(detail, x.info.Login) {
		t.Errorf("got %s", detail)
	}
}

func TestUntrustedClaudeKeepsTheCloudOfTheSettings(t *testing.T) {
	t.Parallel()
	x := newCloudClaude(t)
	x.write(x.userHome, ".claude/settings.json", `{"env":{"CLAUDE_CODE_USE_FOUNDRY":"1",
		"ANTHROPIC_FOUNDRY_BASE_URL":"`+x.url+`","ANTHROPIC_FOUNDRY_API_KEY":"`+passedKey+`"}}`)
	x.Access = job.Untrusted
	x.play("result " + doneResult)
	x.run(job.Finished, job.Done)
}

func TestACloudsSettingsArePassedWithItsSwitch(t *testing.T) {
	for _, c := range []struct{ harness, on, settings, secrets string }{
		{"claude", "CLAUDE_CODE_USE_BEDROCK", "AWS_REGION AWS_PROFILE ANTHROPIC_DEFAULT_OPUS_MODEL", "AWS_SECRET_ACCESS_KEY AWS_BEARER_TOKEN_BEDROCK"},
		{"claude", "CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_PROJECT_ID CLOUD_ML_REGION VERTEX_REGION_CLAUDE_5_OPUS GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_API_KEY"},
		{"claude", "CLAUDE_CODE_USE_FOUNDRY", "ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_API_KEY ANTHROPIC_FOUNDRY_AUTH_TOKEN"},
		{"gemini", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_API_KEY"},
	} {
		t.Run(c.on, func(t *testing.T) {
			x := newTrial(t, c.harness)
			a, _ := find(c.harness)
			for name := range strings.FieldsSeq(c.settings + " " + c.secrets) {
				t.Setenv(name, "made-up")
			}
			for value, wanted := range map[string][]string{"0": nil, "true": strings.Fields(c.on + " " + c.settings)} {
				t.Setenv(c.on, value)
				l, err := a.Launch(adapter.Turn{Request: x.Request})
				if err != nil {
					t.Fatal(err)
				}
				for name := range strings.FieldsSeq(c.on + " " + c.settings + " " + c.secrets) {
					want := slices.Contains(wanted, name)
					if slices.Contains(l.Pass, name) != want || slices.Contains(ProviderVariables(), name) != want {
						t.Errorf("with the switch at %s, %s should be passed: %t", value, name, want)
					}
				}
			}
		})
	}
}
