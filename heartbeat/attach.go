package heartbeat

import (
	"context"
	"errors"
	"fmt"

	"hb/heartbeat/journal"
	"hb/heartbeat/machine"
	"hb/heartbeat/source"
	"hb/heartbeat/workspace"
	"hb/internal/harness"
	"hb/internal/job"
	"hb/internal/state"
)

// visitor is the person at the terminal.
type visitor struct {
	opening func(job.Job) // called just before the terminal is given away
	trouble error         // with the visit. Whatever they changed is delivered all the same
}

// Attach opens the issue's last session on this machine for the person at the
// terminal, under the lease, and delivers their changes as a job without an agent.
// It calls opening just before it gives the terminal away. The entry is nil if nothing was delivered.
func Attach(ctx context.Context, m *machine.Machine, ref job.Ref, opening func(job.Job)) (*journal.Entry, error) {
	t, err := takeForPerson(ctx, m, ref)
	if errors.Is(err, state.ErrLocked) {
		return nil, fmt.Errorf("%s is in use on this machine; watch it with `hb follow %d`, or end that with `hb stop %[2]d`", ref, ref.Number)
	}
	if err != nil {
		return nil, err
	}
	t.visitor = &visitor{opening: opening}
	err = t.drive(ctx)
	if err != nil && t.logged == nil {
		err = fmt.Errorf("%w\nYour changes are safe on this machine, and the next beat pushes them", err)
	}
	return t.logged, errors.Join(t.visitor.trouble, err)
}

// takeForPerson takes the job in which a person opens what the workspace remembers.
func takeForPerson(ctx context.Context, m *machine.Machine, ref job.Ref) (*task, error) {
	if err := finish(ctx, m, ref); err != nil {
		return nil, err
	}
	memory := m.Recall(ref)
	if memory.Run == "" {
		return nil, fmt.Errorf("this machine has no workspace for %s; attach where its session ran, or check out its branch", ref)
	}
	if err := harness.Attachable(memory.Harness, memory.Native, memory.Access); err != nil {
		return nil, fmt.Errorf("cannot attach to %s: %w; check out %s instead", ref, err, memory.Branch)
	}
	s, err := source.Open(ctx, m, source.Options{})
	if err != nil {
		return nil, err
	}
	c, err := s.ForPerson(ctx, ref, memory)
	var t *task
	if err == nil && c.Skip == nil {
		t, err = take(ctx, m, s, &c)
	}
	switch {
	case t != nil || err != nil:
		return t, err
	case c.Lacks != nil:
		return nil, c.Lacks
	case state.Locked(m.State.IssueLock(ref)):
		return nil, state.ErrLocked
	}
	return nil, fmt.Errorf("%s is in use on another machine; wait for that, or run `hb stop %d` there", ref, ref.Number)
}

// visit is a person's turn in the workspace, in place of the agent's.
func (t *task) visit(ctx context.Context) {
	t.visitor.trouble = t.handToPerson(ctx)
	if ctx.Err() != nil {
		t.run.Stop, t.visitor.trouble = stopOf(ctx), nil
	}
}

// handToPerson brings the workspace up to date, and gives the terminal away until the person leaves.
func (t *task) handToPerson(ctx context.Context) error {
	j := t.run.Job
	if err := t.site.Mirror.Fetch(ctx, workspace.Refs(j)...); err != nil {
		return err
	}
	start, err := t.space.Prepare(ctx, *t.run)
	if err != nil {
		return err
	}
	room, err := t.space.Enter(ctx, j)
	if err != nil {
		return err
	}
	defer room.Close() //nolint:errcheck // a temporary folder that is left goes with the next session

	req := t.placed(request(t.machine, promptFacts(t.machine, j, t.issue, t.before), 0), room)
	req.Resume = t.space.Recall().Native
	t.run.Work.Start, t.run.Launched = start.Commit, true
	if err := t.save(); err != nil {
		return err
	}
	t.transcript.Say("A person attached; what they do is not recorded here")
	t.visitor.opening(j)
	exit, err := harness.Attach(ctx, req)
	// A shell's status is only that of its last command.
	if info, _ := harness.Describe(j.Harness); err == nil && exit != 0 && info.Program != "" {
		err = fmt.Errorf("%s exited with status %d; see what it printed above", info.Program, exit)
	}
	return err
}
