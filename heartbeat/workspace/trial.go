package workspace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/sandbox/toolchain"
)

// Trial is what came of running setup and verify on the base branch.
type Trial struct {
	Setup, Verify *job.Verify // nil if it did not run
	Lacks         Lacks
}

// Lacks is what the sandbox or the fresh clone kept from a command, as far as the proxy and the command's output show.
type Lacks struct {
	Hosts, Readable, Writable, Sockets []string
	Logins                             []string // files of settings that hold one, and are better left closed
	Misplaced                          []string // new files in a folder that is too wide to open, such as /tmp
	Uncopied                           []string // files of the checkout that the workspace lacks
	Denied                             bool     // the output says that something was, whether or not hb can tell what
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
		if result == nil || result.Passed {
			continue
		}
		trial.Lacks.Uncopied = w.uncopied(result.Command + "\n" + result.Output)
		if s.Config.Sandbox.Enabled {
			w.findLacks(result.Output, &trial.Lacks)
		}
	}
	return trial, err
}

// findLacks reads the complaints of a command that failed.
func (w *Workspace) findLacks(output string, lacks *Lacks) {
	denied := regexp.MustCompile(`(?i)permission denied|EACCES|operation not permitted|EPERM`)
	writing := regexp.MustCompile(`(?i)creat|mkdir|writ|touch|remove|unlink|rename`)
	// Python and Node name the kind of socket only in the stack trace, on another line than the error.
	udp := regexp.MustCompile(`(?i)\budp[46]?\b|dgram|DatagramSocket|_socket\.socket\.__init__`)
	const gradleWithoutUDP = "usable wildcard IP"
	lacks.Denied = denied.MatchString(output)
	wantsUDP := lacks.Denied && udp.MatchString(output) || strings.Contains(output, gradleWithoutUDP)
	lacks.UDP = wantsUDP && !w.site.Config.Sandbox.UDP
	lacks.Moving = strings.Contains(strings.ToLower(output), "cross-device link")
	for line := range strings.Lines(output) {
		named, words := splitPaths(line)
		for _, path := range named {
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

// absolutePath matches a path in quotes, which may hold spaces, or else a bare one that starts a word.
var absolutePath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`['"‘](/[^'"‘’:]+)['"’]|(?:^|[^\pL\w.])(/[\pL\w@%+=,./~-]*[\pL\w~-])`)
})

// splitPaths returns the absolute paths in a line, and the rest of it.
func splitPaths(line string) (named []string, words string) {
	for _, match := range absolutePath().FindAllStringSubmatch(line, -1) {
		named = append(named, filepath.Clean(cmp.Or(match[1], match[2])))
	}
	return named, absolutePath().ReplaceAllString(line, " ")
}

// addLack notes what would open path. A path that was denied and does not exist was being created.
func (w *Workspace) addLack(lacks *Lacks, path string, written bool) {
	named := path
	if paths.Missing(path) {
		path, written = filepath.Dir(path), true
	}
	box := w.sandbox()
	user := toolchain.Of(box.Env)
	info, err := os.Stat(path)
	// The shared temporary folders hold other programs' sockets, and other sessions' files.
	shared := paths.ResolveAll([]string{os.TempDir(), "/tmp", "/var/tmp"})
	tooWide := paths.Within(user.Home, path) || slices.Contains(shared, paths.Resolve(path))
	switch {
	case err != nil, box.Hides(path), paths.WithinAny(path, []string{"/bin", "/usr", "/proc"}):
	case tooWide && written:
		lacks.Misplaced = addOnce(lacks.Misplaced, named)
	case tooWide:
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

// uncopied lists the checkout's files that the tree lacks and a failed command may have needed:
// those that text names, and env files, which programs often do without in silence.
func (w *Workspace) uncopied(text string) []string {
	if w.site.Checkout == "" {
		return nil
	}
	tree := w.path("tree")
	candidates := regexp.MustCompile(`[\pL\w@+./-]*[\pL\w]`).FindAllString(strings.ReplaceAll(text, tree+"/", ""), -1)
	for _, pattern := range []string{".env", ".env.local", ".env.test", "*/.env", "*/*/.env"} {
		found, _ := fs.Glob(os.DirFS(w.site.Checkout), pattern) // the pattern is valid
		candidates = append(candidates, found...)
	}
	// These come from git or from setup, and not from a copy.
	generated := regexp.MustCompile(`(^|/)(\.git|node_modules|\.?venv)/`)
	var files []string
	for _, name := range candidates {
		name = filepath.Clean(name)
		inCheckout := filepath.IsLocal(name) && paths.IsFile(filepath.Join(w.site.Checkout, name))
		copied := paths.WithinAny(name, w.site.Repo.Copy)
		if inCheckout && !copied && !generated.MatchString(name) && paths.Missing(filepath.Join(tree, name)) {
			files = addOnce(files, name)
		}
	}
	return files
}

func addOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
