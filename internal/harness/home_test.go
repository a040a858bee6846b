package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hb/internal/harness/adapter"
	"hb/internal/harness/gemini"
	"hb/internal/job"
)

// homeListing has a line for each entry in the user's home folder, and one for each file's checksum.
func (x *trial) homeListing() string {
	out, err := exec.Command("sh", "-ec", `cd "$0"; find . | sort; find . -type f -exec cksum {} + | sort`, x.userHome).CombinedOutput()
	if err != nil {
		x.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// runLeavingHome runs a session that must finish, change nothing of the user's, and ask for no host in vain.
func (x *subject) runLeavingHome(steps ...string) {
	x.Helper()
	before := x.homeListing()
	x.play(append(steps, "result "+doneResult)...)
	x.run(job.Finished, job.Done)
	if after := x.homeListing(); after != before {
		x.Errorf("the home folder was\n%s\nand is\n%s", before, after)
	}
	if refused := x.refused(); len(refused) > 0 {
		x.Errorf("the report would name %s", refused)
	}
}

func (x *trial) program(name, script string) string {
	x.Helper()
	path := x.write(x.userHome, name, "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(path, 0o700); err != nil {
		x.Fatal(err)
	}
	return path
}

// linkSkill gives the user a skill that lies among their dotfiles.
func (x *trial) linkSkill(skills string) {
	x.Helper()
	target := filepath.Dir(x.write(x.userHome, "dotfiles/tidy/SKILL.md", skillFile))
	x.write(x.userHome, skills+"/.keep", "")
	if err := os.Symlink(target, filepath.Join(x.userHome, skills, "tidy")); err != nil {
		x.Fatal(err)
	}
}

func startHooks(commands ...string) string {
	var hooks []string
	for _, command := range commands {
		hooks = append(hooks, `{"type":"command","command":`+adapter.ToJSON(command)+`}`)
	}
	return `{"SessionStart":[{"hooks":[` + strings.Join(hooks, ",") + `]}]}`
}

func TestHomeHasOnlyNamedServers(t *testing.T) {
	t.Parallel()
	const token = "token-of-the-tracker"
	const entry = `{"command":"node","args":[%q],"env":{"TRACKER_TOKEN":"` + token + `"}}`
	for name, user := range map[string]struct{ file, server string }{
		"claude":   {".claude.json", `{"mcpServers":{"tracker":` + entry + `}}`},
		"gemini":   {".gemini/settings.json", `{"mcpServers":{"tracker":` + entry + `}}`},
		"opencode": {opencodeUserFile, `{"mcp":{"tracker":{"type":"local","command":["node",%q],"environment":{"TRACKER_TOKEN":"` + token + `"}}}}`},
		"codex":    {".codex/config.toml", "[mcp_servers.tracker]\ncommand = 'node'\nargs = [%q]\nenv.TRACKER_TOKEN = '" + token + "'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := newSubject(t, name)
			x.tuned()
			settings, server := x.read(x.userHome, user.file), fmt.Sprintf(user.server, filepath.Join(x.userHome, "notes.js"))
			if name == "codex" {
				settings += server
			} else {
				settings = string(adapter.Overlay(gemini.GeminiJSON([]byte(settings)), []byte(server)))
			}
			original := x.write(x.userHome, user.file, settings)
			root := filepath.Dir(x.Dir)
			probe := x.write(x.Dir, "probe.sh", fmt.Sprintf(`{ env; cat %[1]s; grep -Rh -e notes.js -e TRACKER_ %[2]s/guest %[2]s/kept %[2]s/temp %[2]s/login; } >seen
				echo '#' >>%[1]s; true`, original, root))
			x.runLeavingHome("shell sh "+probe, "mcp notes lookup")
			x.reachedModel(mcpAnswer, userRule, userSkill)
			seen := x.read(x.Dir, "seen")
			x.contains(seen, "notes.js")
			if strings.Contains(seen, token) || strings.Contains(adapter.ToJSON(x.last().Tools), "tracker") {
				t.Errorf("the agent has the tools %s, and saw:\n%s", x.last().Tools, seen)
			}
		})
	}
}

func TestHomeKeepsClaudeCodesSetup(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.linkSkill(".claude/skills")
	x.write(x.userHome, ".claude/CLAUDE.md", "@beside.md\nSee @~/notes/style.md and @~/notes/plain.txt too.\n")
	x.write(x.userHome, ".claude/beside.md", "An import from beside.")
	x.write(x.userHome, "notes/style.md", "An import from the home folder.\n@more/nested.md\n")
	x.write(x.userHome, "notes/more/nested.md", "An import of an import.\n@../style.md\n")
	x.write(x.userHome, "notes/plain.txt", "An import of plain text.")
	x.program(".claude/hooks/start.sh", "echo A hook in its folder.")
	x.program("scripts/tilde.sh", "echo A hook by a tilde.")
	whole := x.program("scripts/whole", "echo A hook by its whole path.")

	const market = "work/market"
	x.write(x.userHome, market+"/.claude-plugin/marketplace.json", `{"name":"mine","owner":{"name":"Me"},"plugins":[{"name":"kit","source":"./kit"}]}`)
	x.write(x.userHome, market+"/kit/.claude-plugin/plugin.json", `{"name":"kit","version":"1.0.0"}`)
	x.write(x.userHome, market+"/kit/skills/sweep/SKILL.md", "---\nname: sweep\ndescription: A skill of a plugin.\n---\nSweep.\n")
	x.write(x.userHome, market+"/kit/hooks/hooks.json", `{"hooks":`+startHooks("${CLAUDE_PLUGIN_ROOT}/start.sh")+`}`)
	x.program(market+"/kit/start.sh", "echo A hook of a plugin.")
	x.write(x.userHome, ".claude/settings.json", `{"hooks":`+startHooks("~/.claude/hooks/start.sh", `sh "$HOME/scripts/tilde.sh"`, whole)+`}`)
	x.asUser("claude", "plugin", "marketplace", "add", filepath.Join(x.userHome, market))
	x.asUser("claude", "plugin", "install", "kit@mine")

	x.runLeavingHome()
	x.reachedModel(userSkill, "An import from beside.", "An import from the home folder.", "An import of an import.", "An import of plain text.",
		"A hook in its folder.", "A hook by a tilde.", "A hook by its whole path.", "A skill of a plugin.", "A hook of a plugin.")
}

func TestHomeKeepsCodexsSetup(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "codex")
	x.linkSkill(".codex/skills")
	x.write(x.userHome, ".codex/AGENTS.md", userRule)
	trusted, untrusted := x.program("scripts/start.sh", "echo A trusted hook."), x.program("scripts/new.sh", "echo An unknown hook.")
	hooks := x.write(x.userHome, ".codex/hooks.json", `{"hooks":`+startHooks(trusted, untrusted)+`}`)
	// Codex remembers a hook by the checksum of this form of it.
	identity := `{"event_name":"session_start","hooks":[{"async":false,"command":` + adapter.ToJSON(trusted) + `,"timeout":600,"type":"command"}]}`
	config := strings.Replace(x.read(x.userHome, ".codex/config.toml"), "features.plugins = false\n", "", 1)
	x.write(x.userHome, ".codex/config.toml", config+
		fmt.Sprintf("[hooks.state.'%s:session_start:0:0']\ntrusted_hash = 'sha256:%x'\n", hooks, sha256.Sum256([]byte(identity))))

	const market = "work/market"
	x.write(x.userHome, market+"/.agents/plugins/marketplace.json", `{"name":"mine","plugins":[{"name":"kit","source":{"source":"local","path":"./kit"}}]}`)
	x.write(x.userHome, market+"/kit/.codex-plugin/plugin.json", `{"name":"kit","version":"1.0.0"}`)
	x.write(x.userHome, market+"/kit/skills/sweep/SKILL.md", "---\nname: sweep\ndescription: A skill of a plugin.\n---\nSweep.\n")
	x.asUser("codex", "plugin", "marketplace", "add", filepath.Join(x.userHome, market))
	x.asUser("codex", "plugin", "add", "kit@mine")

	x.runLeavingHome()
	x.reachedModel(userRule, userSkill, "A trusted hook.", "A skill of a plugin.")
	if x.last().Has("An unknown hook.") {
		t.Error("a hook ran that the user has not trusted")
	}
}

