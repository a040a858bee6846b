package flow

import (
	"strings"

	"hb/internal/job"
)

// mostPullRefusals is how often a report waits for a pull request that GitHub refuses for a reason that may pass.
const mostPullRefusals = 5

// GivesUpPull reports whether a refusal has met the pending pull request, and there is no use in trying it again.
func GivesUpPull(f Facts, refusal error) bool {
	pending, said := f.Record.Pending, refusal.Error()
	opensOne := len(pending.Effects) > 0 && pending.Effects[0].Pull != nil && f.Issue.Pull == nil
	lasting := strings.Contains(said, "No commits between") || strings.Contains(said, "must be a branch") || strings.Contains(said, "no history in common")
	return opensOne && (lasting || pending.Refusals >= mostPullRefusals)
}

// WithoutPull returns the record with a pending report that says why there is no pull request, and asks a person.
func WithoutPull(f Facts, refusal error) (job.Record, error) {
	pending := *f.Record.Pending
	s := &step{facts: f, run: job.Run{ID: pending.Run}, rec: f.Record}
	s.card = job.CardEffect{From: f.Config.Status.InProgress, Remove: []string{f.Config.Labels.Working}}
	if err := s.apply(pending.Kind, PullRefused); err != nil {
		return f.Record, err
	}
	why := f.Secrets.Outgoing("none, because GitHub would not open it. "+job.OneLine(refusal.Error()), 1000)
	if s.ask != "" {
		why = strings.TrimSpace(why + "\n\n" + strings.TrimSpace(s.mentions()+" "+s.ask))
	}
	var effects []job.Effect
	for _, e := range pending.Effects[1:] {
		if e.Comment != nil {
			e.Comment = new(*e.Comment)
			e.Comment.Text = strings.ReplaceAll(e.Comment.Text, job.PullLink, why)
		}
		if e.Card != nil {
			e.Card, s.rec.Column = &s.card, s.card.To
		}
		effects = append(effects, e)
	}
	s.notice.Message = refusal.Error()
	s.rec.Pending = &job.Delivery{Run: pending.Run, Kind: pending.Kind, Outcome: s.outcome, Branch: pending.Branch, Effects: effects, Notice: s.notice}
	return s.rec, nil
}
