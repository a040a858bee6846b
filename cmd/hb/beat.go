package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"runtime"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"hb/heartbeat"
	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/internal/config"
	"hb/internal/diagnostic"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/internal/redact"
)

type beatOptions struct {
	persona, harness, issue    string
	max                        int
	dryRun, prompt, echo, json bool
	finish, outageOK           bool
}

func newBeatCommand(a *app) *cobra.Command {
	var opts beatOptions
	cmd := &cobra.Command{
		Use:   "beat",
		Short: "Work the top item: one agent session, one report",
		Long: `Work the top item: one agent session, one report.

It exits 0 when it reported a job or was idle, busy or paused; 1 when hb needs a
person; 2 for bad usage or config; 75 when GitHub or the model is out of reach.`,
		Example: `  hb beat
  hb beat --dry-run                 # what would be worked, and why not the rest
  hb beat --issue 42 --echo         # this issue, showing what the agent does
  hb beat --persona backend --max 3`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.max < 1 {
				return usagef("--max must be 1 or more")
			}
			if opts.finish && (opts.dryRun || opts.prompt || opts.issue != "") {
				return usagef("--finish picks no work; leave out --dry-run, --prompt and --issue")
			}
			err := runBeat(cmd.Context(), a, opts)
			if cause := context.Cause(cmd.Context()); cause != nil && err == cause { //nolint:errorlint // joined with another error, it is news
				return nil // the signal came before there was a job
			}
			a.summarizeError(err)
			if opts.outageOK && explain(io.Discard, err) == exitTryLater {
				return exitError{err, 0}
			}
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&opts.dryRun, "dry-run", false, "show the pick and the queue, and change nothing")
	f.BoolVar(&opts.prompt, "prompt", false, "print what the agent would get, and change nothing")
	f.StringVar(&opts.issue, "issue", "", "work only this `issue`, even during a back-off")
	f.StringVar(&opts.persona, "persona", "", "work only items of this `persona`; with --issue, use it for that issue")
	f.StringVar(&opts.harness, "harness", "", "use this `agent` instead of the configured one")
	f.IntVar(&opts.max, "max", 1, "run up to `N` sessions, one after another")
	f.BoolVar(&opts.finish, "finish", false, "only push and report the jobs that a killed beat left")
	f.BoolVar(&opts.outageOK, "outage-ok", false, "exit 0 instead of 75, for a scheduler that knows only success and failure")
	f.BoolVar(&opts.echo, "echo", false, "stream what the agent says and does to standard error")
	f.BoolVar(&opts.json, "json", false, "print one JSON object for each job")
	return cmd
}

func runBeat(ctx context.Context, a *app, opts beatOptions) error {
	a.showLogIfAsked() // a scheduled beat has only now got its environment
	if !opts.dryRun && !opts.prompt {
		a.log.Hold()
	}
	zerolog.Ctx(ctx).Debug().Str("version", version()).Str("system", runtime.GOOS+"/"+runtime.GOARCH).Msg("beat")

	m, err := a.offlineMachine(ctx)
	if err != nil {
		return err
	}
	unconnected := connect(m) // --issue may name a repository that this discovers
	only, err := opts.only(m)
	if err != nil {
		return err
	}
	if unconnected != nil {
		return unconnected
	}
	a.log.Mask(func() *redact.Redactor { return secretsOf(ctx, m) })
	if opts.dryRun || opts.prompt {
		return runDryRun(ctx, a, m, only, opts)
	}

	if opts.finish {
		opts.max = math.MaxInt
	}
	view := newProgress(a, opts.echo)
	view.live = view.live && !a.log.IsShown() // the log's lines would run into the one that keeps changing
	defer view.clear()
	tell := func(report heartbeat.Report) {
		view.clear()
		if report.Entry != nil || !opts.finish {
			a.summarize(report)
		}
		switch {
		case opts.json:
			diagnostic.Carry(ctx, a.printJSON(report), "the report is not printed")
		case report.Entry != nil:
			printJob(a, *report.Entry)
		case isTerminal(a.stdout) || opts.issue != "": // cron mails whatever is printed
			a.printf("%s\n", restingWords(report))
		}
	}
	return heartbeat.Beat(ctx, m, heartbeat.Options{Only: only, Sessions: opts.max, OnlyFinish: opts.finish, Tell: tell, Watch: view.show})
}

// only reads the flags that choose the work.
func (opts beatOptions) only(m *machine.Machine) (only source.Only, err error) {
	if opts.persona != "" {
		p, found := m.Team.Find(opts.persona)
		if !found {
			return only, usagef("there is no persona %q; %s", opts.persona, config.Suggest(opts.persona, m.Team.Names()))
		}
		only.Persona = p.Name
	}
	if opts.harness != "" {
		info, found := harness.Describe(opts.harness)
		if !found {
			return only, usagef("there is no harness %q; %s", opts.harness, config.Suggest(opts.harness, harness.Names()))
		}
		only.Harness = info.Name
	}
	if opts.issue != "" {
		only.Issue, err = configuredIssue(m.Config, opts.issue)
	}
	return only, err
}

func restingWords(report heartbeat.Report) string {
	switch {
	case report.State == heartbeat.Idle && report.Why == "":
		return "Nothing to do. `hb beat --dry-run` says why."
	case report.State == heartbeat.Idle:
		return report.Why
	}
	return strings.ToUpper(string(report.State[:1])) + string(report.State[1:]) + ": " + report.Why
}

func printJob(a *app, e journal.Entry) {
	a.printf("%s#%d %s: %s", e.Repo, e.Issue, e.Outcome, e.Title)
	if e.Persona != "" {
		a.printf(" (%s)", spent(e))
	}
	a.printf("\n")
	pushed := e.Pull
	if e.Branch != "" && (e.Pull == "" || e.Outcome == job.Superseded) {
		pushed = fmt.Sprintf("%s on %s", job.Plural(e.Commits, "commit"), e.Branch)
	}
	for _, line := range []string{e.Summary, pushed} {
		if line != "" && e.Outcome != job.Unavailable { // the error that follows says why
			a.printf("  %s\n", line)
		}
	}
}

func spent(e journal.Entry) string {
	return fmt.Sprintf("%s, %s, %s", e.Persona, time.Duration(e.Seconds)*time.Second, e.Cost())
}
