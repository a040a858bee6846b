package machine

import (
	"cmp"
	"context"
	"time"

	"hb/heartbeat/pause"
	"hb/internal/diagnostic"
	"hb/internal/notify"
	"hb/internal/state"
)

// Notify tells the operator, even when hb is being stopped. A failure is only a warning.
func (m *Machine) Notify(ctx context.Context, e notify.Event) {
	if m.Config.NotifyTo == notify.Off {
		return
	}
	ctx = context.WithoutCancel(ctx)
	repo, found := m.Config.Find(e.Repo)
	if !found {
		repo = m.Config.Repos[0]
	}
	e.Repo = cmp.Or(e.Repo, repo.String())
	err := notify.Send(ctx, m.Config.NotifyTo, m.Secrets(ctx, repo), e)
	diagnostic.Carry(ctx, err, "the operator is not told")
	if err != nil && m.Warn != nil {
		m.Warn(err)
	}
}

// AnnouncePause tells of a pause when it begins. While it is renewed, it is repeated only once a day.
func (m *Machine) AnnouncePause(ctx context.Context, p pause.Pause) {
	if m.Config.NotifyTo == notify.Off {
		return
	}
	due := p.Strikes <= 1
	err := state.Change(context.WithoutCancel(ctx), m.File("notified.json"), func(told *map[pause.Scope]time.Time) {
		if *told == nil {
			*told = map[pause.Scope]time.Time{}
		}
		due = p.Strikes == 1 || time.Since((*told)[p.Scope]) > 24*time.Hour
		if due {
			(*told)[p.Scope] = time.Now()
		}
	})
	diagnostic.Carry(ctx, err, "a pause is announced only when it begins")
	if due {
		m.Notify(ctx, notify.Event{Kind: notify.Paused, Title: "Paused: " + string(p.Scope), Message: p.Why, Until: p.Until})
	}
}
