package flow

import (
	"fmt"

	"hb/internal/job"
)

// This file holds what the rows of a summons do. Only a grave review changes the
// issue's phase. A row that does not answer leaves the summons to a later beat.

func countTry(s *step) { s.rec = s.rec.WithCall(*s.run.Job.Summons, 1, false) }

func takeTryBack(s *step) { s.rec = s.rec.WithCall(*s.run.Job.Summons, -1, false) }

func answer(s *step) {
	s.speaks = true
	s.rec = s.rec.WithCall(*s.run.Job.Summons, 0, true)
}

func offerRetry(s *step) {
	answer(s)
	s.ask = "Reply `" + s.facts.Config.Summons.Trigger + " retry` to run it again."
	switch s.outcome {
	case job.Stopped:
		s.note = fmt.Sprintf("The session ended early, because %s.", s.run.Stop)
	case job.Failed:
		s.note = s.noResult()
	}
}

func askSummoner(s *step) {
	answer(s)
	s.ask = "Put your answer in a new request."
}

func answerWithPull(s *step) {
	answer(s)
	s.pull = true
	if s.run.Work.Count == 0 { // the changes are an earlier session's, and people know of them
		s.notice = job.Notice{}
	}
}

func answerAndSendBack(s *step) {
	answer(s)
	s.proposal().Verdict = nil
	renewLimits(s)
}
