package setup

import (
	"context"
	"fmt"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
	"hb/persona"
)

// Labels lists hb's own labels, the queue's and the personas'.
func Labels(cfg *config.Config, team persona.Team) []github.Label {
	labels := []github.Label{
		{Name: cfg.Labels.Working, Color: "fbca04", Description: "An agent is working on this now"},
		{Name: cfg.Labels.Blocked, Color: "d93f0b", Description: "An agent waits for an answer; reply to wake it"},
		{Name: cfg.Labels.Plan, Color: "5319e7", Description: "An agent's plan waits for /hb approve"},
		{Name: cfg.Labels.PlanFirst, Color: "d4c5f9", Description: "Ask for a plan before any change"},
	}
	if cfg.Queue.Label != "" {
		labels = append(labels, github.Label{Name: cfg.Queue.Label, Color: "0e8a16", Description: "Queued for an agent"})
	}
	for _, p := range team {
		if p.Label != "" {
			labels = append(labels, PersonaLabel(p))
		}
	}
	return labels
}

// PersonaLabel is the label that sends issues to p.
func PersonaLabel(p persona.Persona) github.Label {
	return github.Label{Name: p.Label, Color: "1d76db", Description: p.Description}
}

// EnsureLabels gives every configured repository these labels, and returns the
// names of those that one of them lacked.
func EnsureLabels(ctx context.Context, client *github.Client, cfg *config.Config, labels ...github.Label) (created []string, err error) {
	for _, repo := range cfg.Repos {
		for _, label := range labels {
			_, isNew, err := client.EnsureLabel(ctx, repo.Repo, label)
			if err != nil {
				return created, fmt.Errorf("creating the label %q in %s: %w", label.Name, repo, err)
			}
			if isNew && !job.HasName(created, label.Name) {
				created = append(created, label.Name)
			}
		}
	}
	return created, nil
}
