// Package claude is the adapter for Claude Code.
package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
)

// Attach leaves the permissions to the user's settings, since they are there to be asked.
func (c Adapter) Attach(t adapter.Turn) (adapter.Launch, error) {
	l, err := c.Launch(t)
	l.Argv = []string{"claude", "--resume=" + t.Resume.ID}
	if !t.Sandbox.Policy.Disabled {
		l.Argv = append(l.Argv, `--settings={"sandbox":{"enabled":false}}`) // its own cannot start inside hb's
	}
	return l, err
}

// Adapter is Claude Code.
type Adapter struct{}

func (Adapter) Info() adapter.Info {
	return adapter.Info{
		Name: "claude", Program: "claude", Login: "claude auth login",
		Keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"},
		Secrets: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		Silence: true, Turns: true, Tokens: true, USD: true, Resumes: true, Untrusted: true, Images: true,
	}
}

func claudeFolder(env environ.List) string {
	return adapter.HarnessFolder(env, "CLAUDE_CONFIG_DIR", ".claude")
}

func claudeFile(env environ.List) string {
	return filepath.Join(adapter.HarnessFolder(env, "CLAUDE_CONFIG_DIR", ""), ".claude.json")
}

func (Adapter) Logins(env environ.List) []string {
	return []string{filepath.Join(claudeFolder(env), ".credentials.json"), claudeFile(env)}
}

const claudeAsk = "When you have finished, give your result by calling the StructuredOutput tool."

func (Adapter) Input(t adapter.Turn) (system, prompt string) {
	return adapter.Paragraphs(t.System), adapter.Paragraphs(t.Prompt, claudeAsk)
}

// message is the prompt in two blocks. Claude Code looks for a /command
// and for @paths to attach in the last block only, so the job stays text.
// Switching attachments off would also drop the user's skills.
func message(t adapter.Turn) string {
	block := func(text string) string { return `{"type":"text","text":` + adapter.ToJSON(text) + `}` }
	return `{"type":"user","message":{"role":"user","content":[` + block(adapter.Paragraphs(t.Prompt)+"\n") + "," + block(adapter.Paragraphs(claudeAsk)) + "]}}\n"
}

func (c Adapter) Launch(t adapter.Turn) (adapter.Launch, error) {
	system, _ := c.Input(t)
	systemFile, err := t.WriteTemp("system-*.md", system)
	if err != nil {
		return adapter.Launch{}, err
	}
	hidden := slices.Concat(c.Info().Secrets, providerKeys(), t.ServerVariables())
	shellFile, err := t.WriteTemp("shell-*.sh", "unset "+strings.Join(hidden, " ")+"\n")
	if err != nil {
		return adapter.Launch{}, err
	}
	argv := slices.Concat([]string{"claude", "-p"}, t.Tuning.Args, []string{
		"--verbose", "--input-format=stream-json", "--output-format=stream-json", "--permission-prompts=none",
		"--json-schema=" + adapter.ToJSON(adapter.ResultSchema(t.Choices)), "--append-system-prompt-file=" + systemFile,
	})
	option := func(given bool, flags ...string) {
		if given {
			argv = append(argv, flags...)
		}
	}
	option(t.Files != "", "--add-dir="+t.Files)
	option(t.Model != "", "--model="+t.Model)
	option(t.Effort != "", "--effort="+t.Effort)
	option(t.Limits.Turns > 0, "--max-turns="+strconv.Itoa(t.Limits.Turns))
	option(t.Limits.USD > 0, "--max-budget-usd="+strconv.FormatFloat(t.Limits.USD, 'f', -1, 64))
	option(len(t.Tuning.MCP) > 0 && !t.WrapUp, "--mcp-config="+claudeServers(t.Tuning.MCP))
	// With the snapshot, a resumed session would keep its first system prompt.
	option(t.Resume.ID != "", "--resume="+t.Resume.ID, "--system-prompt-snapshot=off")

	l := adapter.Launch{
		Argv:  append(argv, permissions(t)...),
		Stdin: message(t),
		Env: []string{
			"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1", // they outlive the result
			"CLAUDE_CODE_FORWARD_SUBAGENT_TEXT=1",    // puts every reply of a sub-agent, at any depth, in the stream
			"CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_TMPDIR=" + t.Temp,
			"CLAUDE_ENV_FILE=" + shellFile, // runs before each shell command
		},
		Pass: append(t.ServerVariables(), "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL"),
	}
	provider := c.Provider(t.Sandbox.Env)
	l.Pass = append(l.Pass, provider.Passed()...)
	if t.Access == job.Untrusted {
		l.Env = append(l.Env, providerVariables(provider, t.Sandbox.Env)...)
		l.Env = append(l.Env, "CLAUDE_CODE_DISABLE_ATTACHMENTS=1") // such as a CLAUDE.md beside a file that is read
	}
	// The default of ten spends three minutes on a bad key.
	l.Env = append(l.Env, "CLAUDE_CODE_MAX_RETRIES="+cmp.Or(t.Sandbox.Env.Get("CLAUDE_CODE_MAX_RETRIES"), "4"))
	return l, nil
}

// permissions says which tools exist and which need no approval. The
// mode that approves everything is no option: it refuses to start as root.
func permissions(t adapter.Turn) []string {
	const (
		readers = "Read,Grep,Glob"
		editors = "Edit,Write,NotebookEdit"
		others  = "Skill,WebFetch,WebSearch"
		// These would move the work out of the workspace, or to after the session, or to agents that hb does not follow.
		never = "EnterWorktree,ExitWorktree,CronCreate,ScheduleWakeup,Workflow"
	)
	var flags []string
	if t.Access == job.Untrusted {
		flags = []string{"--restricted", "--disable-slash-commands"}
	} else {
		flags = []string{"--settings=" + claudeSettings(t)}
	}
	switch {
	case t.WrapUp:
		return append(flags, "--permission-mode=dontAsk", "--strict-mcp-config", "--tools=")
	case t.Access == job.Untrusted:
		return append(flags, "--permission-mode=dontAsk", "--strict-mcp-config", "--tools="+readers)
	case t.Access == job.Write:
		return append(flags, "--permission-mode=acceptEdits", "--allowedTools=Bash,"+readers+","+editors+","+others, "--disallowedTools="+never)
	case t.Sandbox.Policy.Disabled: // nothing would keep a shell from writing
		return append(flags, "--permission-mode=dontAsk", "--allowedTools="+readers+","+others, "--tools="+readers+","+others)
	default:
		return append(flags, "--permission-mode=dontAsk", "--allowedTools=Bash,"+readers+","+others, "--disallowedTools="+editors+","+never)
	}
}
