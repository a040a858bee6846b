package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// WriteFile replaces the file whole or not at all, also across a power cut.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// Save stores v as JSON with WriteFile.
func Save[T any](path string, v T) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return WriteFile(path, append(data, '\n'))
}

// Load reads what Save stored. A missing file gives the zero value.
func Load[T any](path string) (v T, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return v, nil
	}
	if err != nil {
		return v, err
	}
	if err := json.Unmarshal(data, &v); err != nil {
		return v, fmt.Errorf("%s is damaged (%w); move it away", path, err)
	}
	return v, nil
}

// Change applies do to a stored value while no other process does.
func Change[T any](ctx context.Context, path string, do func(*T)) error {
	unlock, err := Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	v, err := Load[T](path)
	if err != nil {
		return err
	}
	do(&v)
	return Save(path, v)
}

// Remove deletes a file that may already be gone.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ErrLocked means that a running process holds the lock. The kernel frees a
// lock when its holder ends, so none is ever stale.
var ErrLocked = errors.New("locked by another process")

// TryLock takes the lock at path, or returns ErrLocked.
func TryLock(path string) (unlock func(), err error) {
	return lock(path, (*flock.Flock).TryLock)
}

// Locked reports whether a process holds the lock at path.
func Locked(path string) bool {
	unlock, err := TryLock(path)
	if err == nil {
		unlock()
	}
	return errors.Is(err, ErrLocked)
}

// Lock waits for the lock at path.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	return lock(path, func(l *flock.Flock) (bool, error) { return l.TryLockContext(ctx, 2*time.Millisecond) })
}

// LockShared waits until the lock at path is free, or held only by others who share it.
func LockShared(ctx context.Context, path string) (unlock func(), err error) {
	return lock(path, func(l *flock.Flock) (bool, error) { return l.TryRLockContext(ctx, 2*time.Millisecond) })
}

func lock(path string, take func(*flock.Flock) (bool, error)) (func(), error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	l := flock.New(path)
	switch taken, err := take(l); {
	case err != nil:
		return nil, err
	case !taken:
		return nil, ErrLocked
	}
	return func() { _ = l.Close() }, nil
}
