package source

import (
	"encoding/json"
	"flag"
	"reflect"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"hb/heartbeat/flow"
	"hb/heartbeat/survey"
	"hb/internal/config"
	"hb/internal/job"
	"hb/persona"

	"pgregory.net/rapid"
)

// TestHistories plays random histories of one issue through all the sources, the
// table and the record, against a model of what people may expect.
func TestHistories(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "80", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
		}
	}
	const file = "version: 1\nrepo: acme/shop\nproject: acme/1\nqueue: {label: agent}\ntriage: {enabled: true}\n"
	cfg, err := config.Load(config.Source{FS: fstest.MapFS{"config.yaml": {Data: []byte(file)}}})
	if err != nil {
		t.Fatal(err)
	}
	team := persona.Team{
		{Name: "backend", Label: "backend", Access: job.Write, EscalatesTo: "ceo"},
		{Name: "ceo", Label: "ceo", Access: job.Read},
		{Name: "orchestrator", Default: true, Access: job.Read, EscalatesTo: "ceo"},
	}
	ran := map[job.Kind]int{}
	rapid.Check(t, func(t *rapid.T) {
		cfg := new(*cfg)
		cfg.Review = rapid.SampledFrom([]string{"", "ceo"}).Draw(t, "reviewer")
		h := &history{
			config: cfg, team: team, now: time.Unix(1_800_000_000, 0).UTC(), notes: survey.NewNotes(), ran: ran, mayStart: true,
			pulls: map[string]*job.Pull{}, summons: map[string]time.Time{},
		}
		h.is = job.Issue{
			Item: job.Item{Ref: job.Ref{Repo: cfg.Repos[0].Repo, Number: 1}, ID: "issue", Open: true, Labels: []string{"agent"}},
			Body: job.Post{Trusted: true}, Home: job.Home{DefaultBranch: "main"},
		}
		if rapid.Bool().Draw(t, "on the board") {
			h.is.Card, h.is.Status = "card", "Todo"
		}
		t.Repeat(map[string]func(*rapid.T){
			"beat": h.beat, "beat again": h.beat, "and again": h.beat, "once more": h.beat,
			"person": h.person, "summons": h.summon, "outsider": h.outsider, "pull request": h.pullRequest,
			"time": func(t *rapid.T) {
				h.now = h.now.Add(time.Duration(rapid.IntRange(1, 200).Draw(t, "minutes")) * time.Minute)
			},
		})
		h.settle(t)
	})
	for _, src := range All(nil) {
		if ran[src.Kind()] == 0 {
			t.Errorf("no history had a %s session", src.Kind())
		}
	}
}

// history is an issue on an ideal GitHub, and what the model expects of hb.
type history struct {
	config          *config.Config
	team            persona.Team
	is              job.Issue
	pulls           map[string]*job.Pull // by branch
	shared, private job.Record
	notes           *survey.Notes
	now             time.Time
	serial          int
	ran             map[job.Kind]int

	mayStart      bool                 // something has happened that calls for a session of the board
	unheard       bool                 // a trusted reply has reached no such session
	tainted       bool                 // an outsider has edited the request since it was queued
	sessions      int                  // of the board, since a person last stepped in
	summons       map[string]time.Time // the trusted ones that have no answer
	reviewed      string               // the last head that the reviewer gave a verdict on
	reviews       int
	outsiderActed bool // since the last draft
	drafts        int  // sessions of triage since the last trusted comment
}

func (h *history) record(kind job.Kind) *job.Record {
	if kind.Private() {
		return &h.private
	}
	return &h.shared
}

// read returns the facts of an issue with a record, and with the pull request of its branch.
func (h *history) read(is job.Issue, rec job.Record) Facts {
	for usedUp := true; usedUp; {
		is.Pull = h.pulls[rec.Branch(1)]
		rec, usedUp = flow.BranchUsedUp(rec, is)
	}
	return Facts{Config: h.config, Team: h.team, Now: h.now, Issue: is, Record: rec, Since: time.Unix(1, 0), Lacks: func(job.Job) error { return nil }}
}

// due is the first job that any source has, if the issue and its shared record were these.
func (h *history) due(is job.Issue, shared job.Record) (Facts, Decision, bool) {
	for _, src := range All(nil) {
		f := h.read(is, shared)
		if src.Kind().Private() {
			f = h.read(is, h.private)
		}
		if d := src.Admit(f); d.Skip == nil {
			return f, d, true
		}
	}
	return Facts{}, Decision{}, false
}

