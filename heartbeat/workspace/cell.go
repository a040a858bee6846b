package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/internal/sandbox"
)

// Cell is what a program in the workspace runs in.
type Cell struct {
	Dir, Temp, Home string
	Env             []string
	Policy          sandbox.Policy
}

// Close removes Temp.
func (c *Cell) Close() error { return removeAll(c.Temp) }

// Enter returns a cell for the agent. Temp is in the system's folder, since a
// socket's path must be short.
func (w *Workspace) Enter(j job.Job) (*Cell, error) {
	l, err := w.load()
	if err != nil {
		return nil, err
	}
	l.Dirty = l.Taken != "" && (l.Dirty || j.Access == job.Write)
	return w.enter(&l, j)
}

// enter saves l with the new cell in it.
func (w *Workspace) enter(l *ledger, j job.Job) (*Cell, error) {
	temp, err := os.MkdirTemp("", "hb-")
	if err != nil {
		return nil, err
	}
	c := &Cell{Dir: w.path("tree"), Temp: temp, Home: w.path("home"), Policy: w.policy()}
	c.Env = append(sandbox.Environ(w.site.Repo.Env...), "TMPDIR="+temp,
		"HB_ISSUE="+strconv.Itoa(j.Ref.Number), "HB_REPO="+j.Ref.Repo.String(),
		"HB_PERSONA="+j.Persona, "HB_BRANCH="+j.Branch, "HB_REASON="+string(j.Reason))

	p, doors := &c.Policy, w.site.Config.Sandbox
	p.Writable = slices.Concat(p.Writable, doors.Writable, []string{c.Home, temp})
	p.Readable = slices.Concat(p.Readable, doors.Writable, []string{c.Dir})
	p.Sockets = append(p.Sockets, doors.Sockets...)
	if j.Access == job.Write {
		p.Writable = append(p.Writable, c.Dir)
	}
	for _, repo := range append([]config.Repo{w.site.Repo}, w.site.Config.Repos...) {
		p.Hidden = append(p.Hidden, w.inCheckout(repo.Copy...)...)
	}

	l.Cells = append(slices.DeleteFunc(l.Cells, missing), temp)
	if err := errors.Join(w.save(*l), os.MkdirAll(c.Home, 0o700)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// policy is what the agent and hb's own scripts have in common.
func (w *Workspace) policy() sandbox.Policy {
	p := sandbox.DefaultPolicy(string(w.site.State))
	p.Disabled = !w.site.Config.Sandbox.Enabled
	p.Readable = append(p.Readable, w.site.Mirror.Objects(), w.site.Mirror.LFSObjects(), w.site.modulesDir())
	p.Hidden = slices.Concat(p.Hidden, w.site.Config.Sandbox.Hidden, w.inCheckout(".git"))
	return p
}

func (w *Workspace) inCheckout(names ...string) []string {
	if w.site.Checkout == "" {
		return nil
	}
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(w.site.Checkout, name))
	}
	return paths
}

// sweep removes the cells that a killed hb left open.
func (l *ledger) sweep() {
	l.Cells = slices.DeleteFunc(l.Cells, func(temp string) bool { return removeAll(temp) == nil })
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// removeAll also removes read-only folders, such as Go's module cache. It follows no link.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // only a handle
	_ = fs.WalkDir(root.FS(), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = root.Chmod(path, 0o700) // RemoveAll reports what stays
		}
		return nil
	})
	return os.RemoveAll(dir)
}
