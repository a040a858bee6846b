package config

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"hb/internal/git"
)

const (
	localBranches  = "refs/heads/"
	originBranches = "refs/remotes/origin/"
)

// Locate finds the config for a command run in workDir. On the default branch
// that is .hb on disk. Anywhere else it is the default branch's committed copy
// with the user's uncommitted changes, so that checking out a branch never
// changes what hb runs. A folder named by override, or else by $HB_CONFIG, wins over both.
func Locate(ctx context.Context, workDir, override string) (Source, error) {
	override = cmp.Or(override, os.Getenv("HB_CONFIG"))
	if override != "" {
		src, err := given(ctx, workDir, override)
		if err != nil {
			return Source{}, err
		}
		if _, err := os.Stat(filepath.Join(src.Dir, FileName)); err != nil {
			return Source{}, &Error{File: override, Problem: "is not a folder with a " + FileName, Remedy: "point --config or HB_CONFIG at a folder such as " + DirName}
		}
		return src, nil
	}
	src, err := inCheckout(ctx, workDir)
	if err != nil {
		return Source{}, err
	}
	return src.withKept(ctx)
}

func inCheckout(ctx context.Context, workDir string) (Source, error) {
	if top, ok := atTopOnDefault(workDir); ok {
		return onDefault(top), nil
	}
	// With --revs-only, a name that does not resolve just shortens the answer.
	out, err := git.Repo{Dir: workDir}.Run(ctx, "rev-parse", "--show-toplevel", "--revs-only", "--symbolic-full-name", "HEAD", originBranches+"HEAD")
	if err != nil {
		return Source{}, noCheckout(err)
	}
	lines := strings.Split(out, "\n")
	repo := git.Repo{Dir: lines[0]}

	var head, branch string
	if len(lines) == 3 && lines[2] != originBranches+"HEAD" {
		head, branch = lines[1], strings.TrimPrefix(lines[2], originBranches)
	} else {
		head, branch, err = inferBranches(ctx, repo)
	}
	if err != nil {
		return Source{}, err
	}
	if head == localBranches+branch {
		return onDefault(repo.Dir), nil
	}
	return offDefault(ctx, repo, branch)
}

func onDefault(checkout string) Source {
	src := OnDisk(checkout)
	src.base = "HEAD"
	return src
}

// atTopOnDefault answers a scheduled beat's case from two files, since starting git would be a sixth of an idle beat.
func atTopOnDefault(dir string) (top string, ok bool) {
	head, _ := os.ReadFile(filepath.Join(dir, ".git", "HEAD"))
	origin, _ := os.ReadFile(filepath.Join(dir, ".git", originBranches, "HEAD"))
	branch, named := strings.CutPrefix(string(origin), "ref: "+originBranches)
	if !named || string(head) != "ref: "+localBranches+branch {
		return "", false
	}
	// Whether to trust another user's repository is for git to say.
	for _, name := range []string{".", ".git"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			return "", false
		}
	}
	top, err := filepath.EvalSymlinks(dir)
	return top, err == nil
}

// Editable is Locate for commands that write: the folder on disk, on any
// branch, even if it does not exist yet.
func Editable(ctx context.Context, workDir, override string) (Source, error) {
	override = cmp.Or(override, os.Getenv("HB_CONFIG"))
	if override != "" {
		return given(ctx, workDir, override)
	}
	checkout, err := git.Repo{Dir: workDir}.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return Source{}, noCheckout(err)
	}
	return OnDisk(checkout), nil
}

func noCheckout(err error) error {
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return &Error{Problem: strings.TrimPrefix(failure.Stderr, "fatal: "), Remedy: "run hb in a checkout of your repository, or pass --config DIR"}
	}
	return err
}

// given opens a folder that the user named.
func given(ctx context.Context, workDir, name string) (Source, error) {
	dir := name
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(workDir, dir)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Source{}, err
	}
	if filepath.Base(dir) == DirName {
		workDir = filepath.Dir(dir) // it belongs to the checkout around it, wherever hb was started
	}
	checkout, err := git.Repo{Dir: workDir}.Run(ctx, "rev-parse", "--show-toplevel")
	if err != nil && !git.Exited(err, 128) && !errors.Is(err, fs.ErrNotExist) {
		return Source{}, err
	}
	return Source{FS: os.DirFS(dir), Name: filepath.Clean(name), Checkout: checkout, Dir: dir}, nil
}

// inferBranches returns HEAD's ref, "" when detached, and the default branch,
// for a checkout in which one of the two has no commit or origin/HEAD is unset.
func inferBranches(ctx context.Context, repo git.Repo) (head, branch string, err error) {
	head, err = repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil && !git.Exited(err, 1) {
		return "", "", err
	}
	if target, err := repo.Run(ctx, "symbolic-ref", "--quiet", originBranches+"HEAD"); err == nil {
		return head, strings.TrimPrefix(target, originBranches), nil
	}
	if branch := actionsDefaultBranch(); branch != "" {
		return head, branch, nil
	}
	out, err := repo.Run(ctx, "for-each-ref", "--format=%(refname)", localBranches, originBranches)
	if err != nil {
		return "", "", err
	}
	refs := strings.Fields(out)
	var remote []string
	for _, ref := range refs {
		if name, ok := strings.CutPrefix(ref, originBranches); ok {
			remote = append(remote, name)
		}
	}
	usual := slices.DeleteFunc([]string{"main", "master"}, func(name string) bool {
		return !slices.Contains(remote, name) && !slices.Contains(refs, localBranches+name)
	})
	switch {
	case len(refs) == 0 && head != "": // nothing is committed, so nothing is a stranger's
		return head, strings.TrimPrefix(head, localBranches), nil
	// With a local main, the only remote branch may be a pull request that was fetched.
	case len(remote) == 1 && (len(usual) == 0 || slices.Contains(usual, remote[0])):
		return head, remote[0], nil
	case len(usual) == 1:
		return head, usual[0], nil
	}
	return "", "", &Error{
		Problem: "cannot tell which branch is the default, and hb reads " + DirName + " only from that one",
		Remedy:  "run `git remote set-head origin --auto`, or pass --config DIR",
	}
}

// actionsDefaultBranch asks GitHub Actions, whose checkouts have no origin/HEAD.
func actionsDefaultBranch() string {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return ""
	}
	// A schedule runs on the default branch alone, and its payload may name none.
	if os.Getenv("GITHUB_EVENT_NAME") == "schedule" {
		return os.Getenv("GITHUB_REF_NAME")
	}
	var event struct {
		Repository struct {
			DefaultBranch string `json:"default_branch"`
		} `json:"repository"`
	}
	payload, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH"))
	if err != nil || json.Unmarshal(payload, &event) != nil {
		return ""
	}
	return event.Repository.DefaultBranch
}
