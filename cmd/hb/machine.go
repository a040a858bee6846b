package main

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/state"
)

// offlineMachine is enough for what is kept on this machine. It needs no token.
func (a *app) offlineMachine(ctx context.Context) (*machine.Machine, error) {
	return a.machineOf(a.load(ctx))
}

// teamlessMachine is offlineMachine for the commands that need no persona, and so must work while one is broken.
// It must not run or finish a job: without the team, hb does not know the secrets of its MCP servers.
func (a *app) teamlessMachine(ctx context.Context) (*machine.Machine, error) {
	return a.machineOf(a.loadConfig(ctx))
}

func (a *app) machineOf(p project, err error) (*machine.Machine, error) {
	if err != nil {
		return nil, err
	}
	dir, err := config.StateDir()
	if err != nil {
		return nil, err
	}
	github.Recall(p.config, state.Dir(dir))
	return &machine.Machine{
		Config: p.config, Team: p.team, Checkout: p.source.Checkout, ConfigDir: a.configDir, State: state.Dir(dir),
		Warn: func(err error) { explain(a.stderr, err) },
	}, nil
}

// connect finds the credentials, and the repositories that the Apps discover.
func connect(m *machine.Machine) (err error) {
	m.GitHub, err = github.Open(m.Config)
	if err != nil {
		return err
	}
	return m.GitHub.Discover(context.Background(), m.Config, m.State)
}

// secretsOf masks all that the sessions of a connected machine could have read, in any of its repositories.
func secretsOf(ctx context.Context, m *machine.Machine) *redact.Redactor {
	var all config.Repo
	for _, repo := range m.Config.Repos {
		all.Copy = append(all.Copy, repo.Copy...)
	}
	slices.Sort(all.Copy)
	all.Copy = slices.Compact(all.Copy)
	// With a live context, an App would ask GitHub for a token only to have it masked.
	ended, cancel := context.WithCancel(zerolog.Nop().WithContext(ctx))
	cancel()
	return m.Secrets(ended, all)
}

// parseIssue reads 42, #42, acme/api#42, acme/api/42 or an issue's address. A bare number is in home.
func parseIssue(text string, home job.Repo) (job.Ref, error) {
	rest, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), "/"), "#issuecomment")
	cut := strings.LastIndexAny(rest, "#/")
	number, err := strconv.ParseInt(rest[cut+1:], 10, 32)
	ref := job.Ref{Repo: home, Number: int(number)}
	name := strings.TrimSuffix(strings.TrimSuffix(rest[:max(cut, 0)], "/issues"), "/pull")
	if name != "" && !strings.Contains(name, "/") {
		name = home.Owner + "/" + name
	}
	if name != "" && err == nil {
		ref.Repo, err = config.ParseRepo(name, home.Host)
	}
	if err != nil || number < 1 || ref.Repo.Name == "" {
		return ref, usagef("%q names no issue; write it like 42 or acme/api#42", text)
	}
	return ref, nil
}

// configuredIssue is parseIssue for the repositories of a config.
func configuredIssue(cfg *config.Config, text string) (job.Ref, error) {
	ref, err := parseIssue(text, cfg.Repos[0].Repo)
	repo, found := cfg.Find(ref.Repo.String())
	if err == nil && !found {
		err = usagef("%s is not in the config; add it under `repos`", ref.Repo)
	}
	return job.Ref{Repo: repo.Repo, Number: ref.Number}, err
}
