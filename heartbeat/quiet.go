package heartbeat

import (
	"time"

	"hb/heartbeat/job"
	"hb/heartbeat/pause"
)

// quiet is the pause of the quiet hours, while they last.
func (r *Runner) quiet() (pause.Pause, bool) {
	end, quiet := r.Quiet.Until(time.Now())
	p := pause.Pause{Scope: pause.Quiet, Why: "quiet hours", Until: end}
	if r.Quiet.Readers {
		p.Why += ", in which only reading personas work"
	}
	return p, quiet
}

// hushed reports whether the quiet hours keep a candidate's session back.
func (s *search) hushed(c *candidate, fresh bool) (pause.Pause, bool) {
	p, quiet := s.quiet()
	if !quiet || !s.Quiet.Readers {
		return p, quiet
	}
	// Only its record says whose turn it is on started work: a reader may have been asked.
	known := fresh || s.Status.IsTodo(c.Issue.Status)
	return p, known && s.Team.Get(c.job.Persona).Access == job.Write
}
