package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"hb/heartbeat/job"
	"hb/internal/git"
)

// ErrLFS means that no issue of the repository can be worked on this machine as it is.
var ErrLFS = errors.New("the repository uses Git LFS")

// lfsSettings make git-lfs copy from the mirror, and leave a pointer for what is not there.
const lfsSettings = `[filter "lfs"]
process = git-lfs filter-process
required = true
[lfs]
storage = lfs
skipDownloadErrors = true
`

// fetchLFS returns a note for the agent if GitHub refuses some of the objects.
func (s Site) fetchLFS(ctx context.Context, commits []string) (string, error) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return "", fmt.Errorf("%w, and git-lfs is not on the PATH; install it (apt install git-lfs, or brew install git-lfs)", ErrLFS)
	}
	err := s.Mirror.FetchLFS(ctx, commits...)
	if refusal, is := errors.AsType[*git.Rejection](err); is {
		return "Some files could not be downloaded and hold only a pointer (" + refusal.Reason + ").", nil
	}
	return "", err
}

func isOID(name string) bool {
	id, err := hex.DecodeString(name)
	return err == nil && len(id) == sha256.Size
}

// takeLFS copies the tree's new LFS objects into the mirror. It follows no link out of the tree.
func (w *Workspace) takeLFS() error {
	const store = ".git/lfs/objects"
	if missing(w.path("tree/" + store)) {
		return nil
	}
	tree, err := os.OpenRoot(w.path("tree"))
	if err != nil {
		return err
	}
	defer tree.Close() //nolint:errcheck // only a handle
	return fs.WalkDir(tree.FS(), store, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !isOID(d.Name()) || !missing(w.site.Mirror.LFSObject(d.Name())) {
			return err
		}
		from, err := tree.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		defer from.Close() //nolint:errcheck // only read
		return storeObject(w.site.Mirror.LFSObject(d.Name()), from)
	})
}

// storeObject drops content that does not match the file's name, since other workspaces trust the mirror.
func storeObject(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // nothing is left once it has been renamed
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(file, sum), content); err != nil || hex.EncodeToString(sum.Sum(nil)) != filepath.Base(path) {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// newObjects lists the LFS objects in the mirror to which the commits add a pointer.
func (s Site) newObjects(ctx context.Context, commits []string) ([]string, error) {
	if missing(s.Mirror.LFSObjects()) {
		return nil, nil
	}
	patch, err := s.mirror().Run(ctx, log(commits, "--format=", "--patch", "--text", "--unified=0", "-G^oid sha256:")...)
	var oids []string
	for line := range strings.Lines(patch) {
		if oid, ok := strings.CutPrefix(strings.TrimSpace(line), "+oid sha256:"); ok && isOID(oid) && !missing(s.Mirror.LFSObject(oid)) {
			oids = append(oids, oid)
		}
	}
	slices.Sort(oids)
	return slices.Compact(oids), err
}

func (s Site) leaksInLFS(ctx context.Context, commits []string) (bool, error) {
	oids, err := s.newObjects(ctx, commits)
	for _, oid := range oids {
		file, err := os.Open(s.Mirror.LFSObject(oid))
		if err != nil {
			return false, err
		}
		found, err := s.Secrets.Finds(file)
		if err := errors.Join(err, file.Close()); found || err != nil {
			return found, err
		}
	}
	return false, err
}

// Upload sends the LFS objects that the work needs, and must precede its push.
// It is safe to repeat. A refusal is a *git.Rejection.
func (w *Workspace) Upload(ctx context.Context, run job.Run) error {
	s := w.site
	if run.Work.Target == "" || missing(s.Mirror.LFSObjects()) {
		return nil
	}
	oids, err := s.newObjects(ctx, []string{run.Work.Head, "--not", "--branches"})
	if err != nil {
		return err
	}
	return s.Mirror.PushLFS(ctx, oids...)
}
