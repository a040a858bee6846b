package hub

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// RepoDir returns the bare repository's folder.
func (h *Hub) RepoDir(nameWithOwner string) string {
	return filepath.Join(h.dir, strings.ToLower(nameWithOwner)+".git")
}

func (h *Hub) addRepo(owner *account, name, defaultBranch string) *repo {
	full := owner.login + "/" + name
	r := &repo{
		identity: h.identify("R"), owner: owner, name: name, nameWithOwner: full,
		dir: h.RepoDir(full), defaultBranch: defaultBranch,
		byNumber: map[int]*issue{}, checks: map[string][]*check{}, merges: map[[2]string]string{},
		rules: map[string]BranchRules{},
	}
	h.repos, h.nodes[r.id] = append(h.repos, r), r
	return r
}

// gitCommand keeps the user's own git settings away from the server's side.
func gitCommand(arg ...string) *exec.Cmd {
	settings := []string{"-c", "core.fsync=none", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}
	cmd := exec.Command("git", append(settings, arg...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return out, nil
}

func (r *repo) command(arg ...string) *exec.Cmd {
	return gitCommand(append([]string{"--git-dir", r.dir}, arg...)...)
}

func (r *repo) git(arg ...string) (string, error) {
	out, err := output(r.command(arg...))
	return strings.TrimSpace(string(out)), err
}

// show describes the commit in one of git log's formats.
func (at commit) show(format string) (string, error) {
	return at.repo.git("log", "-1", "--format="+format, at.oid)
}

func (r *repo) create() error {
	if _, err := os.Stat(r.dir); err == nil {
		return fmt.Errorf("%s exists already: use an empty folder", r.dir)
	}
	_, err := output(gitCommand("init", "--quiet", "--bare", "--template=", "--initial-branch", r.defaultBranch, r.dir))
	return cmp.Or(err, r.installHook())
}

// forkOf returns owner's fork of r, and makes it on first use.
func (h *Hub) forkOf(r *repo, owner *account) (*repo, error) {
	if fork := h.repo(owner.login + "/" + r.name); fork != nil {
		return fork, nil
	}
	fork := h.addRepo(owner, r.name, r.defaultBranch)
	fork.fork = true
	_, err := output(gitCommand("clone", "--quiet", "--bare", "--template=", r.dir, fork.dir))
	return fork, err
}

func (a *account) email() string { return a.login + "@users.noreply." + Host }

// commitFiles moves branch to a new commit on top of the branch from, or to a
// first commit if from is empty.
func (c *call) commitFiles(r *repo, branch, from, message string, files map[string]string) error {
	var in bytes.Buffer
	fmt.Fprintf(&in, "commit refs/heads/%s\ncommitter %s <%s> %d +0000\ndata %d\n%s\n", branch, c.by.login, c.by.email(), c.now().Unix(), len(message), message)
	if from != "" {
		fmt.Fprintf(&in, "from refs/heads/%s^0\n", from)
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mode := "644"
		if strings.HasPrefix(files[path], "#!") {
			mode = "755"
		}
		fmt.Fprintf(&in, "M %s inline %s\ndata %d\n%s\n", mode, strconv.Quote(path), len(files[path]), files[path])
	}
	// Left as a pack, the objects cost no second process.
	cmd := r.command("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet")
	cmd.Stdin = &in
	_, err := output(cmd)
	return err
}

func (r *repo) readTips() error {
	out, err := r.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	r.tips = map[string]string{}
	for line := range strings.Lines(out) {
		branch, oid, _ := strings.Cut(strings.TrimSpace(line), " ")
		r.tips[branch] = oid
	}
	return err
}

func (r *repo) isAncestor(older, newer string) bool {
	return r.command("merge-base", "--is-ancestor", older, newer).Run() == nil
}

// mergedTree returns the tree that merging would give, or "" for a conflict.
func (r *repo) mergedTree(base, head string) (string, error) {
	key := [2]string{base, head}
	if tree, known := r.merges[key]; known {
		return tree, nil
	}
	tree, err := r.git("merge-tree", "--write-tree", base, head)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return "", err
	}
	r.merges[key] = tree
	return tree, nil
}

// updateHook refuses the branches that match a line of HUB_PROTECTED. If HUB_NO_WORKFLOWS is set, it also refuses
// a branch whose workflow files are neither the default branch's nor its own so far, even if they are only older.
const updateHook = `#!/bin/sh
set -f
for glob in $HUB_PROTECTED; do
	case $1 in refs/heads/$glob)
		echo "error: GH006: Protected branch update failed for $1." >&2
		exit 1
	esac
done
case $1 in refs/heads/*) ;; *) exit 0 ;; esac
if [ -z "$HUB_NO_WORKFLOWS" ] || ! files=$(git rev-parse -q --verify "$3:.github/workflows"); then exit 0; fi
for tip in HEAD "$2"; do
	if [ "$files" = "$(git rev-parse -q --verify "$tip:.github/workflows")" ]; then exit 0; fi
done
echo "refusing to allow an OAuth App to create or update workflow .github/workflows without workflow scope" >&2
exit 1
`

func (r *repo) installHook() error {
	hooks := filepath.Join(r.dir, "hooks")
	if err := os.MkdirAll(hooks, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(hooks, "update"), []byte(updateHook), 0o755)
}
