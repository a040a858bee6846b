package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/state"
)

// signerTime is how long the signer gets for one commit.
const signerTime = 30 * time.Second

// signerError holds what the user's signer said.
type signerError string

func (e signerError) Error() string {
	return fmt.Sprintf("The work was not pushed, because `commit.gpgsign` is set and signing failed: %#q. It is kept on the machine that ran the session. "+
		"There, make `git commit -S` work without a prompt where hb runs (unlock the key, or load it into its agent), or turn `commit.gpgsign` off for the checkout.", string(e))
}

// sign returns head with its unpushed commits signed, if the user's git config
// asks for that. After an error it returns head as it was.
//
// Signing twice gives two different commits, so the mirror remembers each signed
// copy, and a workspace that carries on from the original leads to the same one.
func (s Site) sign(ctx context.Context, j job.Job, t tips, head string) (string, error) {
	if head == t.base || head == t.remote || s.preview {
		return head, nil
	}
	wanted, err := s.user().Run(ctx, "config", "--type=bool", "--default=false", "commit.gpgsign")
	if wanted != "true" {
		return head, err
	}
	if found, err := s.inspect(ctx, t, head); found.barred != "" || err != nil {
		return head, err // the user's key vouches for nothing that may not be pushed
	}
	branches, err := s.Mirror.Refs(heads)
	if err != nil {
		return head, err
	}
	unpushed, err := s.Mirror.Commits(ctx, head, slices.Collect(maps.Values(branches))...)
	if err != nil {
		return head, err
	}
	copies := map[string]string{}
	for _, commit := range slices.Backward(unpushed) {
		copies[commit.ID], err = s.signOnce(ctx, commit.ID, copies)
		if err != nil {
			return head, err
		}
	}
	if signed := cmp.Or(copies[t.saved], t.saved); signed != t.saved {
		if err := s.setRef(ctx, saved+j.Branch, signed); err != nil {
			return head, err
		}
	}
	return cmp.Or(copies[head], head), nil
}

// signOnce returns the signed copy that the mirror remembers, or makes one.
func (s Site) signOnce(ctx context.Context, id string, copies map[string]string) (string, error) {
	memo := filepath.Join(s.Mirror.Dir, "signed", id)
	known, err := os.ReadFile(memo)
	if !errors.Is(err, os.ErrNotExist) {
		return string(known), err
	}
	signed, err := s.signCommit(ctx, id, copies)
	if err != nil || signed == id {
		return signed, err
	}
	return signed, state.WriteFile(memo, []byte(signed))
}

// signCommit copies a commit onto its parents' copies. It keeps the author, the
// dates and the message; the committer is the user, as GitHub requires.
func (s Site) signCommit(ctx context.Context, id string, copies map[string]string) (string, error) {
	var raw strings.Builder
	if err := s.mirror().Stream(ctx, nil, &raw, "cat-file", "commit", id); err != nil {
		return "", err
	}
	headers, message, _ := strings.Cut(raw.String(), "\n\n")
	who, signer := s.gitSettings(ctx).identity, s.user()
	signer.Env = append([]string{
		"GIT_OBJECT_DIRECTORY=" + s.Mirror.Objects(), "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_COMMITTER_NAME=" + who.name, "GIT_COMMITTER_EMAIL=" + who.email,
	}, signer.Env...)
	args := []string{"-c", "core.fsync=committed", "commit-tree", "-S"}
	signed, moved := false, false
	for line := range strings.SplitSeq(headers, "\n") {
		key, value, _ := strings.Cut(line, " ")
		name, rest, _ := strings.Cut(value, " <")
		email, date, _ := strings.Cut(rest, "> ")
		switch key {
		case "tree":
			args = append(args, value)
		case "parent":
			parent := cmp.Or(copies[value], value)
			args, moved = append(args, "-p", parent), moved || parent != value
		case "author":
			signer.Env = append(signer.Env, "GIT_AUTHOR_NAME="+cmp.Or(name, who.name), "GIT_AUTHOR_EMAIL="+email, "GIT_AUTHOR_DATE=@"+date)
		case "committer":
			signer.Env = append(signer.Env, "GIT_COMMITTER_DATE=@"+date)
		case "gpgsig":
			signed = true
		}
	}
	if signed && !moved {
		return id, nil
	}
	timed, cancel := context.WithTimeoutCause(ctx, signerTime, signerError(fmt.Sprint("the signer did not answer in ", signerTime)))
	defer cancel()
	commit, err := signer.Feed(timed, message, args...)
	if failure, is := errors.AsType[*git.Error](err); is {
		err = signerError(fmt.Sprintf("%.300s", job.OneLine(failure.Stderr)))
	}
	return commit, err
}
