package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/sandbox"
	"hb/internal/sandbox/toolchain"
)

// Cell is what a program in the workspace runs in.
type Cell struct {
	Dir     string
	Temp    string
	Kept    string // for the harness's own sessions; it lasts as long as the workspace
	Login   string // for a copy of the harness's login
	Files   string // the files that the prompt names; only to be read
	Sandbox sandbox.Sandbox

	workspace   *Workspace
	leaveCaches func()
}

// Close ends the cell's network, and removes Temp and Login.
func (c *Cell) Close() error {
	w := c.workspace
	for _, host := range c.Sandbox.Refused() {
		w.refused = addOnce(w.refused, host)
	}
	c.leaveCaches()
	return errors.Join(c.Sandbox.Close(), paths.RemoveAll(c.Temp), paths.RemoveAll(c.Login))
}

// RefusedHosts lists the hosts that programs in the closed cells asked for in vain.
func (w *Workspace) RefusedHosts() []string { return slices.Clone(w.refused) }

// Enter returns a cell for the agent. Temp is in the system's folder, since a
// socket's path must be short.
func (w *Workspace) Enter(ctx context.Context, j job.Job) (*Cell, error) {
	l, err := w.load()
	if err != nil {
		return nil, err
	}
	l.Dirty = l.Taken != "" && (l.Dirty || j.Access == job.Write)
	return w.enter(ctx, &l, j)
}

// enter saves l with the new cell in it.
func (w *Workspace) enter(ctx context.Context, l *ledger, j job.Job) (*Cell, error) {
	leaveCaches, err := w.site.useCaches(ctx)
	if err != nil {
		return nil, err
	}
	c := &Cell{
		Dir: w.path("tree"), Kept: w.path("home"), Login: w.path("login"), Files: w.path(contextFolder),
		Sandbox: w.sandbox(), workspace: w, leaveCaches: leaveCaches,
	}
	c.Temp, err = os.MkdirTemp("", "hb-")
	if err == nil {
		l.Cells = append(slices.DeleteFunc(l.Cells, paths.Missing), c.Temp)
		err = errors.Join(w.save(*l), os.MkdirAll(c.Kept, 0o700), os.MkdirAll(c.Files, 0o700))
	}
	if err == nil {
		err = w.open(ctx, c, j)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// open gives the cell's sandbox what the job needs.
func (w *Workspace) open(ctx context.Context, c *Cell, j job.Job) error {
	box := &c.Sandbox
	box.Env = append(sandbox.Environ(w.site.Repo.Env...), "TMPDIR="+c.Temp,
		"HB_ISSUE="+strconv.Itoa(j.Ref.Number), "HB_REPO="+j.Ref.Repo.String(),
		"HB_PERSONA="+j.Persona, "HB_BRANCH="+j.Branch, "HB_REASON="+string(j.Reason))
	box.Grant([]string{c.Dir, c.Files}, []string{c.Kept, c.Temp})
	if j.Runs() {
		box.Grant(nil, []string{c.Dir})
	}
	isNew := paths.Missing(w.path(userFolder))
	if err := box.MoveIn(w.path(userFolder), w.cachesFor(j)); err != nil {
		return err
	}
	if isNew && box.Home != "" {
		if j.Access != job.Untrusted {
			box.Seed(w.readInTree)
		}
		if err := box.WriteFile(".gitconfig", w.gitSettings(ctx).text()); err != nil {
			return err
		}
	}
	return box.Connect(func() []string { return w.site.packageSources(ctx, j.Base) })
}

// userFolder stands in for the user's home folder. Each session gets a new one.
const userFolder = "user"

// sandbox is what the agent and hb's own scripts have in common.
func (w *Workspace) sandbox() sandbox.Sandbox {
	if w.common == nil {
		s, chosen := w.site, w.site.Config.Sandbox
		box := sandbox.New(sandbox.Options{
			Disabled: !chosen.Enabled, Env: sandbox.Environ(),
			Readable: chosen.Readable, Writable: chosen.Writable, Sockets: chosen.Sockets, Hosts: chosen.Hosts, UDP: chosen.UDP,
			Hidden: slices.Concat(chosen.Hidden, []string{string(s.State)}, w.inCheckout(".git")), Checkout: s.Checkout,
		})
		box.Grant([]string{s.Mirror.Objects(), s.Mirror.LFSObjects(), s.modulesDir()}, nil)
		box.Grant(w.gitSettings(context.Background()).files(), nil)
		w.common = &box
	}
	return *w.common
}

func (w *Workspace) inCheckout(names ...string) []string {
	if w.site.Checkout == "" {
		return nil
	}
	var list []string
	for _, name := range names {
		list = append(list, filepath.Join(w.site.Checkout, name))
	}
	return list
}

// readInTree returns the text of the files of that name near the top of the tree. It follows no link out of it.
func (w *Workspace) readInTree(name string) []string {
	tree, err := os.OpenRoot(w.path("tree"))
	if err != nil {
		return nil
	}
	defer tree.Close() //nolint:errcheck // only a handle
	var texts []string
	for _, pattern := range []string{name, "*/" + name, "*/*/" + name} {
		found, _ := fs.Glob(tree.FS(), pattern) // the pattern is valid
		for _, path := range found {
			texts = append(texts, string(readSmall(tree, path)))
		}
	}
	return texts
}

// readSmall returns nil for what is no ordinary file, is very large, or cannot be read.
func readSmall(tree *os.Root, path string) []byte {
	const largest = 32 << 20
	if info, err := tree.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() >= largest {
		return nil
	}
	text, _ := tree.ReadFile(path)
	return text
}

// packageSources lists the hosts that the repository's own settings name. They
// come from the base branch, so an agent cannot allow a host by editing them.
func (s Site) packageSources(ctx context.Context, base string) []string {
	args := []string{"grep", "-h", "-I", "-F", "://", heads + base, "--"}
	for _, name := range toolchain.ProjectSettings() {
		args = append(args, ":(glob)**/"+name)
	}
	lines, _ := s.mirror().Run(ctx, args...) // it fails if there are none
	return toolchain.HostsIn(lines)
}

// sweep removes the cells that a killed hb left open.
func (l *ledger) sweep() {
	l.Cells = slices.DeleteFunc(l.Cells, func(temp string) bool { return paths.RemoveAll(temp) == nil })
}
