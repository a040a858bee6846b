package lease

import (
	"context"
	"errors"
	"hash/crc32"
	"slices"

	"hb/internal/job"
)

// WithRelatives returns the issue with the records of its parent, siblings and sub-issues in this repository, as of the last fetch.
func (s Store) WithRelatives(ctx context.Context, is job.Issue) (job.Issue, error) {
	is.SubIssues, is.Siblings = slices.Clone(is.SubIssues), slices.Clone(is.Siblings)
	var relatives []*job.Linked
	for _, list := range [][]job.Linked{is.SubIssues, is.Siblings} {
		for i := range list {
			relatives = append(relatives, &list[i])
		}
	}
	if is.Parent != nil {
		is.Parent = new(*is.Parent)
		relatives = append(relatives, is.Parent)
	}
	for _, l := range relatives {
		if !is.Repo.Is(l.Repo.String()) {
			continue
		}
		stored, err := s.Get(ctx, l.Number)
		if err != nil && !errors.Is(err, ErrUnreadable) { // that issue says so itself
			return is, err
		}
		l.Record = stored.Record
	}
	return is, nil
}

// Landing returns the store and the number of the one lease that lets a runner merge into a base branch.
func (s Store) Landing(base string) (Store, int) {
	s.Prefix += "/landing"
	return s, int(crc32.ChecksumIEEE([]byte(base)))
}
