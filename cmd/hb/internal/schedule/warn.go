package schedule

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/harness"
	"hb/persona"
)

// Warnings says what the installed plan's beats will lack that this shell has.
func (t Target) Warnings(ctx context.Context, p Plan, cfg *config.Config, team persona.Team) []string {
	env, err := t.environ(p.Job)
	if err != nil {
		return []string{err.Error()}
	}
	warnings := []string{}
	lost := func(names []string) string {
		names = slices.DeleteFunc(names, func(name string) bool { return os.Getenv(name) == "" || slices.ContainsFunc(env, named(name)) })
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	}
	remedy := "a NAME=value line in " + t.EnvFile()

	trial := exec.CommandContext(ctx, p.Program, append(t.argv(p.Job)[1:], "--check")...)
	trial.Env = env
	if out, err := trial.CombinedOutput(); err != nil {
		why := strings.TrimPrefix(strings.TrimSpace(string(out)), "hb: ")
		if tokens := lost([]string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}); tokens != "" && strings.Contains(why, "no token") {
			why = fmt.Sprintf("your token comes only from %s, which %s will not have. Unset it and run `gh auth login -h %s -s project`, or give it %s", tokens, p.Kind, t.Repo.Host, remedy)
		}
		warnings = append(warnings, "Scheduled beats will fail: "+why)
	}

	wanted := slices.Concat(p.withheld, team.ServerVariables())
	for _, repo := range cfg.Repos {
		wanted = slices.Concat(wanted, repo.Env, repo.SetupEnv)
		info, _ := harness.Describe(repo.Harness)
		for _, name := range info.Secrets {
			if !slices.Contains(info.Keys, name) { // a paid key counts only if `env` names it
				wanted = append(wanted, name)
			}
		}
	}
	if names := lost(wanted); names != "" {
		warnings = append(warnings, fmt.Sprintf("Scheduled beats will not have %s, because hb stores nothing that may be secret. Give each %s", names, remedy))
	}
	if p.Kind == Systemd && !lingers(ctx) {
		warnings = append(warnings, "The timer stops when you log out. To keep it going, run `loginctl enable-linger`")
	}
	if p.Kind != Cron && cfg.Slots > 1 {
		warnings = append(warnings, fmt.Sprintf("%s runs one beat at a time. To use all %d slots, use `--scheduler cron` or `hb serve`", p.Kind, cfg.Slots))
	}
	return warnings
}
