package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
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

// ErrDenied means that the token may not do that.
var ErrDenied = errors.New("check that the token may read and write the repository's contents")

// diagnose takes a failure for an outage only if git's words are about the network or the server.
func diagnose(err error) error {
	var failure *Error
	if !errors.As(err, &failure) || errors.Is(err, syscall.ENOSPC) {
		return err
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(failure.Stderr), phrase) })
	}
	switch {
	case says("rate limit", "error: 429", "error: 408"):
	case says("authentication failed", "could not read username", "error: 401", "error: 403", "not found", "permission"):
		return fmt.Errorf("%w; %w", err, ErrDenied)
	case says("error: 4", "http 4"):
		return err
	case failure.Exit > 0 && !says("unable to access", "rpc failed", "hung up", "early eof", "disconnect", "connection", "timed out", "http 5", "internal server error", "protocol error", "expected flush"):
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}