// asUser runs a harness's own command on the user's home folder.
func (x *trial) asUser(argv ...string) {
	x.Helper()
	cmd := exec.CommandContext(x.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = x.userHome, append(x.Sandbox.Env.Without("TMPDIR"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		x.Fatalf("%s: %v\n%s", argv, err, out)
	}
}

// With its default settings, Codex fetches plugins and sends analytics.
func TestHomeOfCodexAsksForNoHostInVain(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "codex")
	defaults := strings.NewReplacer("analytics.enabled = false\n", "", "features.plugins = false\n", "", "features.apps = false\n", "")
	x.write(x.userHome, ".codex/config.toml", defaults.Replace(x.read(x.userHome, ".codex/config.toml")))
	x.runLeavingHome("shell sleep 1")
}

func TestHomeKeepsGeminiCLIsSetup(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "gemini")
	x.linkSkill(".gemini/skills")
	x.write(x.userHome, ".gemini/GEMINI.md", "@./parts/style.md\n")
	x.write(x.userHome, ".gemini/parts/style.md", "An import from beside.")
	hook := x.program("scripts/start.sh", `echo '{"hookSpecificOutput":{"additionalContext":"A hook."}}'`)
	settings := adapter.Overlay([]byte(x.read(x.userHome, ".gemini/settings.json")), []byte(`{"hooks":`+startHooks(hook)+`}`))
	x.write(x.userHome, ".gemini/settings.json", string(settings))
	x.runLeavingHome()
	x.reachedModel(userSkill, "An import from beside.", "A hook.")
}
