package workspace

import (
	"context"
	"fmt"
	"slices"

	"hb/internal/git"
	"hb/internal/job"
)

const (
	heads = "refs/heads/" // as on GitHub
	tags  = "refs/tags/"
	saved = "refs/saved/" // work that is not there yet

	// catchUp starts the subject of the merges that hb makes in the mirror.
	catchUp = "Merge the latest commits of "
)

// mirror runs git without the user's settings, which could change what a diff shows.
func (s Site) mirror() git.Repo {
	r := s.Mirror.Repo
	r.Env = slices.Concat(r.Env, []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"})
	return r
}

// tips are a job's refs in the mirror. Only base always exists.
type tips struct{ base, remote, saved string }

func (s Site) tips(j job.Job) (tips, error) {
	ids, err := s.Mirror.Refs("refs/")
	t := tips{ids[heads+j.Base], ids[head(j)], ids[saved+j.Branch]}
	if err == nil && t.base == "" {
		err = fmt.Errorf("%s has no branch %s to start from; push a first commit to it", s.Repo.Repo, j.Base)
	}
	if err == nil && t.remote == "" && j.Head != "" {
		err = fmt.Errorf("GitHub no longer has the commits of pull request %d", j.Pull)
	}
	return t, err
}

// unpushed is the range of head's commits that GitHub does not have.
func (t tips) unpushed(head string) []string {
	if t.remote == "" {
		return []string{head, "^" + t.base}
	}
	return []string{head, "^" + t.base, "^" + t.remote}
}

// merge returns a commit that holds both ours and theirs, the tip of branch.
// If they conflict, it returns ours and the files.
func (s Site) merge(ctx context.Context, ours, theirs, branch string) (string, []string, error) {
	if held, err := s.Mirror.Holds(ctx, ours, theirs); held || err != nil {
		return ours, nil, err
	}
	if held, err := s.Mirror.Holds(ctx, theirs, ours); held || err != nil {
		return theirs, nil, err
	}
	m := s.mirror()
	out, err := m.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	parts := fields(out)
	if git.Exited(err, 1) && len(parts) > 0 {
		if len(parts) == 1 {
			return ours, []string{"a renamed folder"}, nil // the one conflict that names no file
		}
		return ours, parts[1:], nil
	}
	if err != nil {
		return "", nil, err
	}
	who := s.gitSettings(ctx).identity
	m.Env = append(m.Env, "GIT_AUTHOR_NAME="+who.name, "GIT_AUTHOR_EMAIL="+who.email, "GIT_COMMITTER_NAME="+who.name, "GIT_COMMITTER_EMAIL="+who.email)
	commit, err := m.Run(ctx, "commit-tree", "-p", ours, "-p", theirs, "-m", catchUp+branch, parts[0])
	return commit, nil, err
}

// setRef points ref at a commit, or deletes it if that is empty.
func (s Site) setRef(ctx context.Context, ref, commit string) error {
	return s.Mirror.Set(ctx, git.Update{Ref: ref, To: commit})
}
