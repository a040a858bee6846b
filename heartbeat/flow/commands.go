package flow

import (
	"strings"

	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/redact"
)

// The words after the trigger that name no persona.
const (
	approve = "approve"
	stop    = "stop"
	again   = "retry"
	base    = "base"
	handOff = "leave"
	merge   = "merge"
)

// Command is a line such as `/hb stop` or `/hb NAME request`. It is zero for a post without one.
type Command struct {
	Name, Verb string // the first two words after the trigger
	Branch     string // of `/hb base`, as it was written
}

// IsSummons reports whether it names a persona or a harness.
func (c Command) IsSummons() bool {
	return c.Name != "" && c.Name != approve && c.Name != base && !c.IsStop() && !c.IsRetry() && !c.IsLeave() && !c.IsMerge()
}

// IsStop reports whether it is `/hb stop`.
func (c Command) IsStop() bool { return c.Name == stop }

// IsLeave reports whether it is `/hb leave`.
func (c Command) IsLeave() bool { return c.Name == handOff }

// IsMerge reports whether it is `/hb merge`.
func (c Command) IsMerge() bool { return c.Name == merge }

// IsRetry reports whether it is `/hb retry`.
func (c Command) IsRetry() bool { return c.Name == again }

// CommandIn finds the first command in a post that may steer hb.
func CommandIn(p job.Post, summons config.Summons) Command {
	trigger, text := strings.ToLower(summons.Trigger), strings.ToLower(p.Text)
	if !p.ByPerson() || !strings.Contains(text, trigger) && !strings.Contains(text, config.DefaultTrigger) {
		return Command{}
	}
	for _, line := range redact.Spoken(p.Text) {
		words := append(strings.Fields(strings.ToLower(line)), "", "", "")
		first := strings.TrimRight(words[0], ",:")
		c := Command{Name: strings.Trim(words[1], "@,:.!?"), Verb: strings.Trim(words[2], ",:.!")}
		if c.Name == base && c.Verb != "" {
			c.Branch = strings.Trim(strings.Fields(line)[2], "`'\",.")
		}
		switch {
		case c.Name == "":
		case c.IsSummons() && first == trigger && summons.Enabled:
			return c
		case !c.IsSummons() && (first == trigger || first == config.DefaultTrigger):
			return c
		}
	}
	return Command{}
}

// Stops lists the ids of the posts that say `/hb stop` or `/hb leave`.
func Stops(is job.Issue, summons config.Summons) (ids []string) {
	for _, p := range is.AllPosts() {
		if c := CommandIn(p, summons); c.IsStop() || c.IsLeave() {
			ids = append(ids, p.ID)
		}
	}
	return ids
}
