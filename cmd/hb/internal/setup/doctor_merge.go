package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/github"
	"hb/internal/job"
)

// obstacle is a setting that keeps one `/hb merge` from landing all of an epic.
type obstacle struct{ detail, fix string }

func (d *doctor) checkMerging(ctx context.Context, repo config.Repo, remote github.SetupRepo) {
	base := cmp.Or(repo.Base, remote.DefaultBranch)
	where := base + " of " + repo.String()
	rules, err := d.machine.GitHub.Rules(ctx, repo.Repo, base)
	if err != nil {
		d.note(Warn, "merging", fmt.Sprintf("the rules for %s cannot be read: %v", where, err), "try again later")
		return
	}
	obstacles := slices.Concat(reviewObstacles(rules, remote.Viewer), methodObstacles(rules, remote.MergeMethods, d.config.Merge.Method))
	for _, o := range obstacles {
		d.note(Warn, "merging", where+" "+o.detail, o.fix)
	}
	if len(obstacles) == 0 {
		d.ok("merging", "no ruleset on %s keeps `/hb merge` from landing a stack", where)
	}
}

func reviewObstacles(rules github.Rules, author string) (found []obstacle) {
	if rules.Approvals > 0 && !job.IsBot(author) {
		found = append(found, obstacle{
			fmt.Sprintf("requires %s, but %s", job.Plural(rules.Approvals, "approval"), ownPulls(author)),
			"have a teammate approve each one, or run hb as an App: `hb app create`",
		})
	}
	if rules.Approvals > 0 && rules.DismissStale {
		found = append(found, obstacle{
			"dismisses stale approvals, so a stacked part loses its approval when hb brings it up to date",
			`turn off "Dismiss stale pull request approvals when new commits are pushed" in the ruleset, or approve each part again when its turn comes`,
		})
	}
	if rules.LastPush {
		found = append(found, obstacle{
			"requires approval of the last push, and hb pushes to a stacked part just before it lands",
			`turn off "Require approval of the most recent reviewable push" in the ruleset, or approve each part again when its turn comes`,
		})
	}
	return found
}

func methodObstacles(rules github.Rules, ofRepo []string, chosen string) (found []obstacle) {
	const allowSquash = "allow squash merging, both in the repository's settings and in the ruleset"
	allowed := config.AllowedMethods(ofRepo, rules.Forbidden)
	if len(allowed) == 0 {
		return []obstacle{{"allows no merge method, so hb can merge nothing", allowSquash}}
	}
	if slices.Equal(allowed, []string{"rebase"}) {
		found = append(found, obstacle{"allows only rebase merges, by which a stacked part cannot land, so there can be no stacks", allowSquash})
	}
	if chosen != "" && !slices.Contains(allowed, chosen) {
		found = append(found, obstacle{
			fmt.Sprintf("does not allow the method %s, which `merge.method` names", chosen),
			fmt.Sprintf("set `merge.method` to %s, or remove it", strings.Join(allowed, " or ")),
		})
	}
	return found
}
