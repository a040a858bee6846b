package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hb/internal/retry"
	"hb/internal/state"
)

// ErrUnreachable means that the remote did not answer, so a push may or may not have landed.
var ErrUnreachable = errors.New("GitHub did not answer")

// Mirror is hb's bare copy of a repository. Workspaces borrow its objects, and
// all that goes to GitHub goes from here.
type Mirror struct {
	Repo
	URL   string
	Token func(context.Context) (string, error) // nil for a host that is not GitHub

	original *Mirror // set for an overlay
}

// Rejection is a push that the remote, or a stale expectation, turned down.
type Rejection struct{ Reason string }

func (r *Rejection) Error() string { return "the push was refused: " + r.Reason }

// NewMirror names a mirror. The first Fetch creates it.
func NewMirror(dir, url string, token func(context.Context) (string, error)) *Mirror {
	return &Mirror{Repo: Repo{Dir: dir, Env: []string{"GIT_DIR=" + dir}}, URL: url, Token: token}
}

// Objects is the folder that workspaces borrow.
func (m *Mirror) Objects() string { return filepath.Join(m.Dir, "objects") }

// Exists reports whether the mirror has been created.
func (m *Mirror) Exists() bool {
	_, err := os.Stat(filepath.Join(m.Dir, "HEAD"))
	return err == nil
}

// Create writes an empty bare repository, HEAD last. It never collects garbage
// by itself, because workspaces may need objects that no ref here names.
func (m *Mirror) Create() error {
	if m.Exists() {
		return nil
	}
	const settings = `[core]
	repositoryformatversion = 0
	bare = true
	hooksPath = /dev/null
	fsync = committed
[gc]
	auto = 0
[maintenance]
	auto = false
[push]
	gpgSign = false
	followTags = false
	recurseSubmodules = no
[http]
	lowSpeedLimit = 1
	lowSpeedTime = 60
`
	err := errors.Join(
		os.MkdirAll(m.Objects(), 0o700),
		os.MkdirAll(filepath.Join(m.Dir, "refs"), 0o700),
		state.WriteFile(filepath.Join(m.Dir, "config"), []byte(settings)),
	)
	if err == nil && m.original != nil && m.original.Exists() {
		err = m.copyOriginal()
	}
	if err != nil {
		return err
	}
	return state.WriteFile(filepath.Join(m.Dir, "HEAD"), []byte("ref: refs/heads/unborn\n"))
}

// Authorized returns r with the token for the mirror's host. It travels in the
// environment, so it is in no file and no argument list.
func (m *Mirror) Authorized(ctx context.Context, r Repo) (Repo, error) {
	scheme, rest, _ := strings.Cut(m.URL, "://")
	host, _, _ := strings.Cut(rest, "/")
	return m.authorized(ctx, r, scheme+"://"+host+"/")
}

// authorized gives the token to the addresses under prefix.
func (m *Mirror) authorized(ctx context.Context, r Repo, prefix string, settings ...[2]string) (_ Repo, err error) {
	header := "http." + prefix + ".extraheader"
	// Empty values drop what the user's config sets.
	settings = append(settings, [2]string{header, ""}, [2]string{"credential.helper", ""})
	if m.Token != nil {
		// The longest rule wins, so none of the user's sends this address elsewhere, such as over SSH.
		settings = append(settings, [2]string{"url." + m.URL + ".insteadOf", m.URL}, [2]string{"url." + m.URL + ".pushInsteadOf", m.URL})
		var token string
		token, err = m.Token(ctx)
		settings = append(settings, [2]string{header, "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))})
	}
	n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", n+len(settings)), "GIT_ASKPASS=", "SSH_ASKPASS="}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n+i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n+i, s[1]))
	}
	return Repo{Dir: r.Dir, Env: append(env, r.Env...)}, err
}

// Locked runs do while no other hb process changes the mirror's refs.
func (m *Mirror) Locked(ctx context.Context, do func() error) error {
	unlock, err := state.Lock(ctx, m.Dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// Set changes the mirror's own refs. Without From, an update replaces whatever is there.
//
// It runs git, because go-git rewrites a ref's file in place and ignores git's
// locks: a reader could find the file empty, and a crash could leave it so.
func (m *Mirror) Set(ctx context.Context, updates ...Update) error {
	var script strings.Builder
	locks := []string{"packed-refs"}
	for _, u := range updates {
		words := []string{"delete", u.Ref}
		if u.To != "" {
			words = []string{"update", u.Ref, u.To + "^{commit}"}
		}
		if u.From != nil {
			words = append(words, *u.From)
		}
		locks = append(locks, u.Ref)
		script.WriteString(strings.Join(words, " ") + "\n")
	}
	return m.Locked(ctx, func() error {
		// Under the mirror's lock, these can only be left from a git that was killed.
		for _, name := range locks {
			if err := state.Remove(filepath.Join(m.Dir, name+".lock")); err != nil {
				return err
			}
		}
		_, err := m.Feed(ctx, script.String(), "update-ref", "--stdin")
		if Exited(err, 128) && updates[0].From != nil && !errors.Is(err, syscall.ENOSPC) {
			return &Rejection{Reason: err.Error()}
		}
		return err
	})
}

// Fetch makes these refs, or patterns with one *, the same here as on the remote.
func (m *Mirror) Fetch(ctx context.Context, refs ...string) error {
	args := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", m.URL}
	for _, ref := range refs {
		args = append(args, "+"+ref+":"+ref)
	}
	return m.Locked(ctx, func() error {
		if err := m.Create(); err != nil {
			return err
		}
		remote, err := m.Authorized(ctx, m.Repo)
		if err != nil {
			return err
		}
		for range retry.Attempts(ctx) {
			_, err = remote.Run(ctx, args...)
			if err != nil && strings.Contains(err.Error(), ".lock") {
				m.clearStaleLocks()
				continue
			}
			err = diagnose(err)
			if !errors.Is(err, ErrUnreachable) {
				break
			}
		}
		if err == nil && slices.ContainsFunc(refs, m.crowded) {
			_, _ = m.Run(ctx, "pack-refs", "--all") // it only saves time
		}
		return err
	})
}

// crowded reports whether many of a pattern's refs lie in files of their own, which every git command then opens.
func (m *Mirror) crowded(pattern string) bool {
	files, _ := os.ReadDir(filepath.Join(m.Dir, filepath.Dir(pattern)))
	return len(files) > 100
}

// clearStaleLocks removes what a git that was killed left behind. The git of a
// killed hb may still be running, but holds a ref's lock for only a moment.
func (m *Mirror) clearStaleLocks() {
	_ = filepath.WalkDir(m.Dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || path == m.Objects() {
			return fs.SkipDir
		}
		if info, err := d.Info(); err == nil && strings.HasSuffix(path, ".lock") && time.Since(info.ModTime()) > time.Second {
			return os.Remove(path)
		}
		return nil
	})
}
