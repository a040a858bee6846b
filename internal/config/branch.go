package config

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode"

	"hb/internal/git"
)

// offDefault is the source for a checkout that is on another branch, or on none.
func offDefault(ctx context.Context, repo git.Repo, branch string) (Source, error) {
	base, err := chooseBase(ctx, repo, branch)
	if err != nil {
		return Source{}, err
	}
	notFound := &Error{
		File:    branch + ":" + DirName,
		Problem: fmt.Sprintf("not found; hb reads no %s that is committed only on another branch than %s", DirName, branch),
		Remedy:  fmt.Sprintf("switch to %s and commit %s there (`hb init` writes it), or pass `--config %s` to trust the files on disk", branch, DirName, DirName),
	}
	if base == "" {
		return Source{}, notFound
	}
	changes, err := branchChanges(ctx, repo, base)
	if err != nil {
		return Source{}, err
	}
	src := Source{FS: newBranchFS(ctx, repo, base, changes), Name: DirName, Checkout: repo.Dir, base: base}
	if !changes.touch(DirName) {
		return src, nil
	}
	name := strings.TrimPrefix(strings.TrimPrefix(base, localBranches), "refs/remotes/")
	src.Name = name + ":" + DirName
	src.Notes = []string{fmt.Sprintf("Some files in %s are not the same on this branch as on %s. For those, the copy on %[2]s is in force.", DirName, name)}
	src.Shadowed = changes.replace(path.Join(DirName, FileName))
	if _, err := fs.Stat(src.FS, FileName); err != nil && src.Shadowed {
		return Source{}, notFound
	}
	return src, nil
}

// chooseBase returns the ref of the local default branch, or origin's if only that has a .hb. It is "" if neither exists.
func chooseBase(ctx context.Context, repo git.Repo, branch string) (string, error) {
	local, origin := localBranches+branch, originBranches+branch
	found, err := existing(ctx, repo, local+":"+DirName, origin+":"+DirName, local, origin)
	if err != nil || len(found) == 0 {
		return "", err
	}
	return strings.TrimSuffix(found[0], ":"+DirName), nil
}

// existing returns the names that git can resolve.
func existing(ctx context.Context, repo git.Repo, names ...string) ([]string, error) {
	out, err := repo.Feed(ctx, strings.Join(names, "\n")+"\n", "cat-file", "--batch-check")
	if err != nil {
		return nil, err
	}
	var found []string
	for i, answer := range strings.Split(out, "\n") {
		if !strings.HasSuffix(answer, " missing") {
			found = append(found, names[i])
		}
	}
	return found, nil
}

// changes are the paths at which the checked-out commits differ from the default branch.
type changes struct {
	files      map[string]bool // links and submodules too
	folders    map[string]bool // that hold those
	attributes bool            // a .gitattributes is among them
}

// branchChanges also counts a commit that is half merged, since its files are on disk.
func branchChanges(ctx context.Context, repo git.Repo, base string) (changes, error) {
	c := changes{files: map[string]bool{}, folders: map[string]bool{}}
	heads, err := existing(ctx, repo, "HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")
	if err != nil {
		return c, err
	}
	if len(heads) == 0 { // a branch with no commit yet shares nothing
		c.add(".")
	}
	for _, head := range heads {
		out, err := repo.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, head, "--")
		if err != nil {
			return c, err
		}
		for name := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
			c.add(name)
		}
	}
	return c, nil
}

func (c *changes) add(name string) {
	name = fold(name)
	c.files[name] = true
	c.attributes = c.attributes || path.Base(name) == ".gitattributes"
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		c.folders[dir] = true
	}
}

// replace reports whether what is on disk at name may be the branch's doing.
func (c changes) replace(name string) bool {
	for name = fold(name); name != "."; name = path.Dir(name) {
		if c.files[name] {
			return true
		}
	}
	return c.files["."]
}

// touch is like replace, but also holds for a folder with a change inside.
func (c changes) touch(name string) bool { return c.replace(name) || c.folders[fold(name)] }

// fold gives one spelling to the names that macOS takes for the same file.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
