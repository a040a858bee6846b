package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/harness"
	"hb/persona"
)

// notes lists what the user would otherwise find out from a surprising beat.
func (r *run) notes(ctx context.Context, b board, c contents) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	cfg, main := c.config, r.remote.DefaultBranch
	note(c.text == "", "Kept %s as it is: flags do not change it. Edit it, or delete it to start over.", r.src.Path(config.FileName))
	note(r.declined != "", "%s was not imported. To start from it instead, delete %s and run `hb init --import`.", r.declined, r.src.Name)
	note(r.imported != nil, "Stop the old tool's schedule before the first beat: the two do not see each other's locks.")
	note(cfg.Project == nil, "The config names no project, so hb works only on summons and triage.")
	note(cfg.Project != nil && cfg.Status.InReview == "", "No column is set for work in review. If you add one, name it in status.in_review.")
	note(cfg.Project != nil && !b.fresh && b.Field("Priority").ID == "", "The Project has no Priority field, so issues are taken in board order.")
	note(cfg.Repos[0].Verify == "", "No verify command is set, so hb opens pull requests without running your tests.")
	note(!r.isApp(), "With this token, %s. An App avoids this: see `hb app create`.", ownPulls(r.remote.Viewer))
	note(main == "", "%s has no commits yet. Push one before the first beat.", r.repo)
	branch, err := git.Repo{Dir: r.src.Checkout}.Run(ctx, "branch", "--show-current")
	note(err == nil && main != "" && branch != main && r.src.Name == config.DirName,
		"You are not on %[1]s. Commit %[2]s there: hb does not read a copy that is committed only on another branch.", main, config.DirName)
	name := cfg.Repos[0].Harness
	unnamed := !slices.ContainsFunc(c.team, func(p persona.Persona) bool { return p.Models[name] != "" })
	note(unnamed && slices.Contains(openHarnesses(), name), "No persona names a model for %s, so even routing uses its default one. Name a cheap one under `models`.", name)
	return append(notes, harnessNotes(cfg.Repos[0])...)
}

func ownPulls(viewer string) string {
	return "hb's pull requests are " + viewer + "'s own, so " + viewer + " cannot approve them"
}

// harnessNotes says what stands between the configured harness and a first session.
func harnessNotes(repo config.Repo) (notes []string) {
	info, _ := harness.Describe(repo.Harness)
	if info.Program != "" && !slices.Contains(harness.Installed(), info.Name) {
		notes = append(notes, fmt.Sprintf("%s is not on the PATH. Install it and run `%s`, or set another harness in the config.", info.Program, cmp.Or(info.Login, info.Program)))
	}
	for _, key := range info.Keys {
		if slices.Contains(repo.Env, key) {
			notes = append(notes, fmt.Sprintf("%s is passed to the agent, so sessions are billed to that key.", key))
		} else if os.Getenv(key) != "" {
			notes = append(notes, fmt.Sprintf("%s is not passed to the agent, which uses its own login. To use the key, name it in env in the config.", key))
		}
	}
	return notes
}
