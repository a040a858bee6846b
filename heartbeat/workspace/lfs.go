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

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/paths"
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
	if paths.Missing(w.path("tree/" + store)) {
		return nil
	}
	tree, err := os.OpenRoot(w.path("tree"))
	if err != nil {
		return err
	}
	defer tree.Close() //nolint:errcheck // only a handle
	return fs.WalkDir(tree.FS(), store, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !isOID(d.Name()) || !paths.Missing(w.site.Mirror.LFSObject(d.Name())) {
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

// lfsObject is a file's content in the mirror's store, and a place that points to it.
type lfsObject struct {
	oid   string
	place place
}

// newObjects lists the LFS objects in the mirror to which the commits add a pointer.
func (s Site) newObjects(ctx context.Context, commits []string) ([]lfsObject, error) {
	if paths.Missing(s.Mirror.LFSObjects()) {
		return nil, nil
	}
	patch, err := s.mirror().Run(ctx, patchLog(commits, "--format=commit %H", "-G^oid sha256:")...)
	var objects []lfsObject
	var at place
	for line := range strings.Lines(patch) {
		at.follow(line)
		if oid, ok := strings.CutPrefix(strings.TrimSpace(line), "+oid sha256:"); ok && isOID(oid) && !paths.Missing(s.Mirror.LFSObject(oid)) {
			objects = append(objects, lfsObject{oid, at})
		}
	}
	slices.SortStableFunc(objects, func(a, b lfsObject) int { return strings.Compare(a.oid, b.oid) })
	return slices.CompactFunc(objects, func(a, b lfsObject) bool { return a.oid == b.oid }), err
}

func (s Site) findLeakInLFS(ctx context.Context, commits []string) (*leak, error) {
	objects, err := s.newObjects(ctx, commits)
	for _, object := range objects {
		file, err := os.Open(s.Mirror.LFSObject(object.oid))
		if err != nil {
			return nil, err
		}
		secret, err := s.Secrets.Find(file)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		if secret != nil {
			return &leak{*secret, object.place}, nil
		}
	}
	return nil, err
}

// Upload sends the LFS objects that the work needs, and must precede its push.
// It is safe to repeat. A refusal is a *git.Rejection.
func (w *Workspace) Upload(ctx context.Context, run job.Run) error {
	s := w.site
	if run.Work.Target == "" || paths.Missing(s.Mirror.LFSObjects()) {
		return nil
	}
	objects, err := s.newObjects(ctx, []string{run.Work.Head, "--not", "--branches"})
	if err != nil {
		return err
	}
	var oids []string
	for _, object := range objects {
		oids = append(oids, object.oid)
	}
	return s.Mirror.PushLFS(ctx, oids...)
}
