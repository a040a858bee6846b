package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/state"
)

const (
	discoveryLife = time.Hour
	mostRepoPages = 100
)

// discovery is an installation's repositories, whatever the patterns, which may change before it is read again.
type discovery struct {
	At    time.Time `json:"at"`
	Names []string  `json:"names"`
}

func loadDiscovery(cfg *config.Config, dir state.Dir, app config.App) (d discovery, file string, err error) {
	file = appFile(dir, cfg.Repos[0].Host, app, "repos.json")
	d, err = state.Load[discovery](file)
	return d, file, err
}

// Recall adds to cfg the repositories that Discover last found on this machine.
func Recall(cfg *config.Config, dir state.Dir) {
	for _, app := range cfg.Apps {
		known, _, _ := loadDiscovery(cfg, dir, app) // Discover logs a damaged file, and replaces it
		cfg.Discover(app, known.Names)
	}
}

// Discover brings what Recall added up to date, at most once in an hour.
// While GitHub is out of reach, the old list serves.
func (c *Client) Discover(ctx context.Context, cfg *config.Config, dir state.Dir) error {
	for _, app := range cfg.Apps {
		known, file, err := loadDiscovery(cfg, dir, app)
		diagnostic.Carry(ctx, err, "the App's repositories are listed afresh")
		if len(app.Discover) == 0 || time.Since(known.At).Abs() < discoveryLife {
			continue
		}
		switch names, err := c.For(app.Owner).installedOn(ctx); {
		case err == nil:
			cfg.Discover(app, names)
			diagnostic.Carry(ctx, state.Save(file, discovery{time.Now(), names}), "the next beat lists the App's repositories again")
		case known.At.IsZero() || !Is(err, Unanswered, RateLimited):
			return err
		default:
			diagnostic.Carry(ctx, err, "the old list of the App's repositories serves")
		}
	}
	return nil
}

// installedOn lists the installation's repositories in which there can be work.
func (c *Client) installedOn(ctx context.Context) (names []string, err error) {
	for page := 1; page <= mostRepoPages; page++ {
		var reply struct {
			Total        int `json:"total_count"`
			Repositories []struct {
				Name               string
				Archived, Disabled bool
				HasIssues          bool `json:"has_issues"`
			}
		}
		if err := c.restJSON(ctx, &call{}, http.MethodGet, fmt.Sprint("/installation/repositories?per_page=100&page=", page), &reply); err != nil {
			return nil, err
		}
		for _, r := range reply.Repositories {
			if r.HasIssues && !r.Archived && !r.Disabled {
				names = append(names, r.Name)
			}
		}
		if page*100 >= reply.Total {
			slices.Sort(names)
			return names, nil
		}
	}
	return nil, fmt.Errorf("the App is installed on over %d repositories; install it on fewer, or list them under `repos` and remove `discover`", mostRepoPages*100)
}
