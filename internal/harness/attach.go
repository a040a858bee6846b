package harness

import (
	"context"
	"errors"
	"fmt"

	"hb/internal/environ"
	"hb/internal/harness/adapter"
	"hb/internal/job"
	"hb/internal/sandbox"
)

// Attachable says why a person cannot open that session, if they cannot.
func Attachable(name string, native job.Native, access job.Access) error {
	a, err := find(name)
	if err != nil {
		return err
	}
	switch _, can := a.(adapter.Attacher); {
	case !can:
		return fmt.Errorf("the %s harness has no interface to open", name)
	case access == job.Untrusted:
		return errors.New("its session read an outsider's code, which the harness's interface would load")
	case a.Info().Resumes && native.ID == "":
		return fmt.Errorf("%s ended before it had made a session", name)
	}
	return nil
}

// Attach gives hb's terminal to the harness's own interface, opened on r.Resume
// and confined as a session is. No limit applies. It returns the exit status.
func Attach(ctx context.Context, r Request) (int, error) {
	if err := Attachable(r.Harness, r.Resume, r.Access); err != nil {
		return -1, err
	}
	a, _ := find(r.Harness)
	t, home, err := adapter.MoveIn(a, adapter.Turn{Request: r, Attended: true})
	if err != nil {
		return -1, err
	}
	l, err := a.(adapter.Attacher).Attach(t)
	if err != nil {
		return -1, err
	}
	leave, err := home.Inhabit(t)
	if err != nil {
		return -1, err
	}
	defer leave()
	cmd := t.Process(l, home)
	cmd.Env, cmd.Terminal = append(cmd.Env, environ.Own("TERM", "COLORTERM", "TERMINFO", "TERM_PROGRAM", "EDITOR", "VISUAL")...), true
	return sandbox.Run(ctx, cmd)
}
