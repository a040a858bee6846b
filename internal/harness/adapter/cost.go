package adapter

import (
	"cmp"
	"errors"

	"hb/internal/job"
	"hb/internal/price"
	"hb/internal/state"
)

// Pricing turns what a harness leaves unsaid into dollars.
type Pricing struct {
	Prices []price.Price // the user's own
	// Stopped is charged for a session that was stopped before its harness said what it had used.
	Stopped float64
}

// Estimate prices tokens. The model is the one that the harness named, if it named one.
func (s *Stream) Estimate(model string, tokens price.Tokens) job.Usage {
	if tokens.Total() == 0 {
		return job.Usage{}
	}
	usd := price.Find(cmp.Or(model, s.Model), s.Pricing.Prices).Cost(tokens)
	return job.Usage{Tokens: tokens.Total(), USD: &usd, Estimated: usd}
}

// CostOrEstimate takes the harness's own figure. One that has no price for a model says that it cost nothing.
func (s *Stream) CostOrEstimate(usd float64, model string, tokens price.Tokens) job.Usage {
	if usd > 0 {
		return job.Usage{Tokens: tokens.Total(), USD: &usd}
	}
	return s.Estimate(model, tokens)
}

// unreported reports whether a process that ended so took its cost with it.
func (s *Stream) unreported(ending job.Ending) bool {
	stopped := ending == job.HitLimit || ending == job.Interrupted
	return s.info.CostAtEnd && s.Usage.USD == nil && (stopped || s.Usage.Turns > 0)
}

// Charge makes up for a process whose cost went unreported.
func (p Pricing) Charge(a job.Attempt, unreported bool) job.Attempt {
	if unreported {
		a.Usage = a.Usage.AtLeast(p.Stopped)
	}
	return a
}

// usageFile holds a session's running total for Salvage. The spool cannot: it
// has only the end of the last process's output, where some harnesses give no usage.
func usageFile(spool string) string { return spool + ".usage" }

// saveUsage ignores a failure: Salvage then has only the spool.
func saveUsage(spool string, u job.Usage) {
	if spool != "" {
		_ = state.Save(usageFile(spool), u)
	}
}

// SalvageUsage chooses between the saved total and what the spool shows, which is later if it has more tokens.
func SalvageUsage(spool string, spooled job.Usage) job.Usage {
	saved, err := state.Load[job.Usage](usageFile(spool))
	if err != nil || saved.USD == nil || spooled.Tokens > saved.Tokens {
		return spooled
	}
	return saved
}

// Discard removes what a session kept for Salvage.
func Discard(spool string) error {
	return errors.Join(state.Remove(spool), state.Remove(usageFile(spool)))
}
