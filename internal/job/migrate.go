package job

import (
	"encoding/json"
	"slices"
	"time"
)

// DecodeRecord reads a record in this hb's format or an earlier one. A newer one keeps its Version, so that the caller can refuse it.
func DecodeRecord(data []byte) (Record, error) {
	var rec Record
	err := json.Unmarshal(data, &rec)
	if rec.Version == 2 { // format 3 only adds phases and fields
		rec.Version = RecordVersion
	}
	if err != nil || rec.Version != 1 {
		return rec, err
	}
	var old recordV1
	err = json.Unmarshal(data, &old)
	return old.upgrade(rec), err
}

// recordV1 is what format 1 had in place of a phase and a proposal. The other fields have kept their names.
type recordV1 struct {
	Wait struct {
		For   string    `json:"for"`
		Key   string    `json:"key"`
		Until time.Time `json:"until"`
	} `json:"wait"`
	Proposed bool   `json:"proposed"`
	Author   string `json:"author"`
}

func (old recordV1) upgrade(rec Record) Record {
	rec.Version, rec.Report, rec.Until = RecordVersion, old.Wait.Key, old.Wait.Until
	rec.Phase = old.phase(rec)
	if old.Proposed {
		rec.Proposal = &Proposal{Author: old.Author} // the next job learns its id
	}
	if p := rec.Pending; p != nil {
		switch {
		case p.Outcome == Attached:
			p.Kind = AttachJob
		case p.Kind == "":
			p.Kind = BoardJob
		}
		p.Notice = noticeV1(rec)
	}
	return rec
}

func (old recordV1) phase(rec Record) Phase {
	unfinished, _ := rec.Unfinished()
	_, reportedBySession := rec.Session(old.Wait.Key)
	onBoard := rec.Column != "" || slices.ContainsFunc(rec.Sessions, func(s Session) bool { return s.Kind == BoardJob })
	switch waitsFor := old.Wait.For; {
	case waitsFor == "" && unfinished.Kind == BoardJob:
		return PhaseWorking
	case waitsFor == "" && onBoard:
		return PhaseQueued
	case waitsFor == "reply" && !reportedBySession && rec.Generation > 0: // only noting a merge ends so without a session
		return PhaseDone
	}
	return map[string]Phase{
		"timer": PhaseRetrying, "answer": PhaseAsking, "approval": PhasePlanned, "sub-issues": PhaseSplit, "review": PhaseReady, "reply": PhaseAnswered,
	}[old.Wait.For]
}

// noticeV1 is what format 1 would have told once its pending report was sent.
func noticeV1(rec Record) Notice {
	p := rec.Pending
	opensPull := slices.ContainsFunc(p.Effects, func(e Effect) bool { return e.Pull != nil })
	proposesAction := slices.ContainsFunc(p.Effects, func(e Effect) bool { return e.Draft != nil && e.Draft.Action != Nothing })
	switch {
	case p.Kind == TriageJob && (proposesAction || p.Outcome == Failed):
		return Notice{Kind: NoticeCard}
	case p.Kind == SummonsJob && p.Outcome == Blocked:
		return Notice{Kind: NoticeBlocked}
	case p.Kind == SummonsJob && opensPull:
		return Notice{Kind: NoticePull}
	case p.Kind != BoardJob || rec.Report != p.Run:
	case rec.Phase == PhaseAsking && p.Outcome != Stopped:
		return Notice{Kind: NoticeBlocked}
	case rec.Phase == PhasePlanned:
		return Notice{Kind: NoticePlan}
	case rec.Phase == PhaseReady && p.Outcome == Done && rec.Tally.Rounds == 0:
		return Notice{Kind: NoticePull}
	}
	return Notice{}
}

// NoticeOfRunV1 is the notice of a job that format 1 of the outbox holds. It is
// needed if hb died after giving the lease back, when the record no longer has the report.
func NoticeOfRunV1(run Run, outcome Outcome) Notice {
	j, result := run.Job, run.Result()
	proposesAction := outcome == Drafted && result != nil && result.Action != Nothing
	onOpenPull := j.Pull != 0 || slices.Contains([]Reason{Feedback, ChecksFail, Conflict}, j.Reason)
	switch {
	case j.Kind == TriageJob && (proposesAction || outcome == Failed):
		return Notice{Kind: NoticeCard}
	case outcome == Blocked:
		return Notice{Kind: NoticeBlocked}
	case outcome == Plan:
		return Notice{Kind: NoticePlan}
	case outcome == Done && j.Access == Write && run.Work.Changed > 0 && !onOpenPull:
		return Notice{Kind: NoticePull}
	}
	return Notice{}
}

// KindV1 is the kind of a job that format 1 of the outbox holds. That format
// wrote "recovery" over the source of a job that a later beat took up.
func KindV1(j Job) Kind {
	switch {
	case j.Revision != nil:
		return TriageJob
	case j.Summons != nil:
		return SummonsJob
	case j.Chore == Attach:
		return AttachJob
	}
	return BoardJob
}
