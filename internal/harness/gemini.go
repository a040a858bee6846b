package harness

import (
	"fmt"
	"path/filepath"
	"strings"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/shell"
)

// gemini is Gemini CLI. No option keeps it from a checkout's .gemini folder, so it cannot promise job.Untrusted.
type gemini struct{}

func (gemini) info() Info {
	return Info{
		Name: "gemini", Program: "gemini", Login: "gemini",
		Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		Secrets: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_ACCESS_TOKEN"},
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true,
	}
}

func (gemini) logins(env environ.List) []string {
	return paths.Under(geminiFolder(env), geminiLoginFiles)
}

// reserved has each flag in both of the spellings that Gemini CLI takes.
func (gemini) reserved() []string {
	return strings.Fields(`-p --prompt -i --prompt-interactive --promptInteractive -o --output-format --outputFormat
		-y --yolo --approval-mode --approvalMode --admin-policy --adminPolicy -s --sandbox -w --worktree
		-r --resume --session-id --sessionId --session-file --sessionFile --acp --experimental-acp --experimentalAcp`)
}

// input escapes every at sign, which is the only way to keep an @path from
// attaching a file. The fixed first line also keeps a /command from running.
func (gemini) input(t turn) (system, prompt string) {
	const note = "In this message, a backslash has been put before every at sign. It is no part of the text: leave it out of what you write."
	if t.wrapUp {
		t.System = ""
	}
	return "", strings.ReplaceAll(paragraphs(note, t.System, t.Prompt, askForResult(t.Choices)), "@", `\@`)
}

func (g gemini) launch(t turn) (launch, error) {
	l, policies, err := g.start(t)
	if err != nil {
		return launch{}, err
	}
	policy, err := t.writeTemp("policy-*.toml", geminiPolicy(t))
	if err != nil {
		return launch{}, err
	}
	l.argv = append(l.argv, "--output-format=stream-json", "--approval-mode=yolo", "--policy="+policy)
	for _, path := range policies { // the flag would replace the user's own
		l.argv = append(l.argv, "--policy="+path)
	}
	if t.wrapUp {
		l.argv = append(l.argv, "--allowed-mcp-server-names=-")
	}
	l.argv = append(l.argv, t.Tuning.Args...)
	l.env = append(l.env, "NO_BROWSER=true") // a lapsed login fails, and waits for nobody
	_, l.stdin = g.input(t)
	return l, nil
}

func (g gemini) attach(t turn) (launch, error) {
	l, _, err := g.start(t)
	return l, err
}

// start is what a session and a person's visit share. It also returns where the user's policies are.
func (g gemini) start(t turn) (l launch, policies []string, err error) {
	settings, policies, err := geminiSettings(t)
	if err != nil {
		return launch{}, nil, err
	}
	if err := writeGeminiHome(t, settings); err != nil {
		return launch{}, nil, fmt.Errorf("could not make a home for gemini in %s: %w", t.Kept, err)
	}
	shellFile, err := t.writeTemp("shell-*.sh", geminiShell(t.Sandbox.Environment(), append(t.serverVariables(), g.info().Secrets...)))
	if err != nil {
		return launch{}, nil, err
	}
	l = launch{
		argv: []string{"gemini"},
		env: []string{
			"GEMINI_CLI_HOME=" + filepath.Join(t.Kept, geminiHome),
			"GEMINI_CLI_NO_RELAUNCH=true", // the launcher passes on no signal
			"GEMINI_CLI_TRUST_WORKSPACE=true",
			"BASH_ENV=" + shellFile,
		},
		pass: append(t.serverVariables(), "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_GCA",
			"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
	}
	if !t.Sandbox.Policy.Disabled {
		l.env = append(l.env, "GEMINI_SANDBOX=false") // its own cannot start inside hb's
	}
	if t.Model != "" {
		l.argv = append(l.argv, "--model="+t.Model)
	}
	if t.Resume.ID != "" {
		l.argv = append(l.argv, "--resume="+t.Resume.ID)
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
func geminiPolicy(t turn) string {
	rule := func(decision string, priority int, tools ...string) string {
		return fmt.Sprintf("[[rule]]\ntoolName = %s\ndecision = %q\npriority = %d\n", toJSON(tools), decision, priority)
	}
	const highest = 999
	denied := []string{"enter_plan_mode", "exit_plan_mode", "invoke_agent"} // the tokens of sub-agents are not reported until the end
	if t.wrapUp || t.Access != job.Write {
		denied = append(denied, "write_file", "replace")
	}
	if t.wrapUp || t.Access != job.Write && t.Sandbox.Policy.Disabled { // nothing would keep a shell from writing
		denied = append(denied, "run_shell_command")
	}
	policy := rule("deny", highest, denied...)
	if t.wrapUp { // one harmless tool stays, so that the request's list of tools is not empty
		policy += rule("deny", highest-1, "*") + rule("allow", highest, "list_directory")
	}
	return policy
}
