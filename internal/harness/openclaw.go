package harness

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
	"hb/internal/job"
)

// openclaw is OpenClaw's `agent exec`, which needs no Gateway. It cannot resume, and gives its usage only at the end.
type openclaw struct{}

func (openclaw) info() Info {
	keys := []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY"}
	return Info{
		Name: "openclaw", Program: "openclaw", Login: "openclaw models auth login",
		Keys: keys, Secrets: keys,
		Silence: true, Turns: true, CostAtEnd: true,
	}
}

func openclawFolder(env environ.List) string {
	return harnessFolder(env, "OPENCLAW_STATE_DIR", ".openclaw")
}

func openclawFile(env environ.List) string {
	const variable = "OPENCLAW_CONFIG_PATH"
	return cmp.Or(env.Get(variable), os.Getenv(variable), filepath.Join(openclawFolder(env), "openclaw.json"))
}

// openclawStores hold the databases in which OpenClaw keeps and refreshes its logins.
func openclawStores(env environ.List) []string {
	return []string{filepath.Join(openclawFolder(env), "state"), filepath.Join(openclawFolder(env), "agents")}
}

func (openclaw) logins(env environ.List) []string {
	folder := openclawFolder(env)
	return append(openclawStores(env), openclawFile(env), filepath.Join(folder, ".env"), filepath.Join(folder, "credentials"))
}

func (openclaw) servers(env environ.List, _ fs.FS) []string {
	config, _ := readOpenclawConfig(env) // a session reports a broken file
	var user struct {
		MCP struct {
			Servers map[string]mcpSwitch
		}
	}
	decodeEvent([]byte(toJSON(config)), &user)
	var names []string
	for name, server := range user.MCP.Servers {
		if server.on() {
			names = append(names, name)
		}
	}
	return names
}

// input starts with hb's own words, so that the message is never a /command.
func (openclaw) input(t turn) (system, prompt string) {
	return "", paragraphs("Nobody is watching this session.", t.System, t.Prompt, openclawRecap(t), askForResult(t.Choices))
}

// openclawRecap gives a wrap-up, which is a new session, the last words of the one that did the work.
func openclawRecap(t turn) string {
	if !t.wrapUp {
		return ""
	}
	said := tail{max: maxEvent}
	followOpenclaw(t, func(text string) { _, _ = said.Write([]byte(paragraphs(text))) }).read()
	return paragraphs("Your tool calls are no longer shown. Report as finished only what your own words from the session say is finished.",
		"Your words were: "+cmp.Or(said.words(), "(none)"))
}

// openclawTimeout is a little short of the time limit: OpenClaw reports its cost only if it stops by itself.
func openclawTimeout(l Limits) time.Duration {
	return (l.Time - min(l.Time/4, time.Minute)).Truncate(time.Second)
}

func (c openclaw) launch(t turn) (launch, error) {
	config, err := writeOpenclawConfig(t)
	if err != nil {
		return launch{}, err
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
	if user := openclawUserFile(t); user != "" {
		roots = append(roots, filepath.Dir(user))
	}
	_, prompt := c.input(t)
	return launch{
		argv:  append(argv, t.Tuning.Args...),
		stdin: strings.ToValidUTF8(prompt, "\ufffd"), // it refuses anything else
		env: []string{
			"OPENCLAW_INCLUDE_ROOTS=" + strings.Join(roots, ":"),
			"OPENCLAW_RAW_STREAM=1", "OPENCLAW_RAW_STREAM_PATH=" + openclawLogPath(t),
			"OPENCLAW_NO_AUTO_UPDATE=1",
		},
		pass: []string{"OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"},
	}, nil
}

func (openclaw) reserved() []string {
	return []string{"--json", "--message-file", "--cwd", "--config", "--state-dir", "--timeout", "--isolated", "--auth-env-only"}
}

// checkSettings leaves the keys, and the rest of JSON5, to OpenClaw, which checks them before it calls the model.
func (openclaw) checkSettings(text string) error {
	if text = strings.TrimLeft(text, "\ufeff \t\r\n"); text != "" && text[0] != '{' && text[0] != '/' {
		return errors.New("is not a JSON5 object, as openclaw.json is")
	}
	return nil
}

// openclawUserFile is the user's config, or the sandbox's copy of it, or "" if there is none.
// Its links are followed, as they are when OpenClaw checks an include.
func openclawUserFile(t turn) string {
	file := openclawFile(t.Sandbox.Env)
	if t.Sandbox.Home != "" {
		file = t.inHome(openclawCopy)
	}
	path, _ := filepath.EvalSymlinks(file)
	return path
}

// openclawDenied names the tools to take away.
func openclawDenied(t turn) []string {
	// These work after the session, spend out of sight, wait for a person or reach the user's chats and devices.
	denied := []string{"process", "group:sessions", "group:automation", "group:agents", "group:messaging", "group:nodes"}
	switch {
	case t.wrapUp:
		return []string{"*"}
	case t.Access == job.Write:
		return denied
	case t.Sandbox.Policy.Disabled: // nothing would keep a shell from writing
		denied = append(denied, "group:runtime")
	}
	return append(denied, "write", "edit", "apply_patch")
}
