package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"hb/internal/git"
	"hb/internal/job"
	"hb/internal/redact"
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

// finish is what the user's git settings ask of a commit.
type finish struct {
	sign    bool
	signOff string // the trailer, if one is wanted
	issue   int
}

// message is a commit's message as it may be pushed.
func (f finish) message(text string) string {
	text = redact.CommitMessage(text, f.issue)
	if strings.Contains(text, f.signOff) {
		return text
	}
	text = strings.TrimSpace(text)
	lastParagraph := strings.LastIndex(text, "\n\n")
	if lastParagraph >= 0 && regexp.MustCompile(`^\s+([\w-]+: .*\n?)+$`).MatchString(text[lastParagraph:]) {
		return text + "\n" + f.signOff + "\n" // among the other trailers
	}
	return text + "\n\n" + f.signOff + "\n"
}

func (s Site) finishOf(ctx context.Context, j job.Job) (finish, error) {
	out, err := s.user().Run(ctx, "config", "--type=bool", "--get-regexp", `^(commit\.gpgsign|format\.signoff)$`)
	if git.Exited(err, 1) { // neither is set
		err = nil
	}
	on := map[string]bool{}
	for line := range strings.SplitSeq(out, "\n") {
		key, value, _ := strings.Cut(line, " ")
		on[key] = value == "true" // the last one counts
	}
	f := finish{sign: on["commit.gpgsign"], issue: j.Ref.Number}
	if on["format.signoff"] {
		who := s.gitSettings(ctx).identity
		f.signOff = fmt.Sprintf("Signed-off-by: %s <%s>", who.name, who.email)
	}
	return f, err
}

// polish returns head with the agent's unpushed commits fit to be pushed: their messages
// close no other issue and mention nobody, and they are signed or signed off if the user's
// git settings ask for that. A commit that needs none of this stays as it is, and so does head after an error.
func (s Site) polish(ctx context.Context, j job.Job, t tips, head string) (string, error) {
	if s.preview {
		return head, nil
	}
	branches, err := s.Mirror.Refs(heads)
	if err != nil {
		return head, err
	}
	unpushed, err := s.Mirror.Commits(ctx, head, slices.AppendSeq(t.others(), maps.Values(branches))...)
	if len(unpushed) == 0 || err != nil {
		return head, err
	}
	f, err := s.finishOf(ctx, j)
	if err != nil {
		return head, err
	}
	if f.sign {
		if found, err := s.inspect(ctx, t, head); found.barred != "" || err != nil {
			return head, err // the user's key vouches for nothing that may not be pushed
		}
	}
	copies := map[string]string{}
	for _, commit := range slices.Backward(unpushed) {
		moved := slices.ContainsFunc(commit.Parents, func(parent string) bool { return cmp.Or(copies[parent], parent) != parent })
		if !f.sign && !moved && f.message(commit.Message) == commit.Message {
			continue
		}
		copies[commit.ID], err = s.copyOnce(ctx, commit.ID, f, copies)
		if err != nil {
			return head, err
		}
	}
	return cmp.Or(copies[head], head), nil
}

// copyOnce returns the copy that the mirror remembers, or makes one. Signing twice gives two
// different commits, and a workspace that carries on from the original must lead to the same one.
func (s Site) copyOnce(ctx context.Context, id string, f finish, copies map[string]string) (string, error) {
	if !f.sign {
		return s.copyCommit(ctx, id, f, copies)
	}
	memo := filepath.Join(s.Mirror.Dir, "signed", id)
	known, err := os.ReadFile(memo)
	if !errors.Is(err, os.ErrNotExist) {
		return string(known), err
	}
	signed, err := s.copyCommit(ctx, id, f, copies)
	if err != nil || signed == id {
		return signed, err
	}
	return signed, state.WriteFile(memo, []byte(signed))
}

// copyCommit copies a commit onto its parents' copies. It keeps the author and
// the dates; the committer is the user, as GitHub requires.
func (s Site) copyCommit(ctx context.Context, id string, f finish, copies map[string]string) (string, error) {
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
	args := []string{"-c", "core.fsync=committed", "commit-tree"}
	if f.sign {
		args = append(args, "-S")
	}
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
	if signed && !moved && f.message(message) == message {
		return id, nil
	}
	timed, cancel := context.WithTimeoutCause(ctx, signerTime, signerError(fmt.Sprint("the signer did not answer in ", signerTime)))
	defer cancel()
	commit, err := signer.Feed(timed, f.message(message), args...)
	if failure, is := errors.AsType[*git.Error](err); is && f.sign {
		err = signerError(fmt.Sprintf("%.300s", job.OneLine(failure.Stderr)))
	}
	return commit, err
}
