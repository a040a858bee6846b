package workspace

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"hb/internal/git"
	"hb/internal/sandbox"
)

var (
	//go:embed repair.sh
	repairScript string
	//go:embed prepare.sh
	prepareScript string
	//go:embed collect.sh
	collectScript string
	//go:embed enter.sh
	enterScript string
	//go:embed keep.sh
	keepScript string
)

// script runs repair.sh and then body in the tree, confined. Values reach it
// as variables and arguments, never as shell text.
func (w *Workspace) script(ctx context.Context, l ledger, name, body string, out io.Writer, vars []string, args ...string) error {
	vars = append(vars, "objects="+w.site.Mirror.Objects(), "taken="+l.Taken, "settings="+l.settings())
	return w.shell(ctx, l, name, repairScript+body, out, vars, args...)
}

// settings is the part of .git/config that only some repositories need.
func (l ledger) settings() (text string) {
	if l.LFS {
		text += lfsSettings
	}
	if len(l.Modules) > 0 {
		text += "[submodule]\nactive = .\n"
	}
	return text
}

func (w *Workspace) shell(ctx context.Context, l ledger, name, text string, out io.Writer, vars []string, args ...string) error {
	tree := w.path("tree")
	if err := os.MkdirAll(tree, 0o700); err != nil {
		return err
	}
	_ = os.Chmod(tree, 0o700) // the agent may have closed it; the script says so if it still is
	box := w.sandbox()
	box.Grant(append(w.inCheckout(w.site.Repo.Copy...), w.path(tagsFile)), []string{tree})
	var stderr tail
	exit, err := sandbox.Run(ctx, sandbox.Cmd{
		Argv: append([]string{"/bin/sh", "-c", text, name}, args...),
		Dir:  tree, Policy: box.Policy, Stdout: out, Stderr: &stderr,
		Stdin: strings.NewReader(excludes(slices.Concat(w.site.Repo.Copy, l.Made))),
		Env: slices.Concat(box.Environment(), vars, []string{
			"LC_ALL=C", "GIT_CONFIG_GLOBAL=" + os.DevNull, "identity=" + w.gitSettings(ctx).text(), "branch=" + l.Job.Branch, "base=" + l.Job.Base,
		}),
	})
	if err == nil && exit != 0 {
		said := strings.TrimSpace(w.site.Secrets.String(stderr.String()))
		return fmt.Errorf("in %s: %w", tree, &git.Error{Command: name, Exit: exit, Stderr: said})
	}
	return err
}

// excludes is an info/exclude that matches these paths and no others.
func excludes(paths []string) string {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	var b strings.Builder
	for _, path := range paths {
		b.WriteString("/" + literal.Replace(path) + "\n")
	}
	return b.String()
}

// fields splits the output of git's -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// tail keeps the end of what is written to it, from the start of a line if it can.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	const size = 6000
	t.kept = append(t.kept, p...)
	if len(t.kept) > size {
		t.kept, t.cut = t.kept[len(t.kept)-size:], true
	}
	return len(p), nil
}

func (t *tail) String() string {
	if _, rest, _ := strings.Cut(string(t.kept), "\n"); t.cut && rest != "" {
		return rest
	}
	return string(t.kept)
}
