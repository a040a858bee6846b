package adapter

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"hb/internal/environ"
	"hb/internal/state"
)

// A Login is a copy of the user's that a sandboxed harness works with.
type Login interface {
	// Tend brings the copy and the original in step. It reports whether the copy has changed.
	Tend() (changed bool, err error)
}

// tendEvery is short, because a harness waits only seconds for a new token once its old one is refused.
const tendEvery = 250 * time.Millisecond

// KeepWorking tends a login until stop is called, and then once more. Stop reports whether the login changed meanwhile.
func KeepWorking(l Login) (stop func() (changed bool), err error) {
	if l == nil {
		return func() bool { return false }, nil
	}
	if _, err := l.Tend(); err != nil {
		return nil, err
	}
	done, changed := make(chan struct{}), false
	var tending sync.WaitGroup
	tending.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(tendEvery):
			}
			now, _ := l.Tend() // after a failure the harness has its old copy, and says so if that is refused
			changed = changed || now
		}
	})
	return func() bool {
		close(done)
		tending.Wait()
		return changed
	}, nil
}

// A LentLogin is a login without its refresh token, in a folder that the agent can
// only read. A harness that renewed it inside would spend the token, and log the
// user out. So hb has the user's own harness renew it outside, and copies it again.
type LentLogin struct {
	File   string
	Folder string                                                // the user's, which is locked during a renewal
	Read   func() []byte                                         // the user's
	Forget func()                                                // makes the next read a fresh one
	Strip  func(original []byte) (lent []byte, expiry time.Time) // the expiry is zero if it cannot be renewed
	Renew  func()
	Reveal func(original string) // tells hb what to mask

	original, lent []byte
	expiry, tried  time.Time
}

func (l *LentLogin) Tend() (bool, error) {
	const retry = 15 * time.Second
	changed, err := l.copy()
	if err != nil || !l.due() || time.Since(l.tried) < retry {
		return changed, err
	}
	// Codex lets two processes spend one refresh token, which a provider may answer by ending the login.
	defer lockFolder(l.Folder)()
	l.Forget()
	byOther, err := l.copy()
	if err != nil || !l.due() {
		return changed || byOther, err
	}
	l.Renew()
	l.tried = time.Now()
	l.Forget()
	renewed, err := l.copy()
	return changed || byOther || renewed, err
}

// due reports whether the token has less than five minutes left. Neither harness renews one sooner.
func (l *LentLogin) due() bool { return !l.expiry.IsZero() && time.Until(l.expiry) < 5*time.Minute }

// lockFolder waits for every other hb of this user's, whatever its state directory, and leaves no file behind.
// Where the folder cannot be locked, a renewal is still better than none.
func lockFolder(folder string) (unlock func()) {
	ctx, cancel := context.WithTimeout(context.Background(), outsideTime)
	defer cancel()
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	_, _ = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }
}

func (l *LentLogin) copy() (changed bool, err error) {
	original := l.Read()
	if len(original) == 0 || bytes.Equal(original, l.original) {
		return false, nil
	}
	if l.Reveal != nil {
		l.Reveal(string(original))
	}
	lent, expiry := l.Strip(original)
	changed = !bytes.Equal(lent, l.lent)
	if changed {
		if err := state.WriteFile(l.File, lent); err != nil {
			return false, err
		}
	}
	l.original, l.lent, l.expiry = original, lent, expiry
	return changed, nil
}

// outsideTime bounds a program that outside runs.
const outsideTime = time.Minute

// Outside runs one of the user's own programs unconfined, in their real home, and returns what it prints.
// A stopped session does not cancel it, since a renewal that is cut short loses the new token.
func Outside(env environ.List, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), outsideTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the way of a Ctrl-C
	return cmd.Output()
}

// UsersEnv is the environment for outside: hb's own, without what would take the place of the stored login.
func (t Turn) UsersEnv(info Info) environ.List {
	return slices.Concat(environ.List(os.Environ()), t.Sandbox.Env.Without("TMPDIR")).Without(info.Secrets...)
}

// Every returns read's last answer until it is that old. It is for reading that starts a program.
func Every(interval time.Duration, read func() []byte) (cached func() []byte, forget func()) {
	var answer []byte
	var at time.Time
	cached = func() []byte {
		if time.Since(at) >= interval {
			answer, at = []byte(strings.TrimSpace(string(read()))), time.Now()
		}
		return answer
	}
	return cached, func() { at = time.Time{} }
}
