package flow

import (
	"cmp"

	"hb/internal/job"
)

// An Event is something that has happened to an issue.
type Event string

// Events on GitHub, or of the clock, that wake an issue.
const (
	Replied      Event = "reply"
	PlanApproved Event = "/hb approve"
	Released     Event = "released" // a person removed the blocked label, reopened the issue, or moved it back to Todo
	Feedback     Event = "feedback"
	Conflicted   Event = "conflict"
	ChecksFailed Event = "failed check"
	ReviewDue    Event = "not reviewed"
	PartsClosed  Event = "parts closed"
	RetryDue     Event = "time"
)

// SessionStarted is the taking of the lease for a session.
const SessionStarted Event = "session"

// Events that a job without a session settles.
const (
	Labelled       Event = "labelled"        // it has the queue's label, and is not on the board
	CardDisplaced  Event = "card displaced"  // by the Project's automation
	PartsDisplaced Event = "parts displaced" // likewise
	FollowedUp     Event = "reply after auto-close"
	OutsiderEdited Event = "outsider's edit"
	LimitReached   Event = "limit"
	RunnerDied     Event = "runner died"
	PullMerged     Event = "merged"
	MoreWanted     Event = "merged and reopened"
	PartlyMerged   Event = "merged as a part" // a person took the closing keyword out
	PullClosed     Event = "closed unmerged"
	PullRefused    Event = "pull request refused" // GitHub will not open it
	LeaveAsked     Event = "/hb leave"
	Unchanged      Event = "no longer due"
	Retried        Event = "/hb retry"
	Rechecked      Event = "/hb retry, with the work done"
	PersonLeft     Event = "person left" // after `hb attach`
	SummonsRefused Event = "declined"
)

// What the checks of a pull request lead to, once nothing wakes its author or its reviewer.
const (
	RerunDue     Event = "not at fault" // the author has seen the failures, and changed nothing
	StillFailing Event = "still failing"
	UndraftDue   Event = "nothing grave"
	ChecksPassed Event = "checks passed" // or hb has stopped waiting for them
	Recovered    Event = "passing again" // after StillFailing
)

// What happens to a pull request on its way to the merge.
const (
	HeadSeen          Event = "someone's commit"
	ConsentGiven      Event = "consent"
	ConsentRefused    Event = "consent refused"
	ConsentEnded      Event = "consent ended"
	WaitChanged       Event = "another wait"
	Updated           Event = "updated" // without a model
	Unmergeable       Event = "will not merge"
	Clashed           Event = "fails when merged"
	MergeDelayed      Event = "not merged yet"
	LowerGone         Event = "lower part gone"
	LowerMisfit       Event = "lower parts clash"
	Contained         Event = "merged with an upper part"
	MisplacedFeedback Event = "feedback for a lower part"
)

// What happens to a parent issue's parts.
const (
	PartsBegun   Event = "sub-issues begun" // which people made
	PartsChanged Event = "parts changed"
	PartsTried   Event = "parts tried together"
	PartsReady   Event = "parts ready"
	PartsLanded  Event = "parts landed"
)

// The ways in which a session ends without a result that counts.
const (
	Overruled   Event = "overruled"    // a person closed the issue or moved its card meanwhile
	SetAside    Event = "set aside"    // the same, when it has a pull request
	PushRefused Event = "push refused" // the work cannot go on the branch
	Unavailable Event = "unavailable"  // the model was out of reach, or setup failed
	Stopped     Event = "stopped"      // by a person
	Interrupted Event = "interrupted"  // by a signal, or the loss of the lease
	Unverified  Event = "unverified"   // the same, between the result and the end of verify
	Died        Event = "died"         // hb died under it
	Failed      Event = "no result"
)

// The results of a session.
const (
	Progressed    Event = "progress" // also done, if verify failed
	Asked         Event = "question"
	Planned       Event = "plan"
	Routed        Event = "route"
	Escalated     Event = "escalate"
	Advised       Event = "advice" // the answer to an escalation
	Split         Event = "split"
	Proposed      Event = "done"
	Revised       Event = "done again" // there is a pull request already
	Submitted     Event = "done, to be checked"
	BaseFailed    Event = "base fails"
	Objected      Event = "grave points"
	Judged        Event = "verdict"   // nothing grave, or the last review that the limit allows
	ChangedNone   Event = "no change" // a writer has nothing to propose
	Answered      Event = "answer"    // a reader is done
	Drafted       Event = "draft"
	NoReplyNeeded Event = "no reply needed"
)