// dryRun is the session that a beat would run. It changes nothing.
func (h *history) dryRun(t *rapid.T) job.Job {
	is, rec := h.is, h.shared
	for range 30 {
		f, d, due := h.due(is, rec)
		if !due || d.Job.NeedsSession() {
			return d.Job
		}
		var err error
		is, rec, err = AfterChore(f, d)
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Fatal("the chores never end")
	return job.Job{}
}

// beat does chores until it has run one session, which must be the one that the dry run names.
func (h *history) beat(t *rapid.T) {
	announced := h.dryRun(t)
	for {
		h.checkNotes(t)
		f, d, due := h.due(h.is, h.shared)
		last := !due || d.Job.NeedsSession()
		if last && !sameJob(d.Job, announced) {
			t.Fatalf("the dry run named %+v, and the beat runs %+v", announced, d.Job)
		}
		if due {
			h.do(t, f, d)
		}
		if last {
			return
		}
	}
}

// sameJob overlooks the id of hb's last comment, which a dry run cannot know.
func sameJob(a, b job.Job) bool {
	a.Revision, b.Revision = nil, nil
	return reflect.DeepEqual(a, b)
}

// checkNotes makes sure that the survey's notes never hide a job of the board.
func (h *history) checkNotes(t *rapid.T) {
	d := board{}.Admit(h.read(h.is, h.shared))
	h.notes.Watch(h.is.Card, h.shared.Version > 0)
	picked := survey.Pick(survey.Snapshot{Items: []job.Item{h.is.Item}, Horizon: 1 << 20}, h.notes, h.config, h.now)
	if d.Skip != nil {
		h.notes.Add(h.is.Item, *d.Skip, h.now)
	} else if len(picked.Queue) == 0 && h.is.Card != "" {
		t.Fatalf("%+v is due, but the pick says: %s", d.Job, picked.Skipped[0].Skip.Why)
	}
}

// do carries a job from its lease to its delivery, unless its runner dies on the way.
func (h *history) do(t *rapid.T, f Facts, d Decision) {
	h.tick()
	j, run := d.Job, job.Run{ID: "run-" + h.id(), Job: d.Job, Started: h.now}
	rec, err := flow.Start(d.Record, run, 1)
	if err != nil {
		t.Fatal(err)
	}
	rec.Lease = &job.Lease{Run: run.ID, Expires: h.now.Add(h.config.Limits.Lease)}
	h.store(t, j.Kind, rec)
	h.notes.Forget(h.is.Item) // stands for the changes on the issue that a real job makes within the same second
	if j.NeedsSession() && !h.session(t, &run) {
		return
	}

	after := f.Flow()
	after.Issue, after.Record, after.Now = h.is, rec, h.now
	after.Issue.Pull = h.pulls[j.Branch]
	rec, err = flow.Finish(after, run)
	if err != nil {
		t.Fatal(err)
	}
	h.deliver(t, j, *rec.Pending)
	if j.Kind.MovesCard() {
		h.mayStart = h.mayStart || rec.Phase == "" || rec.Phase == job.PhaseQueued || rec.Phase == job.PhaseRetrying || rec.Phase == job.PhaseChecking
	} else if rec.Phase != d.Record.Phase {
		t.Fatalf("a %s job changed the phase to %s", j.Kind, rec.Phase)
	}
	h.store(t, j.Kind, flow.Delivered(rec, after.Issue, nil, h.now))
}

func (h *history) store(t *rapid.T, kind job.Kind, rec job.Record) {
	rec.Version = job.RecordVersion
	stored, _ := json.Marshal(rec)
	rec, err := job.DecodeRecord(stored)
	if err != nil {
		t.Fatal(err)
	}
	*h.record(kind) = rec
}

// deliver makes a job's effects, and checks that they are ones that its kind may have.
func (h *history) deliver(t *rapid.T, j job.Job, pending job.Delivery) {
	effects, column := pending.Effects, h.is.Status
	overruled := j.NeedsSession() && (column != h.config.Status.InProgress || !h.is.Open)
	for i, e := range effects {
		switch {
		case (e.Draft != nil) != j.Kind.Private():
			t.Fatalf("drafts are for triage, which writes nothing else: %+v", e)
		case (e.Card != nil) != (j.Kind.MovesCard() && i == len(effects)-1):
			t.Fatalf("only the board's jobs change the card, and they do it last: %+v", effects)
		case e.Comment != nil && !e.Comment.Renew && h.is.Has(e.Comment.Key):
			t.Fatalf("%s is said twice", e.Comment.Key)
		case e.Draft != nil:
			h.outsiderActed = false
		case e.Comment != nil && j.Summons != nil:
			delete(h.summons, j.Summons.Post)
		}
	}
	h.apply(j.Branch, effects...)
	if (overruled || column == "Backlog") && h.is.Status != column && j.Chore != job.Enqueue {
		t.Fatalf("a person left the card in %s, and hb moved it to %s", column, h.is.Status)
	}
	if j.Kind.MovesCard() && slices.Contains(h.is.Labels, h.config.Labels.Working) {
		t.Fatal("the working label is stuck")
	}
	if pending.Outcome == job.Unavailable {
		h.count(j, -1)
	}
	if pull := h.pulls[j.Branch]; pending.Notice.Kind == job.NoticePull && j.Kind.MovesCard() {
		unreviewed := h.config.Review != "" && h.reviewed != pull.Head && h.reviews < h.config.Limits.Issue.Reviews
		if unreviewed || len(pull.ChecksIn(job.CheckFailed)) > 0 {
			t.Fatalf("a pull request is called ready that is not reviewed and green: %+v", pull)
		}
	}
}

func (h *history) count(j job.Job, sessions int) {
	h.ran[j.Kind] += sessions
	switch {
	case j.Reason == job.Reviewing:
	case j.Kind == job.BoardJob:
		h.sessions += sessions
	case j.Kind == job.TriageJob:
		h.drafts += sessions
	}
}

// forbids says why a session may not run, if it may not.
func (h *history) forbids(j job.Job) string {
	switch board := j.Kind == job.BoardJob; {
	case j.Kind == job.SummonsJob && h.summons[j.Summons.Post].IsZero():
		return "no trusted person waits for this answer"
	case j.Kind == job.TriageJob && (!h.outsiderActed || j.Access != job.Untrusted):
		return "triage is for what outsiders have written, and trusts none of it"
	case j.Kind == job.TriageJob && h.drafts > h.config.Triage.Limits.Item:
		return "it has had too many drafts"
	case board && !h.mayStart:
		return "nothing calls for it"
	case board && h.tainted:
		return "an outsider has edited the request"
	case board && (!h.is.Open || h.is.Status == "Backlog" || h.is.OpenChildren > 0):
		return "the issue is not ready"
	case board && h.sessions > h.config.Limits.Issue.Sessions:
		return "it has had too many sessions without a person"
	}
	return ""
}

// session checks that this one may run, and reports whether its runner survives it.
func (h *history) session(t *rapid.T, run *job.Run) bool {
	j := run.Job
	h.count(j, 1)
	if why := h.forbids(j); why != "" {
		t.Fatalf("%s: %+v", why, j)
	}
	if j.Kind == job.BoardJob {
		h.mayStart, h.unheard = false, h.unheard && j.Reason == job.Reviewing
	}
	h.apply(j.Branch, flow.Opening(j, h.config)...)
	if rapid.IntRange(0, 4).Draw(t, "meanwhile") == 4 {
		h.person(t)
	}
	run.Launched, run.Attempt = true, &job.Attempt{Ending: job.Finished}
	switch rapid.IntRange(0, 9).Draw(t, "ending") {
	case 9:
		h.mayStart = h.mayStart || j.Kind == job.BoardJob
		return false
	case 8:
		run.Attempt.Ending = job.Crashed
	case 7:
		run.Attempt.Ending = job.ModelBusy
	default:
		run.Attempt.Result = &job.Result{
			Outcome: rapid.SampledFrom(j.Choices.Outcomes).Draw(t, "outcome"), Summary: "/hb approve @owner",
			Persona: rapid.SampledFrom(h.team.Names()).Draw(t, "persona"), Subtasks: []job.Subtask{{Title: "Part"}},
		}
		if j.Reason == job.Reviewing {
			run.Work.Start = h.pulls[j.Branch].Head
			run.Attempt.Result.Points = []job.Point{{Severity: rapid.SampledFrom(job.Severities()).Draw(t, "severity")}}
			h.reviewed, h.reviews = run.Work.Start, h.reviews+1
		}
		if len(j.Choices.Actions) > 0 {
			run.Attempt.Result.Action = rapid.SampledFrom(j.Choices.Actions).Draw(t, "action")
		}
	}
	if j.Access == job.Write && rapid.Bool().Draw(t, "commits") {
		run.Work = job.Work{Count: 1, Changed: 1, Target: j.Branch}
		if pull := h.pulls[j.Branch]; pull != nil {
			pull.Head, pull.Checks, pull.CheckCounts, pull.Conflicts = h.id(), nil, "", false
		}
	}
	return true
}

// settle checks that, left alone, hb comes to rest, and with nobody waiting for an answer.
func (h *history) settle(t *rapid.T) {
	for range 200 {
		h.now = h.now.Add(3 * time.Hour)
		if _, _, due := h.due(h.is, h.shared); due {
			h.beat(t)
			continue
		}
		// Queueing an edited issue while hb holds it does not count: that could be hb's own move.
		accepted := h.is.Body.Trusted || h.shared.Accepted == h.is.Digest()
		reachable := h.is.Open && accepted && h.is.OpenChildren == 0 && h.is.Status != "Backlog" && h.is.Status != "Done"
		if h.unheard && reachable {
			t.Fatalf("a reply is never answered: %+v", h.shared)
		}
		for post, at := range h.summons {
			if h.now.Sub(at) < job.SummonsLife {
				t.Fatalf("the summons %s is never answered", post)
			}
		}
		return
	}
	t.Fatal("hb never comes to rest")
}
