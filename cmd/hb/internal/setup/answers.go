package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/harness"
)

// Asker puts questions to a person. Each comes with a proposal, which may be empty.
type Asker interface {
	Choose(question string, options []string, proposal string) (string, error)
	Input(question, proposal string) (string, error)
	Confirm(question string) (bool, error) // the proposal is no
}

// Unattended is the Asker for when nobody is there: it takes every proposal.
type Unattended struct{}

func (Unattended) Choose(_ string, _ []string, proposal string) (string, error) { return proposal, nil }
func (Unattended) Input(_, proposal string) (string, error)                     { return proposal, nil }
func (Unattended) Confirm(string) (bool, error)                                 { return false, nil }

// answer settles all that a new config says: by flag, else by asking.
func (r *run) answer(ctx context.Context, b board) (a Answers, err error) {
	a = Answers{Repo: r.repo, Project: b.name, Board: r.Board, Assignee: r.assignee, Command: r.Command, Status: config.DefaultStatus()}
	if len(a.Board) == 0 && !r.isApp() {
		a.Board = []string{r.remote.Viewer}
	}
	columns := slices.Concat(a.Status.Todo, []string{a.Status.InProgress, a.Status.InReview, a.Status.Done})
	if !b.fresh && !r.NoProject {
		columns, a.QueueLabel = b.Field("Status").Names(), "agent-queue"
	}
	if r.QueueLabel != nil {
		a.QueueLabel = *r.QueueLabel
	}
	a.Status, err = mapColumns(columns, r.Status, r.ask)
	if err != nil {
		return a, err
	}
	a.Harness, err = r.chooseHarness()
	if err != nil {
		return a, err
	}
	setup, verify := propose(os.DirFS(r.src.Checkout))
	a.Setup, err = r.input(r.Setup, "Which command prepares a fresh clone? Leave it empty for none.", setup)
	if err != nil {
		return a, err
	}
	a.Verify, err = r.input(r.Verify, "Which command must pass before a pull request is ready? Leave it empty for none.", verify)
	if err != nil {
		return a, err
	}
	a.Env, err = r.chooseKeys(a.Harness)
	if err != nil {
		return a, err
	}
	a.DayUSD, err = r.chooseDayLimit(ctx, a)
	return a, err
}

func (r *run) input(flag *string, question, proposal string) (string, error) {
	if flag != nil {
		return *flag, nil
	}
	return r.ask.Input(question, proposal)
}

func (r *run) chooseHarness() (string, error) {
	installed := harness.Installed()
	switch {
	case r.Harness != "":
		info, ok := harness.Describe(r.Harness)
		if !ok {
			return "", &config.Error{Key: "--harness", Problem: fmt.Sprintf("there is no harness %q", r.Harness), Remedy: config.Suggest(r.Harness, harness.Names())}
		}
		if info.Program == "" && len(r.Command) == 0 {
			return "", &config.Error{Key: "--harness", Problem: "the command harness needs a program", Remedy: "pass --command /path/to/agent"}
		}
		return info.Name, nil
	case len(r.Command) > 0:
		return "command", nil
	case len(installed) > 1:
		return r.ask.Choose("Which coding agent should do the work?", installed, installed[0])
	}
	return append(installed, harness.Names()...)[0], nil
}

// chooseKeys passes a provider's key only on request: with it, a harness bills
// by the token instead of using the subscription that it is logged in to.
func (r *run) chooseKeys(name string) ([]string, error) {
	info, _ := harness.Describe(name)
	set := keysSet(info)
	switch {
	case len(info.Keys) == 0, r.PassKey != nil && !*r.PassKey:
		return nil, nil
	case r.PassKey != nil && len(set) == 0: // it may be set where the beats will run
		return info.Keys[:1], nil
	case r.PassKey != nil, len(set) == 0:
		return set, nil
	}
	yes, err := r.ask.Confirm(fmt.Sprintf("%s is set. Pass it to %s, so that sessions are billed to that key instead of using its login?", strings.Join(set, ", "), name))
	if !yes {
		set = nil
	}
	return set, err
}

func keysSet(info harness.Info) []string {
	return slices.DeleteFunc(slices.Clone(info.Keys), func(key string) bool { return os.Getenv(key) == "" })
}
