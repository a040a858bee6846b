package machine

import (
	"context"
	"errors"
	"syscall"

	"hb/internal/git"
	"hb/internal/github"
)

// ErrModelBusy is a usage limit or an outage at the model's provider.
var ErrModelBusy = errors.New("the model is out of reach")

// IsOutage reports whether err is GitHub or the model being out of reach for now.
func IsOutage(err error) bool {
	return github.Is(err, github.Unanswered, github.RateLimited) || errors.Is(err, git.ErrUnreachable) || errors.Is(err, ErrModelBusy)
}

// IsGeneral reports whether err would befall any other issue too.
func IsGeneral(err error) bool {
	return IsOutage(err) || github.Is(err, github.BadToken, github.MissingScope) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, context.Canceled)
}
