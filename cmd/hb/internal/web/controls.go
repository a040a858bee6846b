package web

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"hb/heartbeat/pause"
	"hb/internal/job"
)

const longestReason = 200

// controls registers the buttons that the Work and Settings pages share.
func (s *Site) controls() {
	back := func(req *http.Request) string {
		if req.FormValue("back") == "work" {
			return "work"
		}
		return "settings"
	}
	s.act("/pause", func(req *http.Request) (next, said string, err error) {
		why := job.OneLine(req.FormValue("why"))
		length, err := time.ParseDuration(cmp.Or(req.FormValue("for"), "0"))
		if err != nil || length < 0 || len([]rune(why)) > longestReason {
			return back(req), "", fmt.Errorf("give a length of time, such as 2h, and a reason of at most %d characters", longestReason)
		}
		_, err = s.Machine().Pauses().Set(req.Context(), pause.ByOperator(why, length), 0)
		return back(req), "No more work starts here. A running session goes on to its end.", err
	})
	s.act("/unpause", func(req *http.Request) (next, said string, err error) {
		err = s.Machine().Pauses().Lift()
		s.BeatNow("the pause was ended")
		return back(req), "The pause has ended.", err
	})
	s.act("/beat", func(req *http.Request) (next, said string, err error) {
		if p, halted, _ := s.Machine().Halt(); halted {
			return back(req), "", fmt.Errorf("no work starts now: %s", p)
		}
		s.BeatNow("the page")
		return back(req), "A beat starts as soon as a slot is free.", nil
	})
}
