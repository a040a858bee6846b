// Package inbox is what people decide about the cards that triage has drafted.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hb/heartbeat/flow"
	"hb/heartbeat/machine"
	"hb/heartbeat/outbox"
	"hb/heartbeat/source"
	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/textfile"
)

// Unsendable is a person's decision that a card cannot take. Nothing has been sent.
type Unsendable struct{ error }

func unsendable(d job.Draft, format string, args ...any) error {
	return Unsendable{fmt.Errorf("card %s: %s", d.ID, fmt.Sprintf(format, args...))}
}

// Approval is what a person changes as they approve a card. It may be zero.
type Approval struct {
	Action job.Action // instead of the proposed one
	Points []int      // counted from 1; nil for all
	Anyway bool       // although the card is stale
}

// Edit replaces a card's reply. The text is the person's own, so it is sent as it is but for secrets.
func Edit(ctx context.Context, m *machine.Machine, id, reply string) (job.Draft, error) {
	reply = strings.TrimSpace(textfile.Decode([]byte(reply)))
	return m.Inbox().Change(ctx, id, func(d *job.Draft) error {
		switch {
		case reply == strings.TrimSpace(d.Reply):
			return nil
		case d.Stage != job.Undecided:
			return unsendable(*d, "it is %s, so it can no longer be edited; write on %s instead", d.Stage, d.URL)
		case len(reply) > flow.MostReply:
			return unsendable(*d, "the reply has %d bytes; shorten it to %d", len(reply), flow.MostReply)
		case d.Action == job.Nothing && reply != "":
			d.Action = job.Comment
		}
		d.Reply, d.Edited = reply, true
		return nil
	})
}

// Ignore takes a card out of the inbox, and sends nothing more of it.
func Ignore(ctx context.Context, m *machine.Machine, id string) (job.Draft, error) {
	return m.Inbox().Change(ctx, id, func(d *job.Draft) error {
		if d.Stage == job.Sent {
			return unsendable(*d, "it has been sent; to take it back, go to %s", d.URL)
		}
		d.Stage = job.Ignored
		return nil
	})
}

// Approve sends a card, after checking that its item has not changed. Approving it again sends nothing twice.
func Approve(ctx context.Context, m *machine.Machine, id string, a Approval) (job.Draft, error) {
	cards := m.Inbox()
	unlock, err := cards.Lock(ctx)
	if err != nil {
		return job.Draft{}, err
	}
	defer unlock()
	d, err := cards.Get(id)
	switch {
	case err != nil || d.Stage == job.Sent:
		return d, err
	case d.Stage == job.Ignored:
		return d, unsendable(d, "it has been ignored; to answer after all, write on %s", d.URL)
	}
	sender := &outbox.Sender{GitHub: m.GitHub.For(d.Ref.Repo.Owner), Reading: github.Reading{Ref: d.Ref, IsPull: d.IsPull, Since: d.Created}}
	if cmp.Or(a.Action, d.Action) == job.Queue {
		s, err := source.Open(ctx, m, source.Options{})
		if err != nil {
			return d, err
		}
		sender.Board, sender.Reading.Project = s.Board(), s.Board().ID
	}
	sender.Issue, err = m.GitHub.Issue(ctx, sender.Reading)
	if err != nil && !github.Is(err, github.NotFound) {
		return d, err
	}
	if d.Stage == job.Undecided {
		d, err = release(ctx, m, d, sender.Issue, a)
		if err != nil {
			return d, err
		}
	}
	if err := sender.Send(context.WithoutCancel(ctx), d.Effects...); outbox.Refused(err) {
		// Back to the person. What did get through is recognised by its key.
		d.Stage, d.Effects = job.Undecided, nil
		return d, errors.Join(unsendable(d, "GitHub refuses it: %v", err), cards.Save(d))
	} else if err != nil {
		return d, fmt.Errorf("%w\nThe card is approved, and the next beat sends the rest of it", err)
	}
	d.Stage = job.Sent
	return d, errors.Join(cards.Save(d), dropOlder(m, d))
}

// release fixes the effects of a card, and stores them before any is sent.
func release(ctx context.Context, m *machine.Machine, d job.Draft, is job.Issue, a Approval) (_ job.Draft, err error) {
	if stale := d.Outdated(is); stale != d.Stale {
		d.Stale, a.Anyway = stale, false // the person has not seen this reason
		if err := m.Inbox().Save(d); err != nil {
			return d, err
		}
	}
	chosen := d
	chosen.Action = cmp.Or(a.Action, d.Action)
	switch {
	case !slices.Contains(d.Actions, chosen.Action):
		return d, unsendable(d, "%q is not one of its actions; choose from %s", chosen.Action, d.Actions)
	case d.Stale != "" && (is.ID == "" || chosen.Action == job.Approve && is.Revision().Head != d.Seen.Head):
		return d, unsendable(d, "it is stale, because %s; ignore it", d.Stale)
	case d.Stale != "" && !a.Anyway:
		return d, unsendable(d, "it is stale, because %s; read %s, then ignore the card or send it anyway", d.Stale, d.URL)
	}
	if a.Points != nil {
		chosen.Points = nil
	}
	for _, n := range slices.Compact(slices.Sorted(slices.Values(a.Points))) {
		if n < 1 || n > len(d.Points) {
			return d, unsendable(d, "it has %s, so there is no point %d; `hb inbox show %s` numbers them", job.Plural(len(d.Points), "point"), n, d.ID)
		}
		chosen.Points = append(chosen.Points, d.Points[n-1])
	}
	chosen.Effects, err = flow.Approved(chosen, m.Config, m.Site(ctx, d.Ref.Repo).Secrets)
	if err != nil {
		return d, unsendable(d, "%v", err)
	}
	d.Stage, d.Action, d.Effects = job.Sending, chosen.Action, chosen.Effects
	return d, m.Inbox().Save(d)
}

// dropOlder ignores the stale cards that a sent one has replaced.
func dropOlder(m *machine.Machine, sent job.Draft) error {
	cards, err := m.Inbox().List(sent.Ref)
	for _, d := range cards {
		if d.Stage == job.Undecided && d.Stale != "" && d.Created.Before(sent.Created) {
			d.Stage = job.Ignored
			err = errors.Join(err, m.Inbox().Save(d))
		}
	}
	return err
}
