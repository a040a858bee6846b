package queue

import (
	"slices"

	"hb/heartbeat/job"
	"hb/persona"
)

// vouch lets an outsider's words through only if a trusted person queued the
// issue after they were last changed.
func (r Rules) vouch(is job.Issue, rec job.Record) *job.Skip {
	rename, renamed := is.Last(func(c job.Change) bool { return c.Kind == job.Renamed })
	if is.Body.Trusted && (!renamed || rename.Trusted) || rec.Vouched == is.Digest() {
		return nil
	}
	// hb often shares a trusted login, so its own labels and moves must not
	// count: nothing does that is older than its last write.
	_, queued := is.Last(func(c job.Change) bool {
		return r.queues(c) && c.At.After(is.Body.Edited) && c.At.After(rename.At) && c.At.After(rec.Touched)
	})
	if queued {
		return nil
	}
	return &job.Skip{Standing: job.Stuck, Why: "someone without write access wrote or changed it; read it, then queue it again by its label, assignee or column"}
}

// queues reports whether the change is a trusted person's way of saying "work on this".
func (r Rules) queues(c job.Change) bool {
	if !c.Trusted || c.Automated {
		return false
	}
	switch c.Kind {
	case job.Labeled:
		return job.SameName(c.Name, r.Queue.Label) ||
			slices.ContainsFunc(r.Team, func(p persona.Persona) bool { return job.SameName(c.Name, p.Label) })
	case job.Moved:
		return r.workable(c.Name)
	}
	return c.Kind == job.Assigned
}
