package setup

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hb/internal/config"
	"hb/internal/stamp"
	"hb/templates"
)

// SkillAgents lists the agents that InstallSkill knows.
func SkillAgents() []string { return []string{"claude", "codex", "opencode", "gemini"} }

// InstallSkill writes hb's skill where the agent looks: in a checkout, or for
// the user if that is "". It replaces an edited copy only with force, and keeps it.
func InstallSkill(agent, checkout string, force bool) (stamp.Change, error) {
	dir, err := agentDir(agent, checkout)
	if err != nil {
		return stamp.Change{}, err
	}
	skill := stamp.File{
		Path: filepath.Join(dir, "skills", "hb", "SKILL.md"), Text: templates.Skill,
		Start: "\n<!-- Written by `hb skill install`, which leaves an edited copy alone. ", End: " -->",
	}
	if target, err := filepath.EvalSymlinks(skill.Path); err == nil && checkout == "" {
		skill.Path = target // dotfile managers link it
	}
	return skill.Write(force)
}

// agentDir is the folder that holds an agent's skills folder.
func agentDir(agent, checkout string) (string, error) {
	home, err := os.UserHomeDir()
	var local, user string
	switch strings.ToLower(agent) {
	case "claude":
		local, user = ".claude", cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude"))
	case "codex":
		local, user = ".agents", filepath.Join(home, ".agents")
	case "opencode":
		local, user = ".opencode", filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode")
	case "gemini":
		local, user = ".gemini", filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini")
	default:
		return "", &config.Error{Problem: fmt.Sprintf("there is no skill for %q", agent), Remedy: config.Suggest(agent, SkillAgents())}
	}
	if checkout != "" {
		return filepath.Join(checkout, local), nil
	}
	if err != nil {
		return "", &config.Error{Problem: err.Error(), Remedy: "set HOME, or pass --local"}
	}
	return user, nil
}
