package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/sandbox"
)

// Setup runs the setup command as Verify runs its own, with setup_env added.
func (w *Workspace) Setup(ctx context.Context, j job.Job, out io.Writer) (*job.Verify, error) {
	return w.command(ctx, j, w.site.Repo.Setup, w.site.Repo.SetupEnv, out)
}

// Verify runs the verify command, and copies its redacted output to out, which
// may be nil. It returns nil if there is no command or the job runs nothing.
// A command that fails or runs out of time is a result, not an error.
func (w *Workspace) Verify(ctx context.Context, j job.Job, out io.Writer) (*job.Verify, error) {
	return w.command(ctx, j, w.site.Repo.Verify, nil, out)
}

func (w *Workspace) command(ctx context.Context, j job.Job, command string, names []string, out io.Writer) (*job.Verify, error) {
	if strings.TrimSpace(command) == "" || !j.Runs() {
		return nil, nil
	}
	l, err := w.load()
	if err != nil {
		return nil, err
	}
	if err := w.settle(ctx, &l); err != nil {
		return nil, err
	}
	before, err := w.untracked(ctx, l, noteEdited)
	if err != nil {
		return nil, err
	}
	l.Before = append([]string{}, before...)
	cell, err := w.enter(ctx, &l, j)
	if err != nil {
		return nil, err
	}
	cell.Sandbox.Env = append(environ.Own(names...), cell.Sandbox.Env...)
	cell.Sandbox.ShowScripts(command)
	result, err := w.site.execute(ctx, cell, command, out)
	if err := errors.Join(err, cell.Close()); err != nil {
		return nil, err
	}
	return result, w.settle(ctx, &l)
}

func (s Site) execute(ctx context.Context, cell *Cell, command string, out io.Writer) (*job.Verify, error) {
	limit := s.Config.Limits.Session.Time
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if out == nil {
		out = io.Discard
	}
	var end tail
	output := s.Secrets.Writer(io.MultiWriter(&end, out))
	exit, err := sandbox.Run(timed, sandbox.Cmd{
		Argv: []string{"/bin/sh", "-c", command},
		Dir:  cell.Dir, Env: cell.Sandbox.Environment(), Policy: cell.Sandbox.Policy, Stdout: output, Stderr: output,
	})
	_ = output.Close() // end has it all, even if out failed
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		_, _ = fmt.Fprintf(&end, "\nStopped after %s (limits.session.time).", limit)
	case err != nil:
		return nil, err
	}
	text := strings.TrimSpace(s.Secrets.String(redact.Plain(end.String())))
	return &job.Verify{Command: command, Passed: err == nil && exit == 0, Output: text}, nil
}

// settle notes the files that the last command made or changed, so that they are never committed.
func (w *Workspace) settle(ctx context.Context, l *ledger) error {
	if l.Before == nil {
		return nil
	}
	made, err := w.untracked(ctx, *l, noteRewritten)
	// Git tries every pattern on every file, so for many, folders stand in.
	if len(made) > len(l.Before)+1000 {
		made, err = w.untracked(ctx, *l, noteRewritten, "--directory", "--no-empty-directory")
	}
	if err != nil {
		return err
	}
	known := len(l.Made)
	for _, path := range made {
		// Before is sorted, so the first name at or after a folder's is inside it, if any is.
		i, old := slices.BinarySearch(l.Before, path)
		if strings.HasSuffix(path, "/") && i < len(l.Before) {
			old = strings.HasPrefix(l.Before[i], path)
		}
		if !old {
			l.Made = append(l.Made, path)
		}
	}
	l.Before, l.Sums = nil, w.sumsOf(l.Made)
	if err := w.save(*l); err != nil || len(l.Made) == known {
		return err
	}
	// Every script writes the excludes, and the agent's own `git add` must see the new ones.
	return w.script(ctx, *l, "exclude", "", io.Discard, nil)
}

// These run before and after a command. A file that the agent had edited stays its work.
const (
	noteEdited    = `modified | grep -avxFf .git/rewritten | cut -d' ' -f2- >.git/edited`
	noteRewritten = `modified | while read -r hash entry; do
		grep -qxF "$entry" .git/edited || printf '%s\n' "$hash $entry"
	done >.git/rewritten`
)

// untracked runs note, and lists the files that git neither tracks nor ignores.
func (w *Workspace) untracked(ctx context.Context, l ledger, note string, options ...string) ([]string, error) {
	var out strings.Builder
	err := w.script(ctx, l, "ls-files", `index "$taken"; `+note+`; git ls-files -z --others --exclude-standard "$@"`, &out, nil, options...)
	return slices.Sorted(slices.Values(fields(out.String()))), err
}

// sumsOf hashes those of the tree's files that an agent might edit. It follows no link out of the tree.
func (w *Workspace) sumsOf(names []string) map[string]string {
	tree, err := os.OpenRoot(w.path("tree"))
	if err != nil {
		return nil
	}
	defer tree.Close() //nolint:errcheck // only a handle
	sums := map[string]string{}
	for _, name := range names {
		if installedFolder(name) != "" {
			continue
		}
		if text := readSmall(tree, name); text != nil {
			sums[name] = fmt.Sprintf("%.12x", sha256.Sum256(text))
		}
	}
	return sums
}

// adoptEdited makes the files that setup or verify created, and the agent has changed since, part of its work.
func (w *Workspace) adoptEdited(l *ledger) {
	now := w.sumsOf(l.Made)
	l.Made = slices.DeleteFunc(l.Made, func(name string) bool { return l.Sums[name] != "" && now[name] != "" && now[name] != l.Sums[name] })
}
