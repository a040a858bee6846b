package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"hb/heartbeat/inbox"
	"hb/heartbeat/machine"
	"hb/heartbeat/outbox"
	"hb/internal/job"
)

// cardAction does something with a card, and returns it as it then stands.
type cardAction func(context.Context, *machine.Machine, job.Draft) (job.Draft, error)

func newInboxCommand(a *app) *cobra.Command {
	var json bool
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Decide on the answers that triage has drafted",
		Long: `Decide on the answers that triage has drafted. Nothing is sent until you approve it.

A CARD is its id, or the number of its issue or pull request if that has only one.`,
		Example: `  hb inbox
  hb inbox show 42
  hb inbox approve 42 --points 1,3`,
		RunE: func(cmd *cobra.Command, _ []string) error { return listInbox(cmd.Context(), a, json) },
	}
	cmd.PersistentFlags().BoolVar(&json, "json", false, "print JSON")
	sub := func(name, short, example string, act cardAction, tell func(job.Draft)) *cobra.Command {
		sub := &cobra.Command{Use: name + " CARD", Short: short, Example: example, Args: cobra.ExactArgs(1)}
		sub.RunE = func(cmd *cobra.Command, args []string) error {
			d, err := onCard(cmd.Context(), a, args[0], act)
			if err == nil && json {
				return a.printJSON(d)
			} else if err == nil {
				tell(d)
			}
			return err
		}
		cmd.AddCommand(sub)
		return sub
	}
	sub("show", "Show a card in full", "  hb inbox show 42",
		func(_ context.Context, _ *machine.Machine, d job.Draft) (job.Draft, error) { return d, nil }, a.printCard)
	sub("ignore", "Drop a card, and send nothing", "  hb inbox ignore 42",
		func(ctx context.Context, m *machine.Machine, d job.Draft) (job.Draft, error) {
			return inbox.Ignore(ctx, m, d.ID)
		},
		func(d job.Draft) { a.printf("Ignored %s.\n", d.ID) })

	var message string
	var edit *cobra.Command
	edit = sub("edit", "Change a card's reply in $EDITOR", "  hb inbox edit 42\n  hb inbox edit 42 --message 'Fixed in 2.1.'",
		func(ctx context.Context, m *machine.Machine, d job.Draft) (job.Draft, error) {
			if !edit.Flags().Changed("message") {
				return a.editCard(ctx, m, d)
			}
			text, err := a.readMessage(message)
			if err != nil {
				return d, err
			}
			return inbox.Edit(ctx, m, d.ID, text)
		},
		func(d job.Draft) { a.printf("Saved. `hb inbox approve %s` sends it.\n", d.ID) })
	edit.Flags().StringVarP(&message, "message", "m", "", "the new reply: `TEXT`, @FILE, or - for standard input")

	var approval inbox.Approval
	var points string
	approve := sub("approve", "Send a card to GitHub", "  hb inbox approve 42\n  hb inbox approve 43 --points 1,3 --action comment",
		func(ctx context.Context, m *machine.Machine, d job.Draft) (_ job.Draft, err error) {
			approval.Points, err = parsePoints(points)
			if err == nil {
				err = connect(m)
			}
			if err != nil {
				return d, err
			}
			return inbox.Approve(ctx, m, d.ID, approval)
		},
		func(d job.Draft) {
			what := d.Action.Words()
			if d.Action == job.Comment && d.Reply == "" && len(d.Points) == 0 {
				what = "no comment, since the reply is empty"
			}
			a.printf("Sent (%s): %s\n", what, d.URL)
		})
	approve.Flags().StringVar(&points, "points", "all", "the review's points to send: a `list` such as 1,3, or all or none")
	approve.Flags().StringVar((*string)(&approval.Action), "action", "", "take this `action` instead: comment, label, close, approve, request_changes, board or none")
	approve.Flags().BoolVar(&approval.Anyway, "anyway", false, "send a card that is marked stale")
	return cmd
}

func onCard(ctx context.Context, a *app, name string, act cardAction) (job.Draft, error) {
	m, err := a.offlineMachine(ctx)
	if err != nil {
		return job.Draft{}, err
	}
	d, err := m.Inbox().Get(strings.ToLower(strings.TrimSpace(name)))
	if ref, bad := configuredIssue(m.Config, name); errors.Is(err, outbox.ErrNoCard) && bad == nil {
		d, err = onlyCard(m, ref)
	}
	if errors.Is(err, outbox.ErrNoCard) {
		return d, usagef("the inbox has no card %q; `hb inbox` lists those that wait", name)
	}
	if err != nil {
		return d, err
	}
	return act(ctx, m, d)
}

// onlyCard refuses to choose, so that nobody approves a newer card than the one that they read.
func onlyCard(m *machine.Machine, ref job.Ref) (job.Draft, error) {
	cards, err := m.Inbox().List(ref)
	switch {
	case err != nil:
		return job.Draft{}, err
	case len(cards) == 0:
		return m.Inbox().Decided(ref)
	case len(cards) > 1:
		return job.Draft{}, usagef("%s has %d cards, of which %s is the newest; name one by its id", ref, len(cards), cards[len(cards)-1].ID)
	}
	return cards[0], nil
}

func parsePoints(text string) ([]int, error) {
	if job.SameName(text, "all") {
		return nil, nil
	}
	points := []int{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(text), ",", " ")) {
		if n, err := strconv.Atoi(word); err == nil {
			points = append(points, n)
		} else if word != "none" {
			return nil, usagef("--points takes numbers such as 1,3, or all or none, not %q", text)
		}
	}
	return points, nil
}

func listInbox(ctx context.Context, a *app, json bool) error {
	m, err := a.teamlessMachine(ctx)
	if err != nil {
		return err
	}
	cards, err := m.Inbox().List(job.Ref{})
	switch {
	case json:
		return errors.Join(a.printJSON(cards), err)
	case len(cards) == 0 && !m.Config.Triage.Enabled:
		a.printf("Triage is off. `hb config set triage.enabled true` has hb draft answers to outsiders.\n")
	case len(cards) == 0:
		a.printf("No card waits for you.\n")
	default:
		rows := [][]string{{"CARD", "ITEM", "FROM", "TITLE", "PROPOSAL"}}
		for _, d := range cards {
			rows = append(rows, []string{d.ID, m.Config.IssueName(d.Ref.Repo.String(), d.Ref.Number), d.Author, clip(d.Title, 48), proposal(d)})
		}
		a.printTable(rows)
	}
	return err
}

func proposal(d job.Draft) string {
	text := d.Action.Words()
	if len(d.Points) > 0 {
		text += ", " + job.Plural(len(d.Points), "point")
	}
	switch {
	case d.Stage != job.Undecided:
		return fmt.Sprintf("%s (%s)", text, d.Stage)
	case d.Stale != "":
		return fmt.Sprintf("%s (stale: %s)", text, d.Stale)
	}
	return text
}
