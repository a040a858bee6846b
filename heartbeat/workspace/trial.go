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

	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/sandbox/toolchain"
)

// Trial is what came of running setup and verify on the base branch.
type Trial struct {
	Setup, Verify *job.Verify // nil if it did not run
	Lacks         Lacks
}

// Lacks is what the sandbox kept from a command, as far as the proxy and the command's output show.
type Lacks struct {
	Hosts, Readable, Writable, Sockets []string
	Logins                             []string // files of settings that hold one, and are better left closed
	UDP                                bool
	Moving                             bool // files between folders, which the first Landlock cannot allow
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
	aPath := regexp.MustCompile(`/[\w@%+=,./~-]*[\w~-]`)
	for line := range strings.Lines(output) {
		lacks.UDP = lacks.UDP || udp.MatchString(line) && !w.site.Config.Sandbox.UDP
		lacks.Moving = lacks.Moving || strings.Contains(strings.ToLower(line), "cross-device link")
		words := aPath.ReplaceAllString(line, "")
		for _, path := range aPath.FindAllString(line, -1) {
			// The user's files are missing from the sandbox's home folder, and not denied there.
			rest, inHome := strings.CutPrefix(path, w.path(userFolder)+"/")
			original := filepath.Join(os.Getenv("HOME"), rest)
			switch {
			case inHome && paths.Missing(path) && !paths.Missing(original):
				w.addLack(lacks, original, false)
			case denied.MatchString(words):
				w.addLack(lacks, path, writing.MatchString(words))
			}
		}
	}
}

// addLack notes what would open path. A path that was denied and does not exist was being created.
func (w *Workspace) addLack(lacks *Lacks, path string, written bool) {
	if paths.Missing(path) {
		path, written = filepath.Dir(path), true
	}
	box := w.sandbox()
	user := toolchain.Of(box.Env)
	info, err := os.Stat(path)
	tooWide := paths.Within(user.Home, path)
	switch {
	case err != nil, tooWide, box.Hides(path), paths.WithinAny(path, []string{"/bin", "/usr", "/proc"}):
	case slices.ContainsFunc(user.Settings(), func(s toolchain.Settings) bool { return s.Closed == path }):
		lacks.Logins = addOnce(lacks.Logins, path)
	case info.Mode().Type() == os.ModeSocket:
		lacks.Sockets = addOnce(lacks.Sockets, path)
	case written:
		lacks.Writable = addOnce(lacks.Writable, path)
	default:
		lacks.Readable = addOnce(lacks.Readable, path)
	}
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
