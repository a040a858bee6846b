package workspace

import (
	"context"
	"slices"
	"strings"

	"hb/internal/config"
	"hb/internal/git"
)

// findings are what is wrong with unpushed commits.
type findings struct {
	cause  string   // why they must not leave this machine
	barred string   // the cause, and what a person can do about it
	marked []string // files with conflict markers
}

// rewrite is the remedy whatever the cause, since the next session gets the advice. The report says how to start one.
const rewrite = "the next session is told to take that out of the work"

// bar refuses commits. allow says how a person can let them through, if there is a way.
func bar(cause, allow string) findings {
	if allow == "" {
		return findings{cause: cause, barred: cause + ". If you have hb carry on, " + rewrite}
	}
	return findings{cause: cause, barred: cause + ". " + allow + ". Otherwise " + rewrite}
}

// advice is for the agent that carries on with the commits.
func (f findings) advice() string {
	const lead = "The branch holds commits of an earlier session that are not pushed yet."
	switch {
	case f.barred != "":
		return lead + " They cannot be, because " + f.cause + ". Rewrite the unpushed commits so that none does; a later commit that undoes it is not enough."
	case len(f.marked) > 0:
		return lead + " They left conflict markers in files: resolve them and commit."
	}
	return lead
}

// log shows a merge as its difference from what git would have made, so what
// is merged in does not count, and what is slipped in or left out does.
func log(commits []string, options ...string) []string {
	return slices.Concat([]string{"log", "--diff-merges=remerge", "--root", "--no-renames", "--ignore-submodules=none"}, options, commits)
}

func (s Site) inspect(ctx context.Context, t tips, head string) (findings, error) {
	m, commits := s.mirror(), t.unpushed(head)
	out, err := m.Run(ctx, slices.Concat([]string{"log", "-z", "--format=%H %P%n%s"}, commits)...)
	if err != nil {
		return findings{}, err
	}
	var merges []string
	for _, entry := range fields(out) {
		ids, subject, _ := strings.Cut(entry, "\n")
		switch ids := strings.Fields(ids); {
		case len(ids) > 3:
			return bar("a commit merges more than two branches, which hb cannot check", ""), nil
		case len(ids) == 3 || subject == interrupted:
			merges = append(merges, ids[0])
		}
	}

	out, err = m.Run(ctx, log(commits, "-z", "--format=", "--name-only")...)
	if err != nil {
		return findings{}, err
	}
	if found := s.protected(fields(out)); found.barred != "" {
		return found, nil
	}
	if files := below(fields(out), s.Repo.Copy); len(files) > 0 {
		return bar("a commit holds "+s.list(files)+", which `copy` brings from the checkout", ""), nil
	}
	found, err := s.findLeak(ctx, commits, t.base)
	if err != nil {
		return findings{}, err
	}
	if found != nil {
		return bar(s.describe(*found), found.remedy()), nil
	}
	if files, err := s.dangling(ctx, commits); len(files) > 0 {
		return bar("a commit points the submodule "+s.list(files)+" at a commit that its repository does not have", ""), nil
	} else if err != nil {
		return findings{}, err
	}
	marked, err := s.marked(ctx, head, merges)
	return findings{marked: marked}, err
}

// protected bars changes to protected paths, and names the setting that decides.
func (s Site) protected(changed []string) findings {
	isDefault := func(path string) bool { return slices.Contains(config.ProtectedByDefault(), path) }
	added := slices.DeleteFunc(slices.Clone(s.Config.ProtectedPaths), isDefault)
	if files := below(slices.Clone(changed), added); len(files) > 0 {
		return bar("a commit changes "+s.list(files)+", which `protected_paths` covers", "")
	}
	files := below(changed, s.Config.ProtectedPaths)
	if len(files) == 0 {
		return findings{}
	}
	touched := below(slices.Clone(s.Config.ProtectedPaths), files)
	touched = slices.DeleteFunc(touched, func(path string) bool { return !isDefault(path) })
	return bar("a commit changes "+s.list(files)+", which hb protects by default",
		"To allow such changes, add "+s.list(touched)+" to `unprotected_paths`")
}

// below picks the files that are one of paths, lie in one, or take the place
// of a folder above one. Case is ignored, as macOS does.
func below(files, paths []string) []string {
	files = slices.DeleteFunc(files, func(file string) bool {
		file = strings.ToLower(file) + "/"
		return !slices.ContainsFunc(paths, func(path string) bool {
			path = strings.ToLower(path) + "/"
			return strings.HasPrefix(file, path) || strings.HasPrefix(path, file)
		})
	})
	slices.Sort(files)
	return slices.Compact(files)
}

// marked looks only at files that were merged by hand, since others may hold markers on purpose.
func (s Site) marked(ctx context.Context, head string, merges []string) ([]string, error) {
	if len(merges) == 0 {
		return nil, nil
	}
	resolved, err := s.mirror().Run(ctx, log(merges, "--no-walk", "--diff-filter=M", "-z", "--format=", "--name-only")...)
	if err != nil || resolved == "" {
		return nil, err
	}
	out, err := s.mirror().Run(ctx, "grep", "-z", "-l", "-I", "-E", "^(<{7}|>{7}) ", head)
	if git.Exited(err, 1) {
		return nil, nil
	}
	var marked []string
	for _, file := range fields(resolved) {
		if slices.Contains(fields(out), head+":"+file) && !slices.Contains(marked, file) {
			marked = append(marked, file)
		}
	}
	return marked, err
}
