package setup

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"hb/heartbeat/config"
	"hb/templates"
)

// SkillAgents lists the agents that InstallSkill knows.
func SkillAgents() []string { return []string{"claude", "codex", "opencode", "gemini"} }

// Skill is what InstallSkill did.
type Skill struct {
	Path   string `json:"path"`
	State  string `json:"state"`            // installed, updated, unchanged or replaced
	Backup string `json:"backup,omitempty"` // the user's version, if it was replaced
}

const stampStart = "\n<!-- Written by `hb skill install`, which leaves an edited copy alone. "

// stamped ends a skill with its own checksum, which tells an older hb's copy from an edited one.
func stamped(text string) string {
	return fmt.Sprintf("%s%s%.8x -->", text, stampStart, sha256.Sum256([]byte(text)))
}

// InstallSkill writes hb's skill where the agent looks: in a checkout, or for
// the user if that is "". It replaces an edited copy only with force, and keeps it.
func InstallSkill(agent, checkout string, force bool) (Skill, error) {
	dir, err := agentDir(agent, checkout)
	if err != nil {
		return Skill{}, err
	}
	s := Skill{Path: filepath.Join(dir, "skills", "hb", "SKILL.md")}
	if target, err := filepath.EvalSymlinks(s.Path); err == nil && checkout == "" {
		s.Path = target // dotfile managers link it
	}
	data, err := os.ReadFile(s.Path)
	present := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"))
	body, _, _ := strings.Cut(present, stampStart)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.State = "installed"
	case err != nil:
		return s, fmt.Errorf("%w; make it a readable file, or remove it", err)
	case present == stamped(templates.Skill):
		s.State = "unchanged"
		return s, nil
	case present == stamped(body):
		s.State = "updated"
	case !force:
		return s, fmt.Errorf("%s has edits that are not hb's, so it was left alone; pass --force to replace it and keep a copy", s.Path)
	default:
		s.State = "replaced"
		backup, err := os.CreateTemp(filepath.Dir(s.Path), "SKILL.md.*.bak")
		if err != nil {
			return s, err
		}
		s.Backup = backup.Name()
		if _, err := backup.Write(data); errors.Join(err, backup.Close()) != nil {
			return s, fmt.Errorf("could not copy the skill to %s; check the disk", s.Backup)
		}
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o777); err != nil {
		return s, err
	}
	return s, renameio.WriteFile(s.Path, []byte(stamped(templates.Skill)+"\n"), 0o666, renameio.WithTempDir(filepath.Dir(s.Path)))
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
