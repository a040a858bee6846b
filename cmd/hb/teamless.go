package main

import (
	"context"
	"os"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/state"
)

// loadConfig is load without the personas.
func (a *app) loadConfig(ctx context.Context) (p project, err error) {
	dir, err := os.Getwd()
	if err != nil {
		return p, err
	}
	p.source, err = config.Locate(ctx, dir, a.configDir)
	if err != nil {
		return p, err
	}
	p.config, err = config.Load(p.source)
	return p, err
}

// teamlessMachine is offlineMachine for the commands that need no persona, and so must work while one is broken.
// It must not run or finish a job: without the team, hb does not know the secrets of its MCP servers.
func (a *app) teamlessMachine(ctx context.Context) (*machine.Machine, error) {
	p, err := a.loadConfig(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := config.StateDir()
	if err != nil {
		return nil, err
	}
	github.Recall(p.config, state.Dir(dir))
	return &machine.Machine{
		Config: p.config, Checkout: p.source.Checkout, ConfigDir: a.configDir, State: state.Dir(dir),
		Warn: func(err error) { explain(a.stderr, err) },
	}, nil
}
