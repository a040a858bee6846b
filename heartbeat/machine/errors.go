package machine

import (
	"context"
	"errors"
	"syscall"

	"hb/heartbeat/workspace"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
)

// ErrModelBusy is a usage limit or an outage at the model's provider.
var ErrModelBusy = errors.New("the model is out of reach")

// IsOutage reports whether err is GitHub or the model being out of reach for now.
func IsOutage(err error) bool {
	return github.Is(err, github.Unanswered, github.RateLimited) || errors.Is(err, git.ErrUnreachable) || errors.Is(err, ErrModelBusy)
}

// IsGeneral reports whether err would befall any other issue too.
func IsGeneral(err error) bool {
	return IsOutage(err) || github.Is(err, github.BadToken, github.MissingScope, github.Unsupported) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, context.Canceled)
}

// MirrorCaused reports whether err has no known cause, and the repository's mirror is damaged.
func (m *Machine) MirrorCaused(ctx context.Context, repo job.Repo, err error) bool {
	explained := IsGeneral(err) || errors.As(err, new(*github.Error)) || errors.Is(err, git.ErrDenied) || errors.Is(err, workspace.ErrNoBase)
	return !explained && m.Mirror(repo).IsDamaged(ctx)
}
