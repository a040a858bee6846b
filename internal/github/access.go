package github

import (
	"context"
	"fmt"

	"github.com/shurcooL/githubv4"

	"hb/internal/job"
)

// Access reads what this identity may do in repo, and which of the labels it
// lacks. Unlike SetupRepo, it needs no access to Projects.
func (c *Client) Access(ctx context.Context, repo job.Repo, labels []Label) (found SetupRepo, missing []string, err error) {
	var permission string
	var allowed home
	var head struct { // only so that Withheld tells of a token that may not list checks
		Commit struct {
			StatusCheckRollup struct {
				Contexts count `graphql:"contexts(first: 1)"`
			}
		} `graphql:"... on Commit"`
	}
	v, ids := repoVars(repo), make([]struct{ ID string }, len(labels))
	fields := []field{
		{expr: "nameWithOwner", into: &found.Name},
		{expr: "hasIssuesEnabled", into: &found.HasIssues},
		{expr: "viewerPermission", into: &permission},
		{expr: "squashMergeAllowed", into: &allowed.SquashMergeAllowed},
		{expr: "mergeCommitAllowed", into: &allowed.MergeCommitAllowed},
		{expr: "rebaseMergeAllowed", into: &allowed.RebaseMergeAllowed},
		{expr: "defaultBranchRef", fields: []field{{expr: "name", into: &found.DefaultBranch}, {expr: "target", into: &head}}},
	}
	for i, label := range labels {
		name := fmt.Sprint("label", i)
		v[name] = githubv4.String(label.Name)
		fields = append(fields, field{expr: name + ": label(name: $" + name + ")", into: &ids[i]})
	}
	err = c.queryFields(ctx, []field{
		{expr: "viewer", fields: []field{{expr: "login", into: &found.Viewer}}},
		{expr: "repository(owner: $owner, name: $name)", fields: fields},
	}, v)
	found.ReadOnly, found.MergeMethods = isReadOnly(permission), allowed.convert().MergeMethods
	for i, label := range labels {
		if ids[i].ID == "" {
			missing = append(missing, label.Name)
		}
	}
	return found, missing, err
}

func isReadOnly(permission string) bool { return permission == "READ" || permission == "TRIAGE" }
