package config

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing/fstest"

	"hb/internal/git"
)

// mostLinks ends a loop of symbolic links.
const mostLinks = 40

// branchFS is .hb as it would be if the default branch were checked out. Where
// the branch changes nothing, git carries the user's uncommitted work over a
// checkout, so the disk counts. Everywhere else the default branch's commit does.
type branchFS struct {
	top     string
	changes changes
	// committed returns the default branch's copy of a top-level file or folder.
	committed func(name string) (fs.FS, error)
	// unedited reports whether git finds a file on disk to be the committed one.
	unedited func(name string) bool
}

func newBranchFS(ctx context.Context, repo git.Repo, base string, c changes) *branchFS {
	trees := map[string]fstest.MapFS{}
	return &branchFS{
		top: repo.Dir, changes: c,
		committed: func(name string) (_ fs.FS, err error) {
			if trees[name] == nil {
				trees[name], err = readTree(ctx, repo, base, name)
			}
			return trees[name], err
		},
		unedited: func(name string) bool {
			_, err := repo.Run(ctx, "--literal-pathspecs", "diff", "--quiet", "--no-ext-diff", "--no-textconv", base, "--", name)
			return err == nil
		},
	}
}

func (b *branchFS) Open(name string) (fs.File, error) {
	holder, name, err := b.resolve(name)
	if err != nil {
		return nil, err
	}
	return holder.Open(name)
}

func (b *branchFS) Stat(name string) (fs.FileInfo, error) {
	holder, name, err := b.resolve(name)
	if err != nil {
		return nil, err
	}
	return fs.Stat(holder, name)
}

// ReadDir lists a folder's entries from the disk and from the commit, each from the one that counts for it.
func (b *branchFS) ReadDir(name string) ([]fs.DirEntry, error) {
	holder, dir, err := b.resolve(name)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(holder, dir)
	if err != nil || holder == os.DirFS("/") || !b.changes.touch(dir) {
		return entries, err
	}
	onDisk, _ := fs.ReadDir(os.DirFS(b.top), dir) // the branch may have removed the folder
	var counted []fs.DirEntry
	for _, entry := range slices.Concat(entries, onDisk) {
		_, info, err := b.lstat(path.Join(dir, entry.Name()))
		if err == nil {
			counted = append(counted, fs.FileInfoToDirEntry(info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	slices.SortFunc(counted, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(counted, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}

// resolve returns the file system that holds a name in .hb, and its path there.
// It follows each link itself, because one may lead to a file that the branch has changed.
func (b *branchFS) resolve(name string) (fs.FS, string, error) {
	full := filepath.Join(b.top, DirName, name)
	for range mostLinks {
		inside, ok := strings.CutPrefix(full, b.top+"/")
		if !ok {
			return os.DirFS("/"), full[1:], nil
		}
		holder, linked, err := b.walk(inside)
		if linked == "" {
			return holder, inside, err
		}
		full = linked
	}
	return nil, "", syscall.ELOOP
}

// walk goes down a path of the checkout to its end, or to its first link. Then linked is where the path goes on.
func (b *branchFS) walk(name string) (holder fs.FS, linked string, err error) {
	steps := strings.Split(name, "/")
	for i := range steps {
		here := path.Join(steps[:i+1]...)
		var info fs.FileInfo
		holder, info, err = b.lstat(here)
		if err != nil {
			return nil, "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		target, err := fs.ReadLink(holder, here)
		if err != nil {
			return nil, "", err
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(b.top, path.Dir(here), target)
		}
		return nil, filepath.Join(target, path.Join(steps[i+1:]...)), nil
	}
	return holder, "", nil
}

// lstat chooses between the disk and the commit for one path of the checkout, whose folders are no links.
func (b *branchFS) lstat(name string) (fs.FS, fs.FileInfo, error) {
	if b.changes.touch(name) || b.changes.attributes && b.rewritten(name) {
		top, _, _ := strings.Cut(name, "/")
		committed, err := b.committed(top)
		if err != nil {
			return nil, nil, err
		}
		info, err := fs.Lstat(committed, name)
		if err == nil || b.changes.replace(name) {
			return committed, info, err
		}
	}
	disk := os.DirFS(b.top)
	info, err := fs.Lstat(disk, name)
	return disk, info, err
}

// rewritten reports whether only the branch's attributes, such as an encoding, could make a file differ from the commit.
func (b *branchFS) rewritten(name string) bool {
	info, err := os.Lstat(filepath.Join(b.top, name))
	return err == nil && info.Mode().IsRegular() && b.unedited(name)
}
