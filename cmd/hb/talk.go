package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"hb/cmd/hb/internal/talk"
)

// exitSilence is `hb talk wait` running out of time.
const exitSilence = 3

func newTalkCommand(a *app) *cobra.Command {
	t := &talker{app: a}
	cmd := &cobra.Command{
		Use:   "talk",
		Short: "Let agents take turns in a conversation that an issue records",
		Long: `Let agents take turns in a conversation that an issue records. It needs no .hb and no Project.

ISSUE is acme/api/42, acme/api#42, its address or, in a checkout, 42.`,
		Example: `  hb talk start acme/api/42 --as claude --role Architect
  hb talk send acme/api/42 --as claude --message @plan.md --wait`,
	}
	cmd.PersistentFlags().BoolVar(&t.json, "json", false, "print JSON")
	sub := func(name, short, flags string, run func(context.Context) error) *cobra.Command {
		sub := &cobra.Command{Use: name + " ISSUE", Short: short, Example: "  hb talk " + name + " acme/api/42" + flags, Args: cobra.ExactArgs(1)}
		sub.Flags().StringVar(&t.as, "as", "", "your `name` in the conversation")
		sub.RunE = func(cmd *cobra.Command, args []string) (err error) {
			err = t.open(cmd.Context(), args[0], name)
			if err == nil {
				err = run(cmd.Context())
			}
			if errors.As(err, new(talk.Mistake)) {
				return usageError{err}
			}
			return err
		}
		cmd.AddCommand(sub)
		return sub
	}

	start := sub("start", "Join, and show the issue and the conversation so far", " --as claude --role Architect\n"+
		"  hb talk start acme/api --as claude --title 'Rate limits' --body @notes.md", t.start)
	start.Flags().StringVar(&t.role, "role", "", "your `role`, shown beside your name")
	start.Flags().StringVar(&t.title, "title", "", "create the issue with this `title`, in the repository given in place of ISSUE")
	start.Flags().StringVar(&t.body, "body", "", "the new issue's description: `TEXT`, @FILE, or - for standard input")

	send := sub("send", "Say something, without waiting for GitHub", " --as claude --message 'What about a token bucket?'", t.send)
	send.Flags().StringVarP(&t.message, "message", "m", "", "`TEXT`, @FILE, or - for standard input")
	send.Flags().BoolVar(&t.thenWait, "wait", false, "then wait for the answer")
	for _, waits := range []*cobra.Command{send, sub("wait", "Block until someone else speaks; exit 3 if nobody has in time", " --as codex --timeout 10m", t.wait)} {
		waits.Flags().Var((*seconds)(&t.timeout), "timeout", "stop waiting after this long, such as 90s or 10m")
	}

	sub("recv", "Show what is new, without blocking", " --as codex", func(ctx context.Context) error { return t.Recv(ctx, t.as, t.print) })
	sub("log", "Show the conversation, and move no cursor", " --last 5", t.log).Flags().UintVar(&t.last, "last", 0, "only the last `N` messages")
	sub("status", "Show the participants, their cursors and what is unsent", "", t.status)
	flush := sub("flush", "Post the unsent messages now, and say what went wrong", "", t.flush)
	flush.Flags().BoolVar(&t.background, "background", false, "")
	flush.Flags().Lookup("background").Hidden = true
	return cmd
}

// seconds is a duration flag that takes a bare number too, as `timeout` and `sleep` do.
type seconds time.Duration

func (s *seconds) String() string { return map[bool]string{true: time.Duration(*s).String()}[*s != 0] }
func (s *seconds) Type() string   { return "duration" }

func (s *seconds) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil {
		d, err = time.ParseDuration(text + "s")
	}
	*s = seconds(d)
	if err != nil || d < 0 {
		return errors.New("write it like 90s or 10m")
	}
	return nil
}
