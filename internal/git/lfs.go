package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// LFSObjects is where git-lfs looks on behalf of a clone that borrows from the mirror.
func (m *Mirror) LFSObjects() string { return filepath.Join(m.Dir, "lfs", "objects") }

// LFSObject is the file of the object with that SHA-256.
func (m *Mirror) LFSObject(oid string) string {
	return filepath.Join(m.LFSObjects(), oid[:2], oid[2:4], oid)
}

// FetchLFS downloads the objects that the commits' files point to.
func (m *Mirror) FetchLFS(ctx context.Context, commits ...string) error {
	return m.lfs(ctx, append([]string{"fetch", "--include=", "--exclude=", "origin"}, commits...))
}

// PushLFS uploads those of the objects that the remote lacks.
func (m *Mirror) PushLFS(ctx context.Context, oids ...string) error {
	for some := range slices.Chunk(oids, 1000) {
		if err := m.lfs(ctx, append([]string{"push", "--object-id", "origin"}, some...)); err != nil {
			return err
		}
	}
	return nil
}

// lfs returns a *Rejection for a failure that waiting will not cure. Only the
// batch request gets the token: its reply authorises each transfer.
func (m *Mirror) lfs(ctx context.Context, args []string) error {
	server := m.URL + "/info/lfs"
	remote, err := m.authorized(ctx, m.Repo, server+"/objects/batch", [][2]string{
		{"remote.origin.url", m.URL}, {"lfs.url", server}, {"lfs.pushurl", server}, {"lfs.storage", "lfs"},
		{"lfs.locksverify", "false"}, {"lfs.fetchrecentalways", "false"}, {"lfs.transfer.maxretries", "2"},
	}...)
	if err != nil {
		return err
	}
	_, err = remote.Run(ctx, append([]string{"lfs"}, args...)...)
	failure, is := errors.AsType[*Error](err)
	if !is || errors.Is(err, syscall.ENOSPC) {
		return err
	}
	said := strings.ToLower(failure.Stderr)
	for _, passing := range []string{"dial tcp", "connection re", "timeout", ": eof", "unexpected eof", "server error", "fatal error", "rate limit"} {
		if strings.Contains(said, passing) {
			return fmt.Errorf("%w: %w", ErrUnreachable, err)
		}
	}
	return &Rejection{fmt.Sprintf("Git LFS: %.300s", strings.Join(strings.Fields(failure.Stderr), " "))}
}