// A Row says what an event leads to.
type Row struct {
	From   []job.Phase // nil for any
	On     Event
	To     job.Phase // "" to stay
	Reason job.Reason
	// Outcome is how the job is logged and reported.
	Outcome job.Outcome
	Notice  job.NoticeKind
	do      func(*step) // the other changes to the record, and the writes to GitHub
}

// fulfilled, as a Row's Reason, clears the reason for the next session. An empty one keeps it.
const fulfilled job.Reason = "-"

func in(phases ...job.Phase) []job.Phase { return phases }

// Table holds the rows of each kind of job. The first that fits the phase and the event applies.
func Table(kind job.Kind) []Row {
	const (
		queued, working, retrying = job.PhaseQueued, job.PhaseWorking, job.PhaseRetrying
		asking, planned, split    = job.PhaseAsking, job.PhasePlanned, job.PhaseSplit
		checking, waiting, left   = job.PhaseChecking, job.PhaseWaiting, job.PhaseLeft
		landing                   = job.PhaseLanding
		ready, answered, done     = job.PhaseReady, job.PhaseAnswered, job.PhaseDone
	)
	switch kind {
	case job.BoardJob:
		return []Row{
			{From: in(planned), On: PlanApproved, To: queued, Reason: job.Approved, do: approvePlan},
			{From: in(planned), On: Replied, To: queued, Reason: job.Revise, do: renewLimits},
			{On: Replied, To: queued, Reason: job.Replied, do: renewLimits},
			{From: in(asking, checking, waiting, ready, answered, done), On: Released, To: queued, do: carryOn},
			{From: in(asking), On: Feedback, To: queued, Reason: job.Feedback, do: renewLimits},
			{From: in(checking, waiting, ready), On: Feedback, To: queued, Reason: job.Feedback, do: countRound},
			{From: in(checking, waiting, ready), On: Conflicted, To: queued, Reason: job.Conflict, do: countRound},
			{From: in(checking, ready), On: ChecksFailed, To: queued, Reason: job.ChecksFail, do: countRound},
			{From: in(checking), On: ReviewDue, To: queued, Reason: job.Reviewing},
			{From: in(split), On: PartsClosed, To: queued, Reason: job.PartsClosed},
			{From: in(retrying), On: RetryDue, To: queued},

			{From: in(queued), On: SessionStarted, To: working, do: countSession},

			{From: in(working), On: Overruled, To: queued, Outcome: job.Stopped, do: leaveCard},
			{From: in(working), On: SetAside, To: ready, Outcome: job.Stopped, do: leaveCard},
			{From: in(working, waiting, checking, ready, landing), On: PushRefused, To: asking, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askAboutPush},
			{From: in(working), On: Unavailable, To: retrying, Outcome: job.Unavailable, do: putCardBack},
			{From: in(working), On: Stopped, To: asking, Outcome: job.Stopped, do: waitAfterStop},
			{From: in(working), On: Interrupted, To: queued, Outcome: job.Stopped, do: sayCutShort},
			{From: in(working), On: Unverified, To: queued, Outcome: job.Stopped, do: sayCutShort},
			{From: in(working), On: Died, To: retrying, Outcome: job.Failed, do: retryAtOnce},
			{From: in(working), On: Failed, To: retrying, Outcome: job.Failed, do: backOff},

			{From: in(working, waiting), On: Progressed, To: queued, Reason: job.Continue, Outcome: job.Progress, do: countStall},
			{From: in(working), On: Asked, To: asking, Reason: fulfilled, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askPeople},
			{From: in(working), On: Planned, To: planned, Reason: fulfilled, Outcome: job.Plan, Notice: job.NoticePlan, do: askForApproval},
			{From: in(working), On: Routed, To: queued, Reason: fulfilled, Outcome: job.Route, do: handOver},
			{From: in(working), On: Escalated, To: queued, Reason: fulfilled, Outcome: job.Escalate, do: consult},
			{From: in(working), On: Advised, To: queued, Reason: job.Answered, Outcome: job.Done, do: handBack},
			{From: in(working), On: Split, To: split, Reason: fulfilled, Outcome: job.Split, do: createParts},
			{From: in(working, waiting), On: Proposed, To: ready, Reason: fulfilled, Outcome: job.Done, Notice: job.NoticePull, do: propose},
			{From: in(working, waiting), On: Revised, To: ready, Reason: fulfilled, Outcome: job.Done, Notice: job.NoticePull, do: propose},
			{From: in(working, waiting), On: Submitted, To: checking, Reason: fulfilled, Outcome: job.Done, do: submit},
			{From: in(working, waiting), On: BaseFailed, To: waiting, Reason: fulfilled, Outcome: job.Held, Notice: job.NoticeBlocked, do: awaitBase},
			{From: in(waiting, checking, ready, landing), On: Interrupted, Outcome: job.Stopped, do: verifyLater},
			{From: in(working), On: Objected, To: queued, Reason: job.Mend, Outcome: job.Reviewed, do: sendBack},
			{From: in(working), On: Judged, To: checking, Reason: fulfilled, Outcome: job.Reviewed, do: keepVerdict},
			{From: in(working, waiting), On: ChangedNone, To: answered, Reason: fulfilled, Outcome: job.Done, do: leaveForReview},
			{From: in(working), On: Answered, To: answered, Reason: fulfilled, Outcome: job.Done, do: moveToDone},

			{From: in(checking), On: RerunDue, Outcome: job.Checking, do: rerun},
			{From: in(checking), On: StillFailing, To: asking, Reason: job.ChecksFail, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askAboutChecks},
			{From: in(asking), On: Recovered, To: checking, Reason: fulfilled, Outcome: job.Checking, do: unblock},
			{From: in(checking, ready, landing), On: UndraftDue, Outcome: job.Checking, do: undraft},
			{From: in(checking), On: ChecksPassed, To: ready, Outcome: job.Ready, Notice: job.NoticePull, do: handToPeople},
			{From: in(left), On: Retried, To: queued, Outcome: job.Queued, do: resume},
			{From: in(queued, retrying, asking, checking, left), On: Rechecked, To: checking, Reason: fulfilled, Outcome: job.Checking, do: recheck},
			{On: Unchanged, Outcome: job.Noted},

			{From: in(working), On: LowerMisfit, To: retrying, Outcome: job.Unavailable, do: waitForLowerParts},
			{From: in(checking, ready, landing), On: LowerMisfit, Outcome: job.Stopped, do: updateLater},
			{From: in(checking, ready, landing), On: Updated, Outcome: job.Updated, do: noteUpdate},
			{From: in(checking, waiting, ready, landing), On: Unmergeable, To: queued, Reason: job.Conflict, Outcome: job.Progress, do: sendBackToMerge},
			{From: in(checking, ready, landing), On: Clashed, To: queued, Reason: job.Clash, Outcome: job.Progress, do: sendBackToMerge},
			{From: in(checking, ready, landing), On: LowerGone, To: asking, Reason: job.Continue, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askAboutLower},
			{From: in(checking, ready, landing), On: Contained, To: done, Reason: fulfilled, Outcome: job.Merged, do: closeContained},
			{From: in(checking, ready, landing), On: MisplacedFeedback, Outcome: job.Noted, do: forward},

			{From: in(checking, ready), On: HeadSeen, Outcome: job.Noted, do: seeHead},
			{From: in(checking, ready), On: ConsentGiven, To: landing, Outcome: job.Landing, do: takeConsent},
			{On: ConsentRefused, Outcome: job.Declined, do: refuseConsent},
			{From: in(landing), On: ConsentEnded, To: ready, Outcome: job.Withdrawn, Notice: job.NoticeBlocked, do: withdraw},
			{From: in(landing), On: WaitChanged, Outcome: job.Landing, Notice: job.NoticeBlocked, do: sayWait},
			{From: in(landing), On: MergeDelayed, Outcome: job.Landing, do: delayMerge},

			{From: in(queued), On: PartsBegun, To: split, Reason: fulfilled, Outcome: job.Noted, do: adoptParts},
			{From: in(split), On: PartsChanged, Outcome: job.Noted, do: listParts},
			{From: in(split), On: PartsTried, Outcome: job.Checking, do: noteTrial},
			{From: in(split), On: PartsReady, Outcome: job.Ready, Notice: job.NoticeEpic, do: announceParts},
			{From: in(split), On: ConsentGiven, Outcome: job.Landing, do: takeEpicConsent},
			{From: in(split), On: ConsentEnded, Outcome: job.Withdrawn, do: withdrawEpicConsent},
			{From: in(split), On: PartsLanded, Outcome: job.Merged, Notice: job.NoticeLanded, do: sayLanded},

			{On: LeaveAsked, To: left, Outcome: job.Left, do: leave},
			{From: in(checking, ready), On: PullRefused, To: asking, Reason: job.Continue, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askAboutPull},
			{On: Labelled, Outcome: job.Queued, do: joinBoard},
			{From: in(queued, retrying, asking, planned, split, checking, waiting, ready, landing), On: CardDisplaced, Outcome: job.Repaired, do: restoreColumn},
			{From: in(split), On: PartsDisplaced, Outcome: job.Repaired, do: requeueParts},
			{From: in(answered), On: FollowedUp, To: queued, Reason: job.Replied, Outcome: job.Repaired, do: reopen},
			{On: OutsiderEdited, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askToVouch},
			{From: in(queued, retrying), On: LimitReached, To: asking, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: park},
			{From: in(working), On: RunnerDied, To: retrying, Outcome: job.Failed, do: countDeadSession},
			{On: RunnerDied, Outcome: job.Repaired, do: closeDeadSession},
			{On: PullMerged, To: done, Reason: fulfilled, Outcome: job.Merged, do: complete},
			{On: MoreWanted, To: queued, Reason: fulfilled, Outcome: job.Merged, do: retireBranch},
			{On: PartlyMerged, To: asking, Reason: fulfilled, Outcome: job.Merged, Notice: job.NoticeBlocked, do: askWhatRemains},
			{On: PullClosed, To: asking, Reason: fulfilled, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askAfterClose},
		}
	case job.SummonsJob:
		return []Row{
			{On: SessionStarted, do: countTry},
			{On: PullRefused, Outcome: job.Blocked, Notice: job.NoticeBlocked},
			{On: SummonsRefused, Outcome: job.Declined, do: answer},
			{On: PushRefused, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: offerRetry},
			{On: Unavailable, Outcome: job.Unavailable, do: takeTryBack},
			{On: Stopped, Outcome: job.Stopped, do: offerRetry},
			{On: Overruled, Outcome: job.Stopped, do: offerRetry},
			{On: Interrupted, Outcome: job.Stopped},
			{On: Died, Outcome: job.Stopped},
			{On: Failed, Outcome: job.Failed, do: offerRetry},
			{On: Unverified, Outcome: job.Progress, do: offerRetry},
			{On: Progressed, Outcome: job.Progress, do: offerRetry},
			{On: Asked, Outcome: job.Blocked, Notice: job.NoticeBlocked, do: askSummoner},
			{On: Proposed, Outcome: job.Done, Notice: job.NoticePull, do: answerWithPull},
			{From: in(checking, ready), On: Objected, To: queued, Reason: job.Mend, Outcome: job.Done, do: answerAndSendBack},
			{On: Objected, Outcome: job.Done, do: answer},
			{On: ChangedNone, Outcome: job.Done, do: answer},
			{On: Answered, Outcome: job.Done, do: answer},
		}
	case job.TriageJob:
		return []Row{
			{On: SessionStarted, do: countSession},
			{On: Unavailable, Outcome: job.Unavailable},
			{On: Overruled, Outcome: job.Stopped},
			{On: Interrupted, Outcome: job.Stopped},
			{On: Died, Outcome: job.Stopped},
			{On: Stopped, Outcome: job.Failed, Notice: job.NoticeCard, do: draftNothing},
			{On: Failed, Outcome: job.Failed, Notice: job.NoticeCard, do: draftNothing},
			{On: Drafted, Outcome: job.Drafted, Notice: job.NoticeCard, do: draft},
			{On: NoReplyNeeded, Outcome: job.Drafted, do: draft},
		}
	case job.AttachJob:
		return []Row{{On: PersonLeft, Outcome: job.Attached}}
	}
	return nil
}

