package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hb/heartbeat/job"
	"hb/internal/paths"
)

// Trial is what came of running setup and verify on the base branch.
type Trial struct {
	Setup, Verify *job.Verify // nil if it did not run
	Lacks         Lacks
}

// Lacks is what the sandbox kept from a command, as far as the proxy and the command's output show.
type Lacks struct {
	Hosts, Readable, Writable, Sockets []string
	UDP                                bool
}

// Try runs setup and verify on base in a workspace that it then throws away. Its caller holds the lock of issue 0.
func (s Site) Try(ctx context.Context, id, base string) (trial Trial, err error) {
	w := s.Open(0)
	defer func() { err = errors.Join(err, paths.RemoveAll(w.dir)) }()
	j := job.Job{Ref: job.Ref{Repo: s.Repo.Repo}, Base: base, Branch: job.BranchPrefix + "trial-" + id, Access: job.Write}
	if err := errors.Join(paths.RemoveAll(w.dir), s.Mirror.Fetch(ctx, heads+base)); err != nil {
		return trial, err
	}
	if _, err := w.Prepare(ctx, job.Run{ID: id, Job: j}); err != nil {
		return trial, err
	}
	trial.Setup, err = w.Setup(ctx, j, io.Discard)
	if err == nil && (trial.Setup == nil || trial.Setup.Passed) {
		trial.Verify, err = w.Verify(ctx, j, io.Discard)
	}
	trial.Lacks.Hosts = w.RefusedHosts()
	for _, result := range []*job.Verify{trial.Setup, trial.Verify} {
		if result != nil && !result.Passed && s.Config.Sandbox.Enabled {
			w.findLacks(result.Output, &trial.Lacks)
		}
	}
	return trial, err
}

// findLacks reads the complaints of a command that failed.
func (w *Workspace) findLacks(output string, lacks *Lacks) {
	denied := regexp.MustCompile(`(?i)permission denied|EACCES|operation not permitted|EPERM`)
	udp := regexp.MustCompile(`(?i)\budp\b|usable wildcard IP|DatagramSocket`)
	writing := regexp.MustCompile(`(?i)creat|mkdir|writ|touch|remove|unlink|rename`)
	home := os.Getenv("HOME")
	for line := range strings.Lines(output) {
		lacks.UDP = lacks.UDP || udp.MatchString(line) && !w.site.Config.Sandbox.UDP
		for _, path := range regexp.MustCompile(`/[\w@%+=,./~-]+`).FindAllString(line, -1) {
			// The user's files are missing from the sandbox's home folder, and not denied there.
			rest, inHome := strings.CutPrefix(path, w.path(userFolder)+"/")
			if inHome && paths.Missing(path) {
				path = filepath.Join(home, rest)
			} else if !denied.MatchString(line) {
				continue
			}
			info, err := os.Stat(path)
			switch {
			case paths.WithinAny(path, append([]string{string(w.site.State), "/bin", "/usr", "/proc"}, w.site.Config.Sandbox.Hidden...)):
			case err == nil && info.Mode().Type() == os.ModeSocket:
				lacks.Sockets = addOnce(lacks.Sockets, path)
			case !inHome && writing.MatchString(line) && err == nil:
				lacks.Writable = addOnce(lacks.Writable, path)
			case !inHome && writing.MatchString(line) && filepath.Dir(path) != home && !paths.Missing(filepath.Dir(path)):
				lacks.Writable = addOnce(lacks.Writable, filepath.Dir(path))
			case err == nil && path != home && path != "/":
				lacks.Readable = addOnce(lacks.Readable, path)
			}
		}
	}
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
