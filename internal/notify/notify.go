// Package notify tells the operator that something waits for them. GitHub
// does not, when the mention comes from their own token.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"hb/internal/job"
	"hb/internal/redact"
)

// Kind is what has happened.
type Kind string

// The kinds of event.
const (
	Blocked  Kind = "blocked"  // an issue waits for an answer
	Plan     Kind = "plan"     // a plan waits for approval
	Pull     Kind = "pull"     // a new pull request waits for review
	Epic     Kind = "epic"     // an epic's pull requests are ready to land
	Landed   Kind = "landed"   // they have all been merged
	Paused   Kind = "paused"   // hb has paused itself
	Card     Kind = "card"     // triage has put one in the inbox
	Reminder Kind = "reminder" // cards have waited for triage.remind_after
	Test     Kind = "test"     // hb doctor --notify

	PullActivity Kind = "pull_request" // a webhook has told of any pull request
)

// Event is one notification, as a command or URL gets it.
type Event struct {
	Kind    Kind      `json:"kind"`
	Time    time.Time `json:"time"`
	Repo    string    `json:"repo"`
	Issue   int       `json:"issue,omitempty"` // or a pull request's number
	Title   string    `json:"title"`           // one line that says it all
	Message string    `json:"message,omitempty"`
	URL     string    `json:"url,omitempty"` // where to act
	Until   time.Time `json:"until,omitzero"`
}

// Target is the value of the config's notify key: Desktop, Off, a URL or a shell command.
type Target string

// The targets that are words.
const (
	Desktop Target = "desktop"
	Off     Target = "off"
)

// IsURL reports whether events are posted to t.
func (t Target) IsURL() bool {
	scheme, _, found := strings.Cut(strings.ToLower(string(t)), "://")
	return found && (scheme == "http" || scheme == "https")
}

// String shows only the host of a URL: a webhook's path is its password.
func (t Target) String() string {
	if !t.IsURL() {
		return string(t)
	}
	u, err := url.Parse(string(t))
	if err != nil {
		return "a URL"
	}
	return u.Scheme + "://" + u.Host + "/[redacted]"
}

// patience bounds one notification.
const patience = 10 * time.Second

// Send delivers e once, with its text redacted. secrets may be nil. On a
// machine with no desktop, Desktop does nothing.
func Send(ctx context.Context, to Target, secrets *redact.Redactor, e Event) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	line := func(text string) string {
		return fmt.Sprintf("%.500s", job.OneLine(secrets.String(redact.Plain(text))))
	}
	e.Title, e.Message, e.URL = line(e.Title), line(e.Message), line(e.URL)
	e.Time = cmp.Or(e.Time, time.Now()).UTC().Truncate(time.Second)
	body, err := json.Marshal(e)
	switch {
	case err != nil, to == Off, to == "":
	case to == Desktop:
		err = show(ctx, e)
	case to.IsURL():
		err = post(ctx, string(to), body)
	default:
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", string(to))
		cmd.Stdin = bytes.NewReader(append(body, '\n'))
		err = run(cmd)
	}
	if err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("it took too long")
	}
	where := "the command" // which may hold a secret too
	if to == Desktop || to.IsURL() {
		where = to.String()
	}
	return fmt.Errorf("could not notify %s: %s; correct `notify` in the config, or set it to off", where, line(err.Error()))
}

func post(ctx context.Context, address string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("it is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	// A redirect would drop the event, and pass the URL on as the referrer.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // the wrapper quotes the URL
	}
	_ = resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return nil
}

// run starts cmd outside the checkout, where a relative path could name a stranger's script.
func run(cmd *exec.Cmd) error {
	cmd.Dir = "/"
	if home, err := os.Stat(os.Getenv("HOME")); err == nil && home.IsDir() {
		cmd.Dir = os.Getenv("HOME")
	}
	var said head
	cmd.Stderr, cmd.WaitDelay = &said, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case len(said) == 0:
		return err
	default:
		return fmt.Errorf("%w: %s", err, said)
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 8<<10-len(*h))]...)
	return len(p), nil
}
