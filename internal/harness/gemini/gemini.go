// Package gemini is the adapter for Gemini CLI.
package gemini

import (
	"fmt"
	"path/filepath"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/shell"
)

// Adapter is Gemini CLI. No option keeps it from a checkout's .gemini folder, so it cannot promise job.Untrusted.
type Adapter struct{}

func (Adapter) Info() adapter.Info {
	return adapter.Info{
		Name: "gemini", Program: "gemini", Login: "gemini",
		Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		Secrets: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN"},
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true, Images: true,
	}
}

func (Adapter) Logins(env environ.List) []string {
	return paths.Under(geminiFolder(env), loginFiles)
}

func (Adapter) Provider(env environ.List) *adapter.Provider {
	vertex := adapter.Provider{
		Name:     "Vertex AI",
		Switch:   "GOOGLE_GENAI_USE_VERTEXAI",
		Settings: []string{"GOOGLE_VERTEX_BASE_URL", "GOOGLE_CLOUD_PROJECT_ID"},
		Key:      "GOOGLE_API_KEY",
		Files:    adapter.GoogleLoginFiles(),
	}
	return adapter.ChosenProvider([]adapter.Provider{vertex}, env)
}

// Reserved has each flag in both of the spellings that Gemini CLI takes.
func (Adapter) Reserved() []string {
	return strings.Fields(`-p --prompt -i --prompt-interactive --promptInteractive -o --output-format --outputFormat
		-y --yolo --approval-mode --approvalMode --admin-policy --adminPolicy -s --sandbox -w --worktree
		-r --resume --session-id --sessionId --session-file --sessionFile --acp --experimental-acp --experimentalAcp`)
}

// Input escapes every at sign, which is the only way to keep an @path from
// attaching a file. The fixed first line also keeps a /command from running.
func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	const note = "In this message, a backslash has been put before every at sign. It is no part of the text: leave it out of what you write."
	if t.WrapUp {
		t.System = ""
	}
	return "", strings.ReplaceAll(adapter.Paragraphs(note, t.System, t.Prompt, adapter.AskForResult(t.Choices)), "@", `\@`)
}

func (g Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	l, policies, err := g.start(t)
	if err != nil {
		return adapter.Launch{}, err
	}
	policy, err := t.WriteTemp("policy-*.toml", geminiPolicy(t))
	if err != nil {
		return adapter.Launch{}, err
	}
	l.Argv = append(l.Argv, "--output-format=stream-json", "--approval-mode=yolo", "--policy="+policy)
	for _, path := range policies { // the flag would replace the user's own
		l.Argv = append(l.Argv, "--policy="+path)
	}
	if t.WrapUp {
		l.Argv = append(l.Argv, "--allowed-mcp-server-names=-")
	}
	l.Argv = append(l.Argv, t.Tuning.Args...)
	l.Env = append(l.Env, "NO_BROWSER=true") // a lapsed login fails, and waits for nobody
	_, l.Stdin = g.Input(t)
	return l, nil
}

func (g Adapter) Attach(t adapter.Turn) (adapter.Launch, error) {
	l, _, err := g.start(t)
	return l, err
}

// start is what a session and a person's visit share. It also returns where the user's policies are.
func (g Adapter) start(t adapter.Turn) (l adapter.Launch, policies []string, err error) {
	settings, policies, err := geminiSettings(t)
	if err != nil {
		return adapter.Launch{}, nil, err
	}
	if err := writeGeminiHome(t, settings); err != nil {
		return adapter.Launch{}, nil, fmt.Errorf("could not make a home for gemini in %s: %w", t.Kept, err)
	}
	shellFile, err := t.WriteTemp("shell-*.sh", geminiShell(t.Sandbox.Environment(), append(t.ServerVariables(), g.Info().Secrets...)))
	if err != nil {
		return adapter.Launch{}, nil, err
	}
	l = adapter.Launch{
		Argv: []string{"gemini"},
		Env: []string{
			"GEMINI_CLI_HOME=" + filepath.Join(t.Kept, Home),
			"GEMINI_CLI_NO_RELAUNCH=true", // the launcher passes on no signal
			"GEMINI_CLI_TRUST_WORKSPACE=true",
			"BASH_ENV=" + shellFile,
		},
		Pass: append(t.ServerVariables(), "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_GCA",
			"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
	}
	l.Pass = append(l.Pass, g.Provider(t.Sandbox.Env).Passed()...)
	if !t.Sandbox.Policy.Disabled {
		l.Env = append(l.Env, "GEMINI_SANDBOX=false") // its own cannot start inside hb's
	}
	if t.Files != "" {
		l.Argv = append(l.Argv, "--include-directories="+t.FromDir(t.Files))
	}
	if t.Model != "" {
		l.Argv = append(l.Argv, "--model="+t.Model)
	}
	if t.Resume.ID != "" {
		l.Argv = append(l.Argv, "--resume="+t.Resume.ID)
	}
	return l, policies, nil
}

// geminiShell runs before each shell command. Gemini CLI's own redaction would
// also drop what the config passes on purpose. Its shell hides the user's git
// configuration, which has their identity and their LFS filters.
func geminiShell(env environ.List, secrets []string) string {
	script := "unset " + strings.Join(secrets, " ") + "\n"
	for _, name := range []string{"BASH_ENV", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value := env.Get(name); value != "" {
			script += "export " + name + "=" + shell.Quote(value) + "\n"
		} else {
			script += "unset " + name + "\n"
		}
	}
	return script
}

// geminiPolicy takes tools away. No approval mode is read-only, because leaving plan mode approves everything.
func geminiPolicy(t adapter.Turn) string {
	rule := func(decision string, priority int, tools ...string) string {
		return fmt.Sprintf("[[rule]]\ntoolName = %s\ndecision = %q\npriority = %d\n", adapter.ToJSON(tools), decision, priority)
	}
	const highest = 999
	denied := []string{"enter_plan_mode", "exit_plan_mode", "invoke_agent"} // the tokens of sub-agents are not reported until the end
	if t.WrapUp || t.Access != job.Write {
		denied = append(denied, "write_file", "replace")
	}
	if t.WrapUp || t.Access != job.Write && t.Sandbox.Policy.Disabled { // nothing would keep a shell from writing
		denied = append(denied, "run_shell_command")
	}
	policy := rule("deny", highest, denied...)
	if t.WrapUp { // one harmless tool stays, so that the request's list of tools is not empty
		policy += rule("deny", highest-1, "*") + rule("allow", highest, "list_directory")
	}
	return policy
}
