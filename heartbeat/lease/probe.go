package lease

import (
	"context"
	"crypto/rand"
	"fmt"

	"hb/internal/git"
	"hb/internal/job"
)

// Probe proves that records can be read, written and removed, with a ref that
// is no issue's. A dry run would not meet the server's rules.
func (s Store) Probe(ctx context.Context) error {
	if err := s.Fetch(ctx); err != nil {
		return err
	}
	id, err := s.write(job.Record{})
	if err != nil {
		return err
	}
	ref := s.Prefix + "/doctor/" + rand.Text()
	if err := s.Mirror.Push(ctx, git.Update{Ref: ref, To: id}); err != nil {
		return err
	}
	if err := s.Mirror.Push(context.WithoutCancel(ctx), git.Update{Ref: ref, From: &id}); err != nil {
		return fmt.Errorf("%s could not be removed again: %w", ref, err)
	}
	return nil
}
