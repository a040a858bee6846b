package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hb/internal/git"
	"hb/internal/job"
)

const (
	heads = "refs/heads/" // as on GitHub
	tags  = "refs/tags/"
	saved = "refs/saved/" // work that is not there yet
	kept  = "refs/kept/"  // work that no push will carry
	begun = "refs/began/" // what GitHub had when the saved work was begun

	// replaced is the subject of the commit that lets rewritten commits follow the pushed ones.
	replaced = "Replace the earlier commits with their rewritten versions"
	// catchUp starts the subject of the merges that hb makes in the mirror.
	catchUp = "Merge the latest commits of "
)

// ErrUnusable is a trouble that every issue of the repository would meet.
var ErrUnusable = errors.New("hb cannot work in the repository")

// ErrNoBase means that a job's base branch is not there.
var ErrNoBase = errors.New("no branch")

// mirror runs git without the user's settings, which could change what a diff shows.
func (s Site) mirror() git.Repo {
	r := s.Mirror.Repo
	r.Env = slices.Concat(r.Env, []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"})
	return r
}

// tips are a job's refs in the mirror. Only base always exists.
type tips struct {
	base, remote, saved string
	began               began
}

// began is what GitHub had when the saved work was begun. With it hb can tell who took a commit away: the agent or a person.
type began struct {
	base, remote string
	below        string // the commit of other parts that the work is built on, if it is
	start        string // the commit that the session began on
	builtOn      string // the newest commit of the branch that the work held. It is remote, unless their merge was left to the agent
}

// onGitHub lists the tips whose content GitHub has now.
func (t tips) onGitHub() []string { return present(t.base, t.remote, t.began.below) }

// others lists the tips whose commits are not the agent's own, whether or not GitHub still has them.
func (t tips) others() []string {
	return present(t.base, t.remote, t.began.base, t.began.remote, t.began.builtOn, t.began.below)
}

func present(ids ...string) []string {
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// begin notes in one step the unpushed work that a session starts with, if any, and what GitHub had then.
func (s Site) begin(ctx context.Context, branch, unpushed string, b began) error {
	return s.Mirror.Set(ctx,
		git.Update{Ref: saved + branch, To: unpushed}, git.Update{Ref: begun + "base/" + branch, To: b.base},
		git.Update{Ref: begun + "remote/" + branch, To: b.remote}, git.Update{Ref: begun + "built-on/" + branch, To: b.builtOn},
		git.Update{Ref: begun + "start/" + branch, To: b.start}, git.Update{Ref: begun + "below/" + branch, To: b.below})
}

func (s Site) tips(j job.Job) (tips, error) {
	ids, err := s.Mirror.Refs("refs/")
	t := tips{base: ids[heads+j.Base], remote: ids[head(j)], saved: ids[saved+j.Branch]}
	t.began = began{base: ids[begun+"base/"+j.Branch], remote: ids[begun+"remote/"+j.Branch], builtOn: ids[begun+"built-on/"+j.Branch]}
	t.began.start, t.began.below = ids[begun+"start/"+j.Branch], ids[begun+"below/"+j.Branch]
	switch {
	case err != nil || t.base != "":
	case j.Base == s.Repo.Base:
		err = fmt.Errorf("%w: it has no branch %s; create it, or correct `base` in the config", ErrUnusable, j.Base)
	default:
		err = fmt.Errorf("%s has %w %s to start from; create it, or name another with `/hb base BRANCH`", s.Repo.Repo, ErrNoBase, j.Base)
	}
	if err == nil && t.remote == "" && j.Head != "" {
		err = fmt.Errorf("GitHub no longer has the commits of pull request %d", j.Pull)
	}
	return t, err
}

// unpushed is the range of head's commits that GitHub does not have.
func (t tips) unpushed(head string) []string {
	commits := []string{head}
	for _, tip := range t.onGitHub() {
		commits = append(commits, "^"+tip)
	}
	return commits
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
	tree, conflicts, err := s.mergeTrees(ctx, ours, theirs)
	if len(conflicts) > 0 || err != nil {
		return ours, conflicts, err
	}
	commit, err := s.commit(ctx, tree, catchUp+branch, ours, theirs)
	return commit, nil, err
}

// mergeTrees returns the tree of a merge, and the files in which it has conflicts.
func (s Site) mergeTrees(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := s.mirror().Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	parts := fields(out)
	switch {
	case err == nil:
		return parts[0], nil, nil
	case !git.Exited(err, 1) || len(parts) == 0:
		return "", nil, err
	case len(parts) == 1:
		return parts[0], []string{"a renamed folder"}, nil // the one conflict that names no file
	}
	return parts[0], parts[1:], nil
}

// mergeFrom is mergeTrees with a given commit as the common ancestor.
func (s Site) mergeFrom(ctx context.Context, from, ours, theirs string) (tree string, conflicts []string, err error) {
	ours, err = s.commit(ctx, ours+"^{tree}", "ours", from)
	if err != nil {
		return "", nil, err
	}
	theirs, err = s.commit(ctx, theirs+"^{tree}", "theirs", from)
	if err != nil {
		return "", nil, err
	}
	return s.mergeTrees(ctx, ours, theirs)
}

// commit makes one in the user's name. It takes the time of its newest parent, so that making it again gives the same commit.
func (s Site) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	var when time.Time
	for _, id := range parents {
		parent, err := s.Mirror.Commit(ctx, id)
		if err != nil {
			return "", err
		}
		args, when = append(args, "-p", id), job.Later(when, parent.Time)
	}
	m, who := s.mirror(), s.gitSettings(ctx).identity
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		m.Env = append(m.Env, role+"_NAME="+who.name, role+"_EMAIL="+who.email, fmt.Sprintf("%s_DATE=@%d +0000", role, when.Unix()))
	}
	return m.Feed(ctx, message+"\n", args...)
}

func (s Site) treeOf(ctx context.Context, id string) (string, error) {
	commit, err := s.Mirror.Commit(ctx, id)
	return commit.Tree, err
}

// setRef points ref at a commit, or deletes it if that is empty.
func (s Site) setRef(ctx context.Context, ref, commit string) error {
	return s.Mirror.Set(ctx, git.Update{Ref: ref, To: commit})
}
