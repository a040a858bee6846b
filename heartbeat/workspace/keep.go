package workspace

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"hb/internal/paths"
)

// moduleScript is script for a submodule. For one without files, it prints the pinned commit, unless it is to prepare it.
func (w *Workspace) moduleScript(ctx context.Context, l ledger, m module, name, body string, out io.Writer) error {
	l.Made = nil
	return w.shell(ctx, l, name, enterScript+repairScript+body, out, []string{
		"module=" + m.Path, "taken=" + m.Commit, "settings=", "GIT_LFS_SKIP_SMUDGE=1",
		"objects=" + w.site.inModule(m.Mirror, "").Mirror.Objects(),
	})
}

// checkOutModules resets each submodule. What was done in it before has been kept.
func (w *Workspace) checkOutModules(ctx context.Context, l ledger) error {
	const body = `forget; rm -rf .git/refs/* .git/packed-refs .git/logs; attach
git update-ref --no-deref HEAD "$taken"; index HEAD; git read-tree --reset -u HEAD; git clean -ffdq`
	for _, m := range l.Modules {
		if m.Absent == "" {
			if err := w.moduleScript(ctx, l, m, "prepare", body, io.Discard); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepModules takes any work in a submodule to a ref in that one's mirror, and notes it in l.
func (w *Workspace) keepModules(ctx context.Context, l *ledger) error {
	modules := slices.Clone(l.Modules)
	if !paths.Missing(w.path("tree/.gitmodules")) { // the agent may have added or moved one
		links, err := w.site.links(ctx, l.Taken)
		if err != nil {
			return err
		}
		for _, link := range links {
			if !slices.ContainsFunc(modules, func(m module) bool { return m.Path == link.Path }) {
				modules = append(modules, link)
			}
		}
	}
	for _, m := range slices.Backward(modules) {
		sub := w.site.inModule(m.Mirror, "")
		if err := sub.Mirror.Create(); err != nil {
			return err
		}
		head, _, err := sub.receive(ctx, m.Commit, func(out io.Writer) error { return w.moduleScript(ctx, *l, m, "keep", keepScript, out) })
		if err != nil {
			return err
		}
		if head == m.Commit {
			continue
		}
		ref := fmt.Sprintf("%s%s-%.7s", saved, l.Job.Branch, head)
		if err := sub.setRef(ctx, ref, head); err != nil {
			return err
		}
		l.note(fmt.Sprintf("**Work inside the submodule %#q was not pushed.** In a clone of the submodule, %s", m.Path, w.site.whereKept(sub.Mirror.Dir, ref)))
	}
	return nil
}

// dangling lists the submodules that the commits point at work that is only kept here.
func (s Site) dangling(ctx context.Context, commits []string) ([]string, error) {
	mirrors, _ := os.ReadDir(s.modulesDir()) // most repositories have none
	if len(mirrors) == 0 {
		return nil, nil
	}
	out, err := s.mirror().Run(ctx, log(commits, "--format=", "--raw", "--no-abbrev")...)
	var paths []string
	for line := range strings.SplitSeq(out, "\n") {
		change, path, _ := strings.Cut(line, "\t")
		words := strings.Fields(change) // old and new mode, old and new id, status
		if len(words) == 5 && words[1] == "160000" && !slices.Contains(paths, path) && slices.ContainsFunc(mirrors, func(e os.DirEntry) bool {
			sub := s.inModule(e.Name(), "")
			return e.IsDir() && sub.reaches(ctx, words[3], saved) && !sub.reaches(ctx, words[3], heads, tags)
		}) {
			paths = append(paths, path)
		}
	}
	return paths, err
}
