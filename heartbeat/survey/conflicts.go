package survey

import (
	"context"
	"maps"
	"slices"
	"time"

	"hb/internal/github"
	"hb/internal/job"
	"hb/internal/retry"
)

// awaitTestMerges asks again about the pull requests that GitHub has yet to test for conflicts. The first
// read after a branch has moved only starts that test, so on a busy base no first read would ever show one.
func (s *Survey) awaitTestMerges(ctx context.Context) error {
	for _, wait := range []time.Duration{250 * time.Millisecond, 1500 * time.Millisecond, 4 * time.Second} {
		untested := map[string]bool{}
		s.updatePulls(func(p job.PullState) job.PullState {
			if p.Untested {
				untested[p.ID] = true
			}
			return p
		})
		if len(untested) == 0 || !retry.Sleep(ctx, wait) {
			break
		}
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(untested)), 100) {
			found, err := s.github.Survey(ctx, github.Survey{Pulls: ids})
			if err != nil {
				return err
			}
			s.updatePulls(func(p job.PullState) job.PullState {
				if again, read := found.Pulls[p.ID]; read {
					return again
				}
				return p
			})
		}
	}
	return nil
}

// updatePulls replaces each pull request of the work that has been started.
func (s *Survey) updatePulls(update func(job.PullState) job.PullState) {
	for _, items := range [][]job.Item{s.started.items, s.found.Cards} {
		for _, it := range items {
			for i, p := range it.Pulls {
				it.Pulls[i] = update(p)
			}
		}
	}
	for id, p := range s.found.Pulls {
		s.found.Pulls[id] = update(p)
	}
}
