package flow

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"
)

var now = time.Unix(1_800_000_000, 0).UTC()

// factsIn is an issue In Progress, whose record is in that phase.
func factsIn(t *testing.T, phase job.Phase) Facts {
	cfg, err := config.Load(config.Source{FS: fstest.MapFS{"config.yaml": {Data: []byte("version: 1\nrepo: acme/shop\nproject: acme/1\n")}}})
	if err != nil {
		t.Fatal(err)
	}
	return Facts{
		Config: cfg, Now: now,
		Team:   persona.Team{{Name: "backend", Label: "backend", Access: job.Write, EscalatesTo: "ceo"}, {Name: "ceo", Label: "ceo", Access: job.Read}},
		Issue:  job.Issue{Item: job.Item{ID: "issue", Card: "card", Open: true, Status: "In Progress"}, Body: job.Post{Trusted: true}},
		Record: job.Record{Version: job.RecordVersion, Phase: phase, Beats: 1, Column: "In Progress", Touched: now.Add(-time.Hour)},
	}
}

// gist is the phase, the outcome, the notice and the writes that a record holds.
func gist(rec job.Record) string {
	words := []string{string(rec.Phase), string(rec.Pending.Outcome)}
	if kind := rec.Pending.Notice.Kind; kind != "" {
		words = append(words, "notice:"+string(kind))
	}
	for _, e := range rec.Pending.Effects {
		switch {
		case e.Pull != nil:
			words = append(words, "pull")
		case e.Part != nil:
			words = append(words, "part")
		case e.Comment != nil:
			words = append(words, "comment")
		case e.Draft != nil:
			words = append(words, "draft")
		case e.Card != nil:
			words = append(words, fmt.Sprintf("card:%s%v", e.Card.To, e.Card.Add))
		}
	}
	return strings.Join(words, " ")
}

// A change makes one case out of a plain one.
type change func(*Facts, *job.Run)

func result(outcome job.Outcome, files int) change {
	return func(_ *Facts, run *job.Run) {
		run.Attempt.Result = &job.Result{Outcome: outcome, Summary: "s", Persona: "ceo", Subtasks: []job.Subtask{{Title: "Part"}}}
		run.Work = job.Work{Count: files, Changed: files}
	}
}

func ending(e job.Ending, stop job.Stop) change {
	return func(_ *Facts, run *job.Run) { run.Attempt.Ending, run.Stop = e, stop }
}

func asSummons(_ *Facts, run *job.Run) {
	run.Job.Kind, run.Job.Summons = job.SummonsJob, &job.Summons{Post: "post", At: now}
}

func asTriage(_ *Facts, run *job.Run) {
	run.Job.Kind, run.Job.Revision, run.Job.Access = job.TriageJob, &job.Revision{}, job.Untrusted
}

func action(a job.Action) change {
	return func(_ *Facts, run *job.Run) { run.Attempt.Result.Action = a }
}

func proposed(f *Facts, _ *job.Run) { f.Record.Proposal = &job.Proposal{Author: "backend"} }

