package heartbeat

import (
	"context"
	"errors"

	"hb/heartbeat/flow"
)

// errUnheard means that a person has written something during the session, which the agent should hear before its result is accepted.
var errUnheard = errors.New("the agent has not heard the latest comments")

// mostListens is how often one session goes on for that. Whatever is written later wakes another.
const mostListens = 3

func (t *task) shouldListen() bool {
	return t.listens < mostListens && t.mayGoOn() && t.run.BaseFails == nil && flow.Interrupts(t.flowFacts(), *t.run) != nil
}

// listen gives the agent one more turn, with the new comments.
func (t *task) listen(parent context.Context) error {
	run := t.run
	t.listens++
	if parent.Err() != nil {
		t.listens = mostListens
		return nil
	}
	facts := t.flowFacts()
	heard, before := flow.Interrupts(facts, *run), run.Result()
	if run.Heard != nil {
		facts.Record.Heard, facts.Record.Reviewed = run.Heard.Issue, run.Heard.Pull
	}
	run.Job.Choices = flow.WithThreads(run.Job.Choices, facts)
	t.prompt.Job = run.Job
	news := t.prompt
	news.Issue, news.Record = t.issue, facts.Record

	ctx, stop := t.watch(parent)
	defer stop()
	err := t.tell(ctx, news)
	t.prompt.Issue = t.issue
	if run.Result() == before { // it gave no new one, so the comments are still unanswered
		t.listens = mostListens
	} else {
		run.Heard = heard
	}
	return t.conclude(ctx, err)
}
