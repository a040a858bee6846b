package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"hb/heartbeat/job"
	"hb/templates"
)

// comment is the report. The limits on its parts add up to less than GitHub's on the whole.
func (v *verdict) comment() string {
	run, out := v.Run, v.Secrets.Outgoing
	page := templates.Report{Outcome: string(v.outcome), Note: v.note, Ask: v.ask}
	if v.mention && len(v.Config.Board) > 0 {
		page.Mention = "@" + strings.Join(v.Config.Board, " @")
	}
	if run.Job.Chore != "" {
		return page.String()
	}

	page.Beat, page.Footer = v.rec.Beats, v.footer()
	if v.wait.For == job.Timer && run.Job.Summons == nil {
		page.Ask = "hb tries again after " + v.wait.Until.UTC().Format("15:04 MST") + "."
	}
	if r := run.Result(); r != nil {
		page.Summary, page.NextSteps = out(r.Summary, 12_000), out(list(r.NextSteps), 4000)
		switch r.Outcome {
		case job.Blocked, job.Escalate:
			page.Question = out(r.Question, 4000)
		case job.Plan:
			page.Plan = out(r.Plan, 28_000)
		}
	}
	var lines []string
	for _, part := range v.parts {
		lines = append(lines, part.Title)
	}
	page.Parts = out(list(lines), 3000)

	if work := run.Work; work.Count > 0 {
		lines = nil
		for _, c := range work.Commits {
			lines = append(lines, fmt.Sprintf("%.7s %s", c.ID, c.Subject))
		}
		if more := work.Count - len(work.Commits); more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		page.Commits, page.Branch = out(list(lines), 4000), work.Target
	}
	if v.pull {
		page.Pull = job.PullLink
	}
	page.Verify = v.verified()
	if len(run.RefusedHosts) > 0 {
		page.Sandbox = out(v.Config.Sandbox.Refusal(run.RefusedHosts)+".", 3000)
	}
	return page.String()
}

func (v *verdict) verified() string {
	verify := v.Run.Verify
	switch {
	case verify == nil:
		return ""
	case verify.Passed:
		return v.Secrets.Outgoing("**Verify** passed: "+code(verify.Command), 1000)
	}
	return v.Secrets.Outgoing("**Verify** failed: "+code(verify.Command)+"\n\n"+templates.Fence(verify.Output), 8000)
}

func (v *verdict) footer() string {
	j := v.Run.Job
	harness := j.Harness
	if j.Model != "" {
		harness += " (" + j.Model + ")"
	}
	return fmt.Sprintf("%s · %s · %s · %s", j.Persona, harness, time.Duration(v.Run.Seconds())*time.Second, v.Run.Usage().Cost())
}

func (v *verdict) pullRequest() *job.PullEffect {
	r := v.Run.Result()
	page := templates.Pull{Summary: v.Secrets.Outgoing(r.Summary, 30_000), Verify: v.verified(), Issue: v.Issue.Number, Footer: v.footer()}
	return &job.PullEffect{Base: v.Run.Job.Base, Title: cmp.Or(v.title(r.Title), v.title(v.Run.Job.Title)), Body: page.String()}
}

func (v *verdict) title(text string) string {
	return job.OneLine(v.Secrets.Outgoing(job.OneLine(text), 200))
}

func code(text string) string { return "`" + strings.ReplaceAll(job.OneLine(text), "`", "'") + "`" }

func list(items []string) string {
	var b strings.Builder
	for _, item := range items {
		if item = job.OneLine(item); item != "" {
			b.WriteString("- " + item + "\n")
		}
	}
	return strings.TrimSuffix(b.String(), "\n")
}
