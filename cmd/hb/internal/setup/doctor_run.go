package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"hb/heartbeat/workspace"
	"hb/internal/config"
	"hb/internal/job"
	"hb/internal/shell"
	"hb/internal/state"
)

// A Need is a value for a key of the sandbox, which would allow something that setup or verify lacked.
type Need struct {
	Key   string `json:"key"`
	Value string `json:"value"` // as `hb config set` takes it
	What  string `json:"what"`
}

// checkRun runs setup and verify on a repository's base, inside the sandbox.
func (d *doctor) checkRun(ctx context.Context, repo config.Repo, base string) {
	if repo.Setup == "" && repo.Verify == "" {
		d.ok("run", "%s has no `setup` or `verify` to run", repo.Repo)
		return
	}
	trial, err := d.try(ctx, repo.Repo, base)
	if !d.passes("run", err, "try again") {
		return
	}
	needs := d.needs(trial.Lacks)
	fix, failed := strings.Join(fixesFor(trial.Lacks, needs), "\n     "), false
	for _, ran := range []struct {
		name   string
		result *job.Verify
	}{{"setup", trial.Setup}, {"verify", trial.Verify}} {
		switch {
		case ran.result == nil:
		case ran.result.Passed:
			d.ok(ran.name, "`%s` passes on %s of %s", ran.result.Command, base, repo.Repo)
		default:
			failed = true
			if fix == "" {
				fix = "make it pass in a fresh clone; hb saw nothing that the sandbox kept from it"
			}
			d.note(Fail, ran.name, fmt.Sprintf("`%s` fails on %s of %s:\n%s", ran.result.Command, base, repo.Repo, lastLines(ran.result.Output, 10)), fix)
		}
	}
	if !failed && len(needs) > 0 {
		d.note(Warn, "run", "the sandbox refused "+needs[0].What+", and that did no harm", fix)
	}
	if failed {
		// A later repository's values build on these, and so replace them.
		d.Needs = append(slices.DeleteFunc(d.Needs, func(old Need) bool {
			return slices.ContainsFunc(needs, func(n Need) bool { return n.Key == old.Key })
		}), needs...)
	}
}

// fixesFor has a line for each thing that a trial lacked.
func fixesFor(lacks workspace.Lacks, needs []Need) []string {
	var fixes []string
	for _, need := range needs {
		fixes = append(fixes, fmt.Sprintf("to allow %s, run `hb config set %s %s`", need.What, need.Key, shell.Quote(need.Value)))
	}
	if len(lacks.Misplaced) > 0 {
		fixes = append(fixes, "the sandbox refused writing "+strings.Join(withTilde(lacks.Misplaced), ", ")+
			"; write under $TMPDIR instead, or in a folder of its own that you create and name in `sandbox.writable`")
	} else if len(lacks.Writable) > 0 {
		fixes = append(fixes, "temporary files need no setting if they are written under $TMPDIR")
	}
	for _, file := range withTilde(lacks.Logins) {
		fixes = append(fixes, file+" holds a login, so the sandbox's $HOME has a copy without it; "+
			"if a tool finds the original above the workspace, set HB_STATE_DIR to a folder outside your home folder")
	}
	if lacks.Moving {
		fixes = append(fixes, "before Linux 5.19, the sandbox cannot let files move between folders; if this kernel is older, install a newer one")
	}
	if lacks.Denied && len(fixes) == 0 {
		fixes = append(fixes, "something was denied, perhaps by the sandbox, and hb cannot name a setting for it",
			"for a file, use $TMPDIR, `sandbox.writable` or `sandbox.readable`; for a socket, `sandbox.udp` or `sandbox.sockets`",
			"docs/sandbox.md lists what stays closed whatever the settings")
	}
	for _, file := range lacks.Uncopied {
		fixes = append(fixes, "your checkout has "+file+", and a fresh clone does not; if the command needs it, add it to `copy` in the config")
	}
	return fixes
}

// needs adds what a trial lacked to what the config, and earlier trials, allow.
func (d *doctor) needs(lacks workspace.Lacks) []Need {
	var needs []Need
	for _, k := range []struct {
		key, verb string
		allowed   *[]string
		lacking   []string
	}{
		{"sandbox.hosts", "reaching", &d.wanted.Hosts, lacks.Hosts},
		{"sandbox.readable", "reading", &d.wanted.Readable, lacks.Readable},
		{"sandbox.writable", "writing", &d.wanted.Writable, lacks.Writable},
		{"sandbox.sockets", "using", &d.wanted.Sockets, lacks.Sockets},
	} {
		if len(k.lacking) > 0 {
			*k.allowed = slices.Concat(*k.allowed, slices.DeleteFunc(slices.Clone(k.lacking), func(item string) bool { return slices.Contains(*k.allowed, item) }))
			needs = append(needs, Need{k.key, config.QuoteList(withTilde(*k.allowed)), k.verb + " " + strings.Join(withTilde(k.lacking), ", ")})
		}
	}
	if lacks.UDP {
		needs = append(needs, Need{"sandbox.udp", "true", "UDP"})
	}
	return needs
}

// withTilde writes paths in the home folder so that they hold for a teammate too.
func withTilde(list []string) []string {
	list = slices.Clone(list)
	for i, path := range list {
		if rest, inHome := strings.CutPrefix(path, os.Getenv("HOME")+"/"); inHome && os.Getenv("HOME") != "" {
			list[i] = "~/" + rest
		}
	}
	return list
}

func lastLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(len(lines)-n, 0):], "\n")
}

// try runs setup and verify on a repository's base branch, as a session would.
func (d *doctor) try(ctx context.Context, repo job.Repo, base string) (workspace.Trial, error) {
	unlock, err := state.Lock(ctx, d.machine.State.IssueLock(job.Ref{Repo: repo}))
	if err != nil {
		return workspace.Trial{}, err
	}
	defer unlock()
	return d.machine.Site(ctx, repo).Try(ctx, job.NewRunID(time.Now()), base)
}
