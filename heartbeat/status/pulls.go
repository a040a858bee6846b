package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hb/heartbeat/machine"
	"hb/internal/github"
	"hb/internal/job"
)

// Pulls are the open pull requests of the configured repositories.
type Pulls struct {
	Pulls  []github.OpenPull   `json:"pulls"` // the latest change first
	Unread []github.UnreadRepo `json:"unread"`
}

// ReadPulls lists all that can be read. Its error names the repositories in Unread.
func ReadPulls(ctx context.Context, m *machine.Machine) (Pulls, error) {
	byClient := map[*github.Client][]job.Repo{}
	for _, repo := range m.Config.Repos {
		client := m.GitHub.For(repo.Owner)
		byClient[client] = append(byClient[client], repo.Repo)
	}
	all := Pulls{Pulls: []github.OpenPull{}, Unread: []github.UnreadRepo{}}
	for client, repos := range byClient {
		pulls, unread := client.OpenPulls(ctx, repos)
		all.Pulls, all.Unread = append(all.Pulls, pulls...), append(all.Unread, unread...)
	}
	slices.SortFunc(all.Pulls, func(a, b github.OpenPull) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.Repo, b.Repo), b.Number-a.Number)
	})
	slices.SortFunc(all.Unread, func(a, b github.UnreadRepo) int { return cmp.Compare(a.Repo, b.Repo) })
	var errs []error
	for _, u := range all.Unread {
		errs = append(errs, fmt.Errorf("could not read %s: %w", u.Repo, u.Err))
	}
	return all, errors.Join(errs...)
}