func TestSessions(t *testing.T) {
	done, crashed := result(job.Done, 1), ending(job.Crashed, "")
	closed := func(f *Facts, _ *job.Run) { f.Issue.Open = false }
	reader := func(_ *Facts, run *job.Run) { run.Job.Persona, run.Job.Access = "ceo", job.Read }
	consulted := func(f *Facts, run *job.Run) {
		run.Job.Reason, f.Record.Consultation = job.Consulted, &job.Consultation{From: "backend", To: "ceo"}
	}
	unverified := func(_ *Facts, run *job.Run) { run.Verify = &job.Verify{} }
	refused := func(_ *Facts, run *job.Run) { run.Work.Refused = "no" }
	twoFailures := func(f *Facts, _ *job.Run) { f.Record.Tally.Failures = 2 }
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"done":                   {[]change{done}, "ready done notice:pull pull comment card:In Review[]"},
		"done again":             {[]change{done, proposed}, "ready done notice:pull pull comment card:In Review[]"},
		"done with no change":    {[]change{result(job.Done, 0)}, "answered done comment card:In Review[]"},
		"a reader is done":       {[]change{result(job.Done, 0), reader}, "answered done comment card:Done[]"},
		"verify fails":           {[]change{done, unverified}, "queued progress comment card:In Progress[]"},
		"a signal before verify": {[]change{done, ending(job.Finished, job.Signal)}, "queued stopped comment card:In Progress[]"},
		"progress":               {[]change{result(job.Progress, 1)}, "queued progress comment card:In Progress[]"},
		"a question":             {[]change{result(job.Blocked, 0)}, "asking blocked notice:blocked comment card:In Progress[agent-blocked]"},
		"a plan":                 {[]change{result(job.Plan, 0)}, "planned plan notice:plan comment card:In Progress[agent-plan]"},
		"a route":                {[]change{result(job.Route, 0)}, "queued route comment card:Todo[ceo]"},
		"a split":                {[]change{result(job.Split, 0)}, "split split part comment card:Todo[]"},
		"an escalation":          {[]change{result(job.Escalate, 0)}, "queued escalate comment card:In Progress[]"},
		"nobody to escalate to":  {[]change{result(job.Escalate, 0), reader}, "asking blocked notice:blocked comment card:In Progress[agent-blocked]"},
		"advice":                 {[]change{result(job.Done, 0), reader, consulted}, "queued done comment card:In Progress[]"},
		"a refused push":         {[]change{done, refused}, "asking blocked notice:blocked comment card:In Progress[agent-blocked]"},
		"closed meanwhile":       {[]change{done, closed}, "queued stopped comment card:[]"},
		"closed with a pull":     {[]change{done, closed, proposed}, "ready stopped comment card:[]"},
		"no result":              {[]change{crashed}, "retrying failed comment card:In Progress[]"},
		"the third failure":      {[]change{crashed, twoFailures}, "asking failed notice:blocked comment card:In Progress[agent-blocked]"},
		"an outage":              {[]change{ending(job.ModelBusy, ""), twoFailures}, "retrying unavailable card:Todo[]"},
		"hb stop":                {[]change{ending(job.Interrupted, job.Asked)}, "asking stopped comment card:In Progress[agent-blocked]"},
		"a signal":               {[]change{ending(job.Interrupted, job.Signal)}, "queued stopped comment card:In Progress[]"},
		"hb died":                {[]change{ending(job.Crashed, job.Died)}, "retrying failed card:In Progress[]"},

		"summons: done":       {[]change{asSummons, done}, "queued done notice:pull pull comment"},
		"summons: a question": {[]change{asSummons, result(job.Blocked, 0)}, "queued blocked notice:blocked comment"},
		"summons: no result":  {[]change{asSummons, crashed}, "queued failed comment"},
		"summons: a signal":   {[]change{asSummons, ending(job.Interrupted, job.Signal)}, "queued stopped"},
		"summons: an outage":  {[]change{asSummons, ending(job.ModelBusy, "")}, "queued unavailable"},

		"triage: a draft":   {[]change{asTriage, result(job.Done, 0), action(job.Comment)}, "queued drafted notice:card draft"},
		"triage: no reply":  {[]change{asTriage, result(job.Done, 0), action(job.Nothing)}, "queued drafted draft"},
		"triage: no result": {[]change{asTriage, crashed}, "queued failed notice:card draft"},
		"triage: an outage": {[]change{asTriage, ending(job.ModelBusy, "")}, "queued unavailable"},
	} {
		f := factsIn(t, job.PhaseQueued)
		run := job.Run{ID: "a-run", Started: now, Launched: true, Attempt: &job.Attempt{Ending: job.Finished}}
		run.Job = job.Job{Kind: job.BoardJob, Persona: "backend", Access: job.Write, Column: "Todo", Base: "main"}
		for _, change := range c.changes {
			change(&f, &run)
		}
		var startErr error
		f.Record, startErr = Start(f.Record, run, 1)
		rec, err := Finish(f, run)
		if err := errors.Join(startErr, err); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := gist(rec); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestChores(t *testing.T) {
	for _, c := range []struct {
		phase job.Phase
		chore job.Chore
		want  string
	}{
		{job.PhaseQueued, job.Enqueue, "queued queued card:Todo[]"},
		{job.PhaseReady, job.Repair, "ready repaired card:In Progress[]"},
		{job.PhaseQueued, job.Park, "asking blocked notice:blocked comment card:In Progress[agent-blocked]"},
		{job.PhaseReady, job.TakeOver, "ready repaired card:[]"},
		{job.PhaseWorking, job.TakeOver, "retrying failed card:[]"},
		{job.PhaseReady, job.Complete, "done merged card:Done[]"},
		{job.PhaseAsking, job.Complete, "done merged card:Done[]"},
		{job.PhaseReady, job.Abandon, "asking blocked notice:blocked comment card:In Progress[agent-blocked]"},
	} {
		rec, err := Finish(factsIn(t, c.phase), job.Run{ID: "a-run", Job: job.Job{Kind: job.BoardJob, Chore: c.chore}})
		if err != nil {
			t.Errorf("%s in %s: %v", c.chore, c.phase, err)
		} else if got := gist(rec); got != c.want {
			t.Errorf("%s in %s:\n got %s\nwant %s", c.chore, c.phase, got, c.want)
		}
	}
}

func TestAnEventWithoutARowIsAnError(t *testing.T) {
	_, err := Start(job.Record{Phase: job.PhaseAsking}, job.Run{Job: job.Job{Kind: job.BoardJob}}, 1)
	if err == nil || !strings.Contains(err.Error(), `"session" in the phase "asking"`) {
		t.Errorf("got %v", err)
	}
}

func TestWake(t *testing.T) {
	says := func(text string, trusted bool) func(*Facts) {
		return func(f *Facts) {
			f.Record.Report = "plan"
			f.Issue.Posts = []job.Post{{ID: "1", Key: "plan", Trusted: true, At: now}, {ID: "2", Text: text, Trusted: trusted, At: now}}
		}
	}
	pull := func(p job.Pull) func(*Facts) {
		p.Open, p.Head = true, "head"
		return func(f *Facts) { f.Issue.Pull, f.Record.Proposal = &p, &job.Proposal{} }
	}
	failed := []job.Check{{Name: "test", State: job.CheckFailed}}
	comment := func(text string) []job.Post { return []job.Post{{ID: "c", Trusted: true, At: now, Text: text}} }
	nothing := func(*Facts) {}
	for _, c := range []struct {
		phase    job.Phase
		happened func(*Facts)
		want     string // the reason for the session, or what the issue waits for
	}{
		{job.PhaseQueued, nothing, "new"},
		{job.PhaseQueued, func(f *Facts) { f.Issue.Status = "Backlog" }, "it is in Backlog"},
		{job.PhaseQueued, says("/hb stop", true), "a person said `/hb stop`; it carries on after a reply"},
		{job.PhaseAsking, nothing, "it needs an answer on the issue"},
		{job.PhaseAsking, says("blue", false), "it needs an answer on the issue"},
		{job.PhaseAsking, says("/hb ceo what now?", true), "it needs an answer on the issue"},
		{job.PhaseAsking, says("blue", true), "replied"},
		{job.PhaseAsking, func(f *Facts) {
			f.Issue.History = []job.Change{{Kind: job.Unlabeled, Name: "agent-blocked", Trusted: true}}
		}, "continue"},
		{job.PhasePlanned, says("/hb approve", false), "its plan awaits `/hb approve`"},
		{job.PhasePlanned, says("/hb approve", true), "approved"},
		{job.PhasePlanned, says("/hb approve but shorter", true), "revise"},
		{job.PhaseSplit, func(f *Facts) { f.Issue.OpenChildren = 1 }, "it waits for its sub-issues"},
		{job.PhaseSplit, nothing, "sub-issues"},
		{job.PhaseRetrying, func(f *Facts) { f.Record.Until = now.Add(time.Second) }, "its last session gave no result"},
		{job.PhaseRetrying, func(f *Facts) { f.Record.Until, f.Forced = now.Add(time.Second), true }, "new"},
		{job.PhaseRetrying, func(f *Facts) { f.Record.Until = now }, "new"},
		{job.PhaseReady, pull(job.Pull{}), "its pull request awaits review"},
		{job.PhaseReady, pull(job.Pull{Comments: comment("Why?")}), "feedback"},
		{job.PhaseReady, pull(job.Pull{Comments: comment("@teammate why?")}), "its pull request awaits review"},
		{job.PhaseReady, pull(job.Pull{PullState: job.PullState{Conflicts: true}, Checks: failed}), "conflict"},
		{job.PhaseReady, pull(job.Pull{Checks: failed}), "checks"},
		{job.PhaseReady, pull(job.Pull{Checks: []job.Check{{Name: "test", State: job.CheckCancelled}}}), "its pull request awaits review"},
		{job.PhaseAsking, pull(job.Pull{Checks: failed}), "it needs an answer on the issue"},
		{job.PhaseAsking, pull(job.Pull{Comments: comment("Use blue.")}), "feedback"},
		{job.PhaseLeft, says("blue", true), "a person has taken it over; `/hb retry` gives it back"},
		{job.PhaseReady, func(f *Facts) {
			says("/hb stop", true)(f)
			f.Issue.Status, f.Issue.History = "Todo", []job.Change{{Kind: job.Moved, Name: "Todo", Trusted: true, At: now.Add(-time.Minute)}}
		}, "a person said `/hb stop`; it carries on after a reply"},
		{job.PhaseAnswered, nothing, "it is finished, unless someone replies"},
		{job.PhaseDone, func(f *Facts) { f.Issue.History = []job.Change{{Kind: job.Reopened, Trusted: true, At: now}} }, "continue"},
	} {
		f := factsIn(t, c.phase)
		c.happened(&f)
		rec, skip := Wake(f)
		got := string(rec.Reason)
		if skip != nil {
			got = skip.Why
		}
		if got != c.want || skip == nil && rec.Phase != job.PhaseQueued {
			t.Errorf("in %s: got %q in %s, want %q", c.phase, got, rec.Phase, c.want)
		}
	}
}

func TestARefusedPullRequestIsReported(t *testing.T) {
	f := factsIn(t, job.PhaseWorking)
	run := job.Run{ID: "a-run", Job: job.Job{Kind: job.BoardJob, Access: job.Write}, Attempt: &job.Attempt{}}
	result(job.Done, 1)(&f, &run)
	f.Record, _ = Finish(f, run)
	passing, lasting := errors.New("GitHub: not accessible"), errors.New("GitHub: No commits between main and hb/issue-1")
	if GivesUpPull(f, passing) || !GivesUpPull(f, lasting) {
		t.Error("only a lasting cause ends the tries at once")
	}
	f.Record.Pending.Refusals = mostPullRefusals
	if !GivesUpPull(f, passing) {
		t.Error("the tries never end")
	}
	rec, err := WithoutPull(f, lasting)
	if want := "asking blocked notice:blocked comment card:In Progress[agent-blocked]"; err != nil || gist(rec) != want || rec.Proposal != nil {
		t.Fatalf("got %s, %v", gist(rec), err)
	}
	if text := rec.Pending.Effects[0].Comment.Text; !strings.Contains(text, "would not open it. GitHub: No commits between") {
		t.Errorf("the report is %s", text)
	}
}
