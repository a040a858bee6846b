package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/paths"
	"hb/internal/state"
)

// This file asks questions about a base branch.

// FetchTip returns the newest commit of a branch on GitHub, or "" if it is gone.
func (s Site) FetchTip(ctx context.Context, branch string) (string, error) {
	if err := s.Mirror.Fetch(ctx, heads+branch+"*"); err != nil {
		return "", err
	}
	return s.Mirror.Ref(heads + branch)
}

// Fork is the newest commit of the job's base that head holds.
func (s Site) Fork(ctx context.Context, j job.Job, head string) (string, error) {
	return s.mirror().Run(ctx, "merge-base", heads+j.Base, head)
}

// VerifyCommit runs verify on a commit of a base, or on a merge into it, in a workspace that it then throws away. It returns the
// failure only if that happens twice. Its caller holds the lock of the issue with that number.
func (s Site) VerifyCommit(ctx context.Context, number int, base, commit string, out io.Writer) (failure *job.Verify, err error) {
	tree, err := s.treeOf(ctx, commit)
	if err != nil || s.Repo.Verify == "" || s.HasPassed(tree) {
		return nil, err
	}
	j := job.Job{
		Ref: job.Ref{Repo: s.Repo.Repo, Number: number}, Reason: "base", Access: job.Read, MayRun: true,
		Base: base, Branch: job.BranchPrefix + "base", Head: fmt.Sprint("refs/tried/", number),
	}
	w := s.For(j)
	defer func() {
		err = errors.Join(err, paths.RemoveAll(w.dir), s.setRef(context.WithoutCancel(ctx), j.Head, ""))
	}()
	if err := s.setRef(ctx, j.Head, commit); err != nil {
		return nil, err
	}
	if _, err := w.Prepare(ctx, job.Run{ID: commit, Job: j}); err != nil {
		return nil, err
	}
	if _, err := w.Setup(ctx, j, out); err != nil { // if it fails, so does verify
		return nil, err
	}
	for range 2 {
		failure, err = w.Verify(ctx, j, out)
		if err != nil || failure == nil {
			return nil, err
		}
		if failure.Passed {
			return nil, s.NotePassed(ctx, tree)
		}
	}
	return failure, nil
}

// mostPassed bounds the list of the trees that have passed verify.
const mostPassed = 500

func (s Site) passedFile() string {
	return filepath.Join(s.State.Workspaces(s.Repo.Repo), "verified.json")
}

// passedKey changes with the commands too.
func (s Site) passedKey(tree string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(tree+"\x00"+s.Repo.Setup+"\x00"+s.Repo.Verify)))
}

// HasPassed reports whether verify has passed on these very files on this machine.
func (s Site) HasPassed(tree string) bool {
	passed, _ := state.Load[[]string](s.passedFile()) // without the list, verify runs again
	return slices.Contains(passed, s.passedKey(tree))
}

// NotePassed adds to that list.
func (s Site) NotePassed(ctx context.Context, tree string) error {
	return state.Change(ctx, s.passedFile(), func(passed *[]string) {
		*passed = append((*passed)[max(len(*passed)-mostPassed, 0):], s.passedKey(tree))
	})
}

// ReadWorkflows adds what a commit's workflow files say about the checks of a pull request.
func (s Site) ReadWorkflows(ctx context.Context, commit string, expected job.ExpectedChecks) (job.ExpectedChecks, error) {
	found, err := s.mirror().Run(ctx, "grep", "-h", "-o", "-w", "-E", "pull_request|pull_request_target|push|draft|ready_for_review", commit, "--", workflows)
	if git.Exited(err, 1) {
		return expected, nil
	}
	expected.Workflows = strings.Contains(found, "pull_request") || strings.Contains(found, "push")
	expected.Drafts = strings.Contains(found, "draft") || strings.Contains(found, "ready_for_review")
	return expected, err
}

// PullTemplate is the base's template for the description of a pull request, or "" if it has none.
func (s Site) PullTemplate(ctx context.Context, base string) (string, error) {
	var places []string
	for _, folder := range []string{".github/", "", "docs/"} {
		places = append(places, ":(icase,glob)"+folder+"pull_request_template*")
	}
	out, err := s.mirror().Run(ctx, append([]string{"grep", "-z", "-l", "-I", "-e", "", heads + base, "--"}, places...)...)
	if git.Exited(err, 1) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var text capped
	err = s.mirror().Stream(ctx, nil, &text, "cat-file", "blob", fields(out)[0])
	return text.String(), err
}
