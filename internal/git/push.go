package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Update moves one ref on the remote.
type Update struct {
	Ref string
	To  string // empty deletes it
	// From, if set, is the value that the ref must have, "" for none. Without it
	// the update must be a fast-forward.
	From *string
}

// Push applies all the updates or none. It tries once: after any error, the
// caller reads the refs to learn what happened.
func (m *Mirror) Push(ctx context.Context, updates ...Update) error {
	args := []string{"push", "--porcelain", "--atomic", "--no-verify"}
	specs := []string{m.URL}
	for _, u := range updates {
		if u.From != nil {
			args = append(args, "--force-with-lease="+u.Ref+":"+*u.From)
		}
		specs = append(specs, u.To+":"+u.Ref) // a leading + would defeat the lease
	}
	remote, err := m.Authorized(ctx, m.Repo)
	if err != nil {
		return err
	}
	out, err := remote.Run(ctx, append(args, specs...)...)
	var failure *Error
	if !errors.As(err, &failure) {
		return err
	}
	var reasons []string
	for line := range strings.Lines(failure.Stderr) {
		if said, ok := strings.CutPrefix(line, "remote:"); ok && strings.TrimSpace(said) != "" {
			reasons = append(reasons, strings.TrimSpace(said))
		}
	}
	if !strings.Contains(out, "rejected]") {
		return diagnose(err)
	}
	for line := range strings.Lines(out) {
		if _, why, ok := strings.Cut(line, "rejected] "); ok && !strings.Contains(why, "atomic") {
			reasons = append(reasons, strings.Trim(why, "()\n"))
			break
		}
	}
	return &Rejection{strings.Join(reasons, "; ")}
}

// diagnose takes a failure over the network for an outage unless git names a lasting cause.
func diagnose(err error) error {
	var failure *Error
	if !errors.As(err, &failure) || errors.Is(err, syscall.ENOSPC) {
		return err
	}
	said := strings.ToLower(failure.Stderr)
	if strings.Contains(said, "rate limit") {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	for _, denied := range []string{"authentication failed", "could not read username", "error: 401", "error: 403", "not found", "permission"} {
		if strings.Contains(said, denied) {
			return fmt.Errorf("%w\nCheck that the token may read and write the repository's contents", err)
		}
	}
	for _, lasting := range []string{"couldn't find remote ref", "not a git repository"} {
		if strings.Contains(said, lasting) {
			return err
		}
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
