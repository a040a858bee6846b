package web

import (
	"context"
	"net/http"

	"hb/heartbeat/machine"
	"hb/heartbeat/status"
	"hb/internal/github"
)

const mostPulls = 100

type pullsPage struct {
	status.Pulls
	freshness
}

// Shown are those that a browser gets.
func (p pullsPage) Shown() []github.OpenPull { return p.Pulls.Pulls[:min(p.Count(), mostPulls)] }

// Count is how many are open.
func (p pullsPage) Count() int { return len(p.Pulls.Pulls) }

// Reading is for the parts that the Work page has too.
func (p pullsPage) Reading() freshness { return p.freshness }

func (s *Site) pullsPage() {
	pulls := newReading(s, "pulls", func(ctx context.Context, m *machine.Machine) (status.Pulls, bool, error) {
		all, err := status.ReadPulls(ctx, m)
		return all, len(all.Pulls) > 0 || len(all.Unread) < len(m.Config.Repos), err
	})
	pulls.value = status.Pulls{Pulls: []github.OpenPull{}, Unread: []github.UnreadRepo{}}
	show(s, page[pullsPage]{path: "/pulls", template: "pulls", tab: "Pull requests", load: func(req *http.Request) (pullsPage, error) {
		all, fresh := pulls.get(req, readingLife)
		return pullsPage{all, fresh}, nil
	}})
}