// waitsFor says why an issue in that phase gets no session, while nothing wakes it. It is nil if hb has the move.
func waitsFor(f Facts) *job.Skip {
	switch rec := f.Record; rec.Phase {
	case job.PhaseRetrying:
		return job.Waiting.Because("its last session gave no result").LookAgainAt(rec.Until)
	case job.PhaseAsking:
		return job.NeedsPerson.Because("it needs an answer on the issue")
	case job.PhasePlanned:
		return job.NeedsPerson.Because("its plan awaits `/hb approve`")
	case job.PhaseSplit:
		return job.Waiting.Because("it waits for its sub-issues")
	case job.PhaseChecking:
		_, skip := checksStep(f)
		return cmp.Or(skip, job.Waiting.Because("its pull request is being checked"))
	case job.PhaseWaiting:
		return job.Waiting.Because("`verify` fails on its base, %s", rec.Base).LookAgainAt(nextTry(f))
	case job.PhaseLanding:
		return landingSkip(f)
	case job.PhaseLeft:
		return job.Waiting.Because("a person has taken it over; `/hb retry` gives it back")
	case job.PhaseReady:
		return job.Waiting.Because("its pull request awaits review").LookAgainAt(nextLook(f))
	case job.PhaseAnswered, job.PhaseDone:
		return job.Waiting.Because("it is finished, unless someone replies")
	}
	return nil
}
