package workspace

import (
	"context"
	"os"
	"path/filepath"
)

const workflows = ".github/workflows"

// withNewWorkflows merges the base into head if the base's workflow files have changed since. To a token that
// may not change those, GitHub refuses a new branch even if its own are merely older.
func (s Site) withNewWorkflows(ctx context.Context, head, base, name string) (string, error) {
	if current, err := s.Mirror.Holds(ctx, head, base); current || err != nil {
		return head, err
	}
	changed, err := s.mirror().Run(ctx, "rev-list", "-1", base, "^"+head, "--", workflows)
	if changed == "" || err != nil {
		return head, err
	}
	merged, conflicts, err := s.merge(ctx, head, base, name)
	if len(conflicts) == 0 || err != nil {
		return merged, err
	}
	return s.copyWorkflows(ctx, head, base, name)
}

// copyWorkflows takes only those files from the base. The conflict then shows on the pull request, as any other does.
func (s Site) copyWorkflows(ctx context.Context, head, base, name string) (string, error) {
	fork, err := s.mirror().Run(ctx, "merge-base", base, head)
	if err != nil {
		return "", err
	}
	tree, err := s.withWorkflowsOf(ctx, fork, base)
	if err != nil {
		return "", err
	}
	copied, err := s.commit(ctx, tree, "workflows", fork)
	if err != nil {
		return "", err
	}
	tree, conflicts, err := s.mergeTrees(ctx, head, copied)
	if len(conflicts) > 0 || err != nil { // the work changes them too, so it takes that permission anyway
		return head, err
	}
	return s.commit(ctx, tree, "Take the workflow files of "+name, head)
}

// withWorkflowsOf returns the tree of one commit with the workflow files of a later one.
func (s Site) withWorkflowsOf(ctx context.Context, commit, later string) (string, error) {
	dir, err := os.MkdirTemp("", "hb-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is only temporary
	m := s.mirror()
	m.Env = append(m.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"), "GIT_WORK_TREE="+dir)
	m.Dir = dir
	if _, err := m.Run(ctx, "read-tree", commit); err != nil {
		return "", err
	}
	if _, err := m.Run(ctx, "restore", "--staged", "--source", later, "--", workflows); err != nil {
		return "", err
	}
	return m.Run(ctx, "write-tree")
}
