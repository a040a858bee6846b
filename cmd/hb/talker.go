package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"hb/cmd/hb/internal/setup"
	"hb/cmd/hb/internal/talk"
	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/redact"
	"hb/internal/state"
)

// talker is one `hb talk` command and its flags.
type talker struct {
	*app
	talk.Conversation
	state state.Dir

	as, role, title, body, message string
	thenWait, json, background     bool
	timeout                        time.Duration
	last                           uint
}

// open checks the arguments. With a title, the conversation has no number yet.
func (t *talker) open(ctx context.Context, issue, command string) (err error) {
	if slices.Contains([]string{"start", "send", "wait", "recv"}, command) {
		t.as, err = talk.Name(t.as)
		if err != nil {
			return err
		}
	}
	t.role, err = talk.Role(t.role)
	if err != nil {
		return err
	}
	ref := job.Ref{Repo: job.Repo{Host: config.DefaultHost()}}
	if _, notNumber := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(issue), "#")); notNumber == nil {
		ref.Repo, err = setup.Origin(ctx, git.Repo{})
		if err != nil {
			return usagef("a bare number needs a checkout whose origin is on GitHub; write it like acme/api/%s", strings.TrimPrefix(issue, "#"))
		}
	}
	if t.title == "" && t.body == "" {
		ref, err = parseIssue(issue, ref.Repo)
	} else if _, notIssue := parseIssue(issue, ref.Repo); notIssue == nil && strings.Count(issue, "/") != 1 || strings.Contains(issue, "#") {
		err = usagef("--title and --body create an issue; name only its repository, like acme/api")
	} else if ref.Repo, err = config.ParseRepo(issue, ref.Repo.Host); err != nil {
		err = usagef("%q names no repository; write it like acme/api", issue)
	}
	if err != nil {
		return err
	}
	dir, err := config.StateDir()
	t.state = state.Dir(dir)
	t.Conversation = talk.At(t.state, ref)
	return err
}

func (t *talker) connect() (*github.Client, error) { return github.Connect(t.Ref.Repo.Host) }

func (t *talker) warn(err error) {
	fmt.Fprintln(t.stderr, "hb: going on without GitHub:", redact.Plain(redact.New().String(err.Error())))
}

func (t *talker) start(ctx context.Context) error {
	gh, err := t.connect()
	if err == nil && t.Ref.Number == 0 {
		var ref job.Ref
		t.body, err = t.readMessage(t.body)
		if err == nil {
			ref, err = talk.Create(ctx, gh, t.Ref.Repo, t.title, t.body)
		}
		if err != nil {
			return err
		}
		t.Conversation = talk.At(t.state, ref)
		fmt.Fprintln(t.stderr, "Created", ref)
	}
	if err == nil {
		err = t.Sync(ctx, gh)
	}
	if machine.IsOutage(err) && t.Known() == nil {
		t.warn(err)
	} else if err != nil {
		return err
	}
	t.dispatch()
	return t.Join(ctx, t.as, t.role, func(messages []talk.Message) error {
		s, err := t.Status()
		for i := range s.Participants {
			if p := &s.Participants[i]; p.Name == t.as && len(messages) > 0 {
				p.Cursor, p.Unread = messages[len(messages)-1].Seq, 0
			}
		}
		if err != nil || t.json {
			return errors.Join(err, t.printJSON(struct {
				talk.Status
				Log []talk.Message `json:"log"`
			}{s, messages}))
		}
		t.printf("%s %s\n%s\n", t.Ref, s.Title, s.URL)
		t.printBlock(s.Author+map[bool]string{false: ", who has no write access,"}[s.Trusted]+" wrote", s.Body)
		if s.Outsiders > 0 {
			t.printf("\nLeft out: %s by people without write access.\n", job.Plural(s.Outsiders, "comment"))
		}
		t.printf("\n")
		return t.print(messages)
	})
}

func (t *talker) send(ctx context.Context) error {
	text, err := t.readMessage(t.message)
	if err != nil {
		return err
	}
	m, err := t.Send(ctx, t.as, text)
	switch {
	case err != nil:
		return err
	case t.thenWait:
		return t.wait(ctx)
	case t.json:
		err = t.printJSON(m)
	default:
		t.printf("Sent message %d.\n", m.Seq)
	}
	t.dispatch()
	return err
}

// dispatch leaves the unsent messages to a process of their own, which outlives this one.
func (t *talker) dispatch() {
	self, err := os.Executable()
	if err != nil || !t.Waiting() {
		return
	}
	cmd := exec.Command(self, "talk", "flush", "--background", t.Ref.Repo.Host+"/"+t.Ref.String())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_ = cmd.Start() // otherwise the next command tries again, and `status` counts them as unsent
}

func (t *talker) wait(ctx context.Context) error {
	if t.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, t.timeout, exitError{fmt.Errorf("nobody has spoken in %s; `hb talk wait` waits on", t.timeout), exitSilence})
		defer cancel()
	}
	t.dispatch()
	return t.Wait(ctx, t.as, func(ctx context.Context) {
		if gh, err := t.connect(); err != nil {
			t.warn(err)
		} else {
			t.Listen(ctx, gh, t.warn)
		}
	}, t.print)
}

func (t *talker) flush(ctx context.Context) error {
	if t.background {
		return t.Carry(ctx, t.connect)
	}
	if err := t.Flush(ctx, t.connect); err != nil {
		return err
	}
	return t.status(ctx)
}
