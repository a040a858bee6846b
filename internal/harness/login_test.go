package harness

import (
	"strings"
	"testing"
	"time"

	"hb/internal/job"
	"hb/internal/sim/model"
)

// The user's own harness renews the login, and its provider refuses the old token before the new one is stored.
func TestSessionOutlivesALateToken(t *testing.T) {
	t.Parallel()
	x := newSubject(t, "claude")
	x.Sandbox.Env = x.Sandbox.Env.Without("CLAUDE_CODE_OAUTH_TOKEN")
	file, login := (&model.Subscription{Harness: "claude"}).Stored(time.Hour)
	x.write(x.userHome, file, login)
	x.play("shell echo The first half.", "fail login")
	record := x.OnEvent
	x.OnEvent = func(e job.Event) {
		record(e)
		switch {
		case strings.Contains(e.Text, "echo The first half."):
			x.write(x.userHome, file, strings.Replace(login, model.FirstToken, "a-later-token", 1))
		case strings.HasPrefix(e.Text, "Carrying on"):
			x.play("result " + doneResult)
		}
	}
	x.run(job.Finished, job.Done)
	x.reachedModel("The first half.", "Carry on where you were.")
}
