package queue

import (
	"slices"
	"strings"

	"hb/heartbeat/config"
	"hb/heartbeat/job"
	"hb/internal/redact"
)

// The words after the trigger that name no persona.
const (
	approve = "approve"
	stop    = "stop"
	again   = "retry"
)

// order is a line such as `/hb NAME request`.
type order struct {
	name, verb string // the first two words after the trigger
}

// summons reports whether the order is one, and not a command.
func (o order) summons() bool {
	return o.name != "" && o.name != approve && o.name != stop && o.name != again
}

// order finds the first in a post that may steer hb. It is zero if there is none.
func (r Rules) order(p job.Post) order {
	trigger, text := strings.ToLower(r.Summons.Trigger), strings.ToLower(p.Text)
	if !p.ByPerson() || !strings.Contains(text, trigger) && !strings.Contains(text, config.DefaultTrigger) {
		return order{}
	}
	for _, line := range redact.Spoken(text) {
		words := append(strings.Fields(line), "", "", "")
		o := order{strings.Trim(words[1], "@,:.!"), strings.Trim(words[2], ",:.!")}
		first := strings.TrimRight(words[0], ",:")
		if o.summons() && first == trigger && r.Summons.Enabled || !o.summons() && o.name != "" && (first == trigger || first == config.DefaultTrigger) {
			return o
		}
	}
	return order{}
}

// aside reports whether the post is no reply for the board's job, since it has been or will be acted on in another way.
func (r Rules) aside(rec job.Record) func(job.Post) bool {
	return func(p job.Post) bool {
		o := r.order(p)
		return o.name == stop || o.summons() || rec.Call(p.ID).Post != ""
	}
}

// Stops lists the ids of the posts that say `/hb stop`.
func (r Rules) Stops(is job.Issue) (ids []string) {
	for _, p := range is.AllPosts() {
		if r.order(p).name == stop {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

// halted reports whether the last thing that a person has said, and no session has heard, is `/hb stop`.
func (r Rules) halted(is job.Issue, rec job.Record) bool {
	said := slices.Concat(rec.Heard.Unheard(is.Posts), rec.Reviewed.Unheard(is.Pull.Feedback(nil)))
	slices.SortStableFunc(said, job.Post.Compare)
	return len(said) > 0 && r.order(said[len(said)-1]).name == stop
}
