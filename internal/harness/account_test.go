package harness

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sim/model"
)

const passedKey = "made-up-key-that-the-config-names"

func (x *subject) account() (string, error) { return Account(x.Context(), x.Harness, x.Sandbox.Env) }

func (x *subject) paidBy(want string) {
	x.Helper()
	if got, err := x.account(); got != want {
		x.Errorf("paid for by %q (%v), want %q", got, err, want)
	}
}

// usesKey runs a session, which must send passedKey to the model and keep it from the shell.
func (x *subject) usesKey() {
	x.Helper()
	x.play("shell env >seen", "result "+doneResult)
	x.run(job.Finished, job.Done)
	if got := x.last().Key; got != passedKey {
		x.Errorf("the model got the key %q", got)
	}
	if strings.Contains(x.read(x.Dir, "seen"), passedKey) {
		x.Error("the shell saw the key")
	}
}

func newPlainCodex(t *testing.T) *subject {
	x := newSubject(t, "codex")
	x.write(x.userHome, ".codex/config.toml", "model = 'gpt-5.5'\nanalytics.enabled = false\nfeatures.plugins = false\n")
	return x
}

func TestCodexTakesOpenAIsVariables(t *testing.T) {
	x := newPlainCodex(t)
	t.Setenv("OPENAI_BASE_URL", x.url+"/v1")
	x.Sandbox.Env = append(x.Sandbox.Env, "OPENAI_API_KEY="+passedKey)
	x.paidBy("the API key in OPENAI_API_KEY, at " + strings.TrimPrefix(x.url, "http://"))
	x.usesKey()
}

func TestCodexSendsNoLoginToTheShellsAddress(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "http://localhost:1/v1")
	x := newTrial(t, "codex")
	a, _ := find("codex")
	l, err := a.Launch(adapter.Turn{Request: x.Request})
	if err != nil || strings.Contains(strings.Join(l.Argv, " "), "openai_base_url") {
		t.Errorf("got %q, %v", l.Argv, err)
	}
}

func TestCodexsEmptyLoginIsNone(t *testing.T) {
	t.Parallel()
	x := newPlainCodex(t)
	x.write(x.userHome, ".codex/auth.json", "{}")
	if got, err := x.account(); !errors.Is(err, adapter.ErrLoggedOut) {
		t.Errorf("got %q, %v", got, err)
	}
	file, login := (&model.Subscription{Harness: "codex"}).Stored(time.Hour)
	x.write(x.userHome, file, login)
	x.paidBy("the ChatGPT plan of its login, unless that has lapsed")
}

// This claude does what the real one does with a refresh token that is dead.
func TestAskingClaudeLeavesItsLoginAlone(t *testing.T) {
	x := &subject{trial: newTrial(t, "claude")}
	fake := x.program("bin/claude", `file=${CLAUDE_SECURESTORAGE_CONFIG_DIR:-$HOME/.claude}/.credentials.json
grep -q refreshToken $file && echo '{}' >$file
grep -q accessToken $file && echo '{"subscriptionType":"max"}'`)
	t.Setenv("PATH", filepath.Dir(fake)+":"+os.Getenv("PATH"))
	file, login := (&model.Subscription{Harness: "claude"}).Stored(-time.Hour)
	x.write(x.userHome, file, login)
	x.paidBy("the max subscription of its login")
	if got := x.read(x.userHome, file); got != login {
		t.Errorf("the login is now %s", got)
	}
}

func TestClaudeNamesItsStoredLogin(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.Sandbox.Env = x.Sandbox.Env.Without("CLAUDE_CODE_OAUTH_TOKEN")
	if got, err := x.account(); !errors.Is(err, adapter.ErrLoggedOut) {
		t.Errorf("got %q, %v", got, err)
	}
	file, login := (&model.Subscription{Harness: "claude"}).Stored(-time.Hour)
	x.write(x.userHome, file, login)
	x.paidBy("the max subscription of its login")
}
