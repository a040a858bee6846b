// Package openclaw is the adapter for OpenClaw.
package openclaw

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// Adapter is OpenClaw's `agent exec`, which needs no Gateway. It cannot resume, and gives its usage only at the end.
type Adapter struct{}

func (Adapter) Info() adapter.Info {
	keys := []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"}
	return adapter.Info{
		Name: "openclaw", Program: "openclaw", Login: "openclaw models auth login",
		Keys: keys, Secrets: keys,
		Silence: true, Turns: true, CostAtEnd: true,
	}
}

func openclawFolder(env environ.List) string {
	return adapter.HarnessFolder(env, "OPENCLAW_STATE_DIR", ".openclaw")
}

func openclawFile(env environ.List) string {
	const variable = "OPENCLAW_CONFIG_PATH"
	return cmp.Or(env.Get(variable), os.Getenv(variable), filepath.Join(openclawFolder(env), "openclaw.json"))
}

// stores hold the databases in which OpenClaw keeps and refreshes its logins.
func stores(env environ.List) []string {
	return []string{filepath.Join(openclawFolder(env), "state"), filepath.Join(openclawFolder(env), "agents")}
}

func (Adapter) Logins(env environ.List) []string {
	folder := openclawFolder(env)
	return append(stores(env), openclawFile(env), filepath.Join(folder, ".env"), filepath.Join(folder, "credentials"))
}

func (Adapter) Servers(env environ.List, _ fs.FS) []string {
	config, _ := readOpenclawConfig(env) // a session reports a broken file
	var user struct {
		MCP struct {
			Servers map[string]adapter.MCPSwitch
		}
	}
	adapter.DecodeEvent([]byte(adapter.ToJSON(config)), &user)
	var names []string
	for name, server := range user.MCP.Servers {
		if server.On() {
			names = append(names, name)
		}
	}
	return names
}

// Input starts with hb's own words, so that the message is never a /command.
func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	return "", adapter.Paragraphs("Nobody is watching this session.", t.System, t.Prompt, recap(t), adapter.AskForResult(t.Choices))
}

// recap gives a wrap-up, which is a new session, the last words of the one that did the work.
func recap(t adapter.Turn) string {
	if !t.WrapUp {
		return ""
	}
	said := adapter.Tail{Max: adapter.MaxEvent}
	followOpenclaw(t, func(text string) { _, _ = said.Write([]byte(adapter.Paragraphs(text))) }).Read()
	return adapter.Paragraphs("Your tool calls are no longer shown. Report as finished only what your own words from the session say is finished.",
		"Your words were: "+cmp.Or(said.Words(), "(none)"))
}

// openclawTimeout is a little short of the time limit: OpenClaw reports its cost only if it stops by itself.
func openclawTimeout(l adapter.Limits) time.Duration {
	return (l.Time - min(l.Time/4, time.Minute)).Truncate(time.Second)
}

func (c Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	config, err := writeOpenclawConfig(t)
	if err != nil {
		return adapter.Launch{}, err
	}
	argv := []string{
		"openclaw", "agent", "exec", "--json", "--message-file=-", "--cwd=" + t.Dir, "--config=" + config,
		"--timeout=" + strconv.Itoa(int(openclawTimeout(t.Limits).Seconds())), // zero lifts its default of ten minutes
	}
	if t.Model != "" {
		argv = append(argv, "--model="+t.Model)
	}
	if t.Effort != "" {
		argv = append(argv, "--thinking="+t.Effort)
	}
	roots := filepath.SplitList(t.Sandbox.Env.Get("OPENCLAW_INCLUDE_ROOTS"))
	if user := userFile(t); user != "" {
		roots = append(roots, filepath.Dir(user))
	}
	_, prompt := c.Input(t)
	return adapter.Launch{
		Argv:  append(argv, t.Tuning.Args...),
		Stdin: strings.ToValidUTF8(prompt, "\ufffd"), // it refuses anything else
		Env: []string{
			"OPENCLAW_INCLUDE_ROOTS=" + strings.Join(roots, ":"),
			"OPENCLAW_RAW_STREAM=1", "OPENCLAW_RAW_STREAM_PATH=" + logPath(t),
			"OPENCLAW_NO_AUTO_UPDATE=1",
		},
		Pass: []string{"OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"},
	}, nil
}

func (Adapter) Reserved() []string {
	return []string{"--json", "--message-file", "--cwd", "--config", "--state-dir", "--timeout", "--isolated", "--auth-env-only"}
}

// CheckSettings leaves the keys, and the rest of JSON5, to OpenClaw, which checks them before it calls the model.
func (Adapter) CheckSettings(text string) error {
	text = strings.TrimLeft(text, "\ufeff \t\r\n")
	if text != "" && text[0] != '{' && text[0] != '/' {
		return errors.New("is not a JSON5 object, as openclaw.json is")
	}
	return nil
}

// userFile is the user's config, or the sandbox's copy of it, or "" if there is none.
// Its links are followed, as they are when OpenClaw checks an include.
func userFile(t adapter.Turn) string {
	file := openclawFile(t.Sandbox.Env)
	if t.Sandbox.Home != "" {
		file = t.InHome(OpenclawCopy)
	}
	path, _ := filepath.EvalSymlinks(file)
	return path
}

// openclawDenied names the tools to take away.
func openclawDenied(t adapter.Turn) []string {
	// These work after the session, spend out of sight, wait for a person or reach the user's chats and devices.
	denied := []string{"process", "group:sessions", "group:automation", "group:agents", "group:messaging", "group:nodes"}
	switch {
	case t.WrapUp:
		return []string{"*"}
	case t.Access == job.Write:
		return denied
	case t.Sandbox.Policy.Disabled: // nothing would keep a shell from writing
		denied = append(denied, "group:runtime")
	}
	return append(denied, "write", "edit", "apply_patch")
}
