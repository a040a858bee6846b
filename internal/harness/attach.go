package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/sandbox"
)

// Attachable says why a person cannot open that session, if they cannot.
func Attachable(name string, native job.Native, access job.Access) error {
	a, err := find(name)
	if err != nil {
		return err
	}
	switch _, can := a.(attacher); {
	case !can:
		return fmt.Errorf("the %s harness has no interface to open", name)
	case access == job.Untrusted:
		return errors.New("its session read an outsider's code, which the harness's interface would load")
	case a.info().Resumes && native.ID == "":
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
	t, home, err := moveIn(a, turn{Request: r, attended: true})
	if err != nil {
		return -1, err
	}
	l, err := a.(attacher).attach(t)
	if err != nil {
		return -1, err
	}
	leave, err := home.inhabit(t)
	if err != nil {
		return -1, err
	}
	defer leave()
	cmd := t.command(l, home)
	cmd.Env, cmd.Terminal = append(cmd.Env, environ.Own("TERM", "COLORTERM", "TERMINFO", "TERM_PROGRAM", "EDITOR", "VISUAL")...), true
	return sandbox.Run(ctx, cmd)
}

// attach leaves the permissions to the user's settings, since they are there to be asked.
func (c claude) attach(t turn) (launch, error) {
	l, err := c.launch(t)
	l.argv = []string{"claude", "--resume=" + t.Resume.ID}
	if !t.Sandbox.Policy.Disabled {
		l.argv = append(l.argv, `--settings={"sandbox":{"enabled":false}}`) // its own cannot start inside hb's
	}
	return l, err
}

// attach keeps clear of a shared Codex daemon, which would run commands outside the sandbox.
func (c codex) attach(t turn) (launch, error) {
	l, err := c.launch(t)
	argv := slices.Concat([]string{"codex", "resume", "--no-daemon", "--cd=" + t.Dir}, codexSandbox(t))
	for i := 1; i < len(l.argv); i++ {
		if l.argv[i-1] == "-c" {
			argv = append(argv, "-c", l.argv[i])
		}
	}
	l.argv = slices.Concat(argv, []string{"--", t.Resume.ID})
	return l, err
}

// attach opens a shell, since a command has no interface.
func (command) attach(turn) (launch, error) { //nolint:unparam // it is an attacher
	return launch{argv: []string{cmp.Or(os.Getenv("SHELL"), "sh")}}, nil
}
