package machine

import (
	"context"
	"slices"

	"hb/internal/diagnostic"
	"hb/internal/job"
	"hb/internal/state"
)

const basesFile = "bases.json"

// Bases are the branches on which this machine has seen verify fail, now or earlier.
func (m *Machine) Bases(ctx context.Context) []job.BaseState {
	bases, err := state.Load[[]job.BaseState](m.File(basesFile))
	diagnostic.Carry(ctx, err, "a failing base is found out afresh")
	return bases
}

// NoteBase replaces what is known of a branch.
func (m *Machine) NoteBase(ctx context.Context, base job.BaseState) error {
	return state.Change(ctx, m.File(basesFile), func(bases *[]job.BaseState) {
		*bases = append(slices.DeleteFunc(*bases, func(old job.BaseState) bool { return old.Is(base.Repo, base.Branch) }), base)
	})
}
