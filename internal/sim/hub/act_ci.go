package hub

import (
	"fmt"
	"strconv"
	"strings"
)

// ciVerbs report on the head of TARGET, which is a pull request or a branch.
func ciVerbs() map[string]verb {
	const states = "success|failure|pending|queued|cancelled|skipped|neutral|timed_out"
	return map[string]verb{
		"check TARGET NAME " + states + " [LOG]":            func(a *action) error { return a.reportCheck("CheckRun") },
		"commit-status TARGET NAME success|failure|pending": func(a *action) error { return a.reportCheck("StatusContext") },
		"job TARGET WORKFLOW NAME " + states + " [LOG]": func(a *action) error {
			on, err := a.target()
			if err != nil {
				return err
			}
			a.reported(a.reportJob(on, a.word(1), a.word(2), strings.ToUpper(a.word(3))), a.word(4))
			return nil
		},
		"app-actions read|write": func(a *action) error {
			a.apps.writeActions = a.word(0) == "write"
			return nil
		},
	}
}

func (a *action) reportCheck(kind string) error {
	on, err := a.target()
	if err != nil {
		return err
	}
	a.reported(a.setCheck(on.commit, kind, a.word(1), strings.ToUpper(a.word(2))), a.word(3))
	return nil
}

func (a *action) reported(k *check, log string) {
	if log != "" {
		a.jobLogs[k.serial] = log
	}
	a.result = strconv.Itoa(k.serial)
}

func (a *action) target() (checked, error) {
	name := a.word(0)
	if pr, err := a.issueAt(a.in, name); err == nil && pr.pull != nil {
		err := a.current(pr)
		return checked{pr.headCommit(), pr.pull.head, "pull_request"}, err
	}
	if err := a.in.readTips(); err != nil {
		return checked{}, err
	}
	if a.in.tips[name] == "" {
		return checked{}, fmt.Errorf("there is no pull request or branch %q", name)
	}
	return checked{commit{a.in, a.in.tips[name]}, name, "push"}, nil
}
