package flow

import (
	"cmp"
	"fmt"
	"slices"

	"hb/internal/job"
)

// BaseOf is the branch that an issue's work starts from and is proposed to. An open pull request's
// own comes first, then `/hb base`, then the config's. Without any of them it is the default branch.
func BaseOf(f Facts) (branch string, onDefault bool) {
	is := f.Issue
	repo, _ := f.Config.Find(is.Repo.String())
	named := cmp.Or(chosenBase(f), repo.Base)
	if is.Pull != nil && is.Pull.Open && is.Pull.Base != "" {
		named = is.Pull.Base
	}
	return cmp.Or(named, is.Home.DefaultBranch), named == ""
}

// chosenBase is the branch in the last `/hb base`, which the record remembers after the comment is out of sight.
func chosenBase(f Facts) string {
	for _, p := range slices.Backward(append([]job.Post{f.Issue.Body}, f.Issue.Posts...)) {
		if c := CommandIn(p, f.Config.Summons); c.Branch != "" {
			return c.Branch
		}
	}
	return cmp.Or(f.Record.ChosenBase, parentRecord(f).ChosenBase)
}

// WithBase returns the record with the base that a person has chosen, and what they should know of that. Work that was
// pushed on another base, and has no pull request, starts again on a new branch: it would bring that base's commits with it.
func WithBase(f Facts) (rec job.Record, note string) {
	rec = f.Record
	rec.ChosenBase = chosenBase(f)
	branch, onDefault := BaseOf(f)
	switch pull := f.Issue.Pull; {
	case pull != nil && rec.ChosenBase != f.Record.ChosenBase && rec.ChosenBase != branch:
		note = fmt.Sprintf("The base stays %s, because the pull request is open. To change it, edit the pull request.", code(branch))
	case pull == nil && rec.Proposal == nil && rec.Base != "" && rec.Base != branch && !onDefault:
		note = fmt.Sprintf("The base is now %s, so the work started again on a new branch. The earlier work stays on %s.", code(branch), code(rec.Branch(f.Issue.Number)))
		rec.Generation++
		rec.Base = ""
	}
	return rec, note
}
