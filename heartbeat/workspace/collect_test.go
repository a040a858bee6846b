package workspace

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"hb/internal/job"
)

// commit defines c FILE TEXT for a script.
const commit = `c() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; git add -f "$1"; git commit -qm "Write $1"; }; `

func TestCollectLosesNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"leftovers":       {`c a 1; rm b; echo 2 >n; echo 3 >ignored`, "a:1 n:2"},
		"no .git":         {`c a 1; rm -rf .git; echo 2 >n`, "a:1 b:b n:2"},
		"new .git":        {`rm -rf .git; git init -q; git config user.name x; git config user.email x@x; c a 1`, "a:1 b:b"},
		".git is a file":  {`c a 1; rm -rf .git; echo 'gitdir: gone' >.git`, "a:1 b:b"},
		"damaged":         {`c a 1; echo 2 >n; echo x >.git/index; echo x >.git/HEAD; echo '[' >.git/config`, "a:1 b:b n:2"},
		"locks":           {`echo 1 >a; touch .git/index.lock .git/HEAD.lock .git/refs/heads/$HB_BRANCH.lock`, "a:1 b:b"},
		"detached":        {`c a 1; git checkout -q --detach; c b 2`, "a:1 b:2"},
		"looking back":    {`c a 1; git checkout -q origin/main`, "a:1 b:b"},
		"another branch":  {`c a 1; git checkout -qb other origin/main; echo 2 >b`, "a:1 b:2"},
		"paused rebase":   {`c a 1; c b 2; git rebase -x false origin/main || true; echo 3 >n`, "a:1 b:2 n:3"},
		"paused merge":    {`git checkout -qb other; c b 2; git checkout -q -; c a 1; git merge --no-commit other`, "a:1 b:2"},
		"nested":          {`git init -q sub; git init -q sub/deep; echo 1 >sub/x; echo 2 >sub/deep/y`, "a:a b:b sub/deep/y:2 sub/x:1"},
		"nested, tracked": {`git init -q sub; cd sub; git config user.name x; git config user.email x@x; c x 1; cd ..; git add sub; git commit -qm sub`, "a:a b:b sub/x:1"},
		"hooks and filters": {`echo 1 >a; echo '* filter=f' >.gitattributes; git config filter.f.clean 'echo filtered'
			for h in pre-commit reference-transaction; do printf '#!/bin/sh\nexit 1' >.git/hooks/$h; chmod +x .git/hooks/$h; done`,
			".gitattributes:* filter=f a:1 b:b"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.begin()
			w.agent(commit + c.script)
			work := w.collect()
			equal(t, "files", w.files(), c.want)
			equal(t, "target", work.Target, branch)
			equal(t, "tree", w.agent("git status --porcelain; git branch --show-current"), branch)
			equal(t, "repeated", w.collect().Head, work.Head)
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"protected, undone": {`c .github/workflows/ci 1; git revert --no-edit HEAD`, ".github/workflows/ci"},
		"in a merge":        {`git checkout -qb o; c b 2; git checkout -q -; c a 1; git merge --no-commit o; c .github/workflows/ci 1`, "protects by default"},
		"copied":            {`c .env 1`, "`copy`"},
		"secret, undone":    {`c a ` + secret + `; c a 1`, "secret"},
		"secret, binary":    {`printf '\0` + secret + `' >n`, "secret"},
		"secret, two lines": {`printf 'first line of a key\nsecond line\n' >n`, "secret"},
		"secret, message":   {`git commit --allow-empty -m ` + secret, "secret"},
		"secret, name":      {`touch ` + secret, "secret"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.site.Repo.Copy = []string{".env"}
			w.begin()
			w.agent(commit + c.script)
			work := w.collect()
			equal(t, "target", work.Target, "")
			contains(t, work.Refused, c.want)

			start := w.begin()
			equal(t, "start", start.Commit, work.Head)
			contains(t, start.Note, c.want)
			w.agent(`git reset --hard origin/main; echo 1 >a`)
			equal(t, "repaired", w.collect().Target, branch)
		})
	}
}

func TestOthersCommits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.begin()
	w.agent(`echo 1 >a`)
	w.collect()
	w.teammate(branch, `mkdir -p .github/workflows; echo `+secret+` >.github/workflows/ci`)
	w.run.Work = must(w.Assess(t.Context(), w.run))
	equal(t, "count", w.run.Work.Count, 1)
	equal(t, "changed", w.run.Work.Changed, 2)
	w.push()
	equal(t, "saved", w.git("for-each-ref", saved), "")
	equal(t, "after the push", w.collect().Target, "")

	w.begin()
	w.agent(`echo 2 >b; git commit -qa --amend -m rewritten`)
	equal(t, "rewritten", w.collect().Target, branch)
	w.push()

	w.begin()
	w.agent(`echo mine >a`)
	w.teammate(branch, `echo theirs >a`)
	equal(t, "conflict", w.collect().Target, "hb/issue-7-saved-r3")
	contains(t, w.run.Work.Refused, "`a`")

	// That push never happened, so the next session gets the conflict.
	equal(t, "conflicts", strings.Join(w.begin().Conflicts, " "), "a")
	w.agent(`echo both >a`)
	equal(t, "resolved", w.collect().Target, branch)
	w.push()
}

func TestDeletedBranchComesBackWithOnlyNewWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.teammate(branch, `echo 1 >a`)
	w.begin()
	w.user(`git push -q origin :` + branch)
	w.fetch()
	equal(t, "target without work", w.collect().Target, "")
	w.agent(`echo 2 >b`)
	equal(t, "target", w.collect().Target, branch)
	equal(t, "files", w.files(), "a:a b:2")
	w.push()
}

func TestCollectAfterAnInterruptedOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.begin()
	for i := range 12 {
		w.agent(fmt.Sprintf(`echo %d >a; echo %[1]d >n`, i))
		ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*10*time.Millisecond)
		_, _ = w.Collect(ctx, w.run)
		cancel()
		equal(t, "count", w.collect().Count, i+1)
		equal(t, "files", w.files(), fmt.Sprintf("a:%d b:b n:%[1]d", i))
	}
}

func TestConflictWithBase(t *testing.T) {
	for name, c := range map[string]struct{ script, target string }{
		"untouched":         {`true`, ""},
		"resolved":          {`echo both >a; echo '<<<<<<< a fixture' >n`, branch},
		"half done":         {`echo 2 >n`, "hb/issue-7-saved-r1"},
		"markers committed": {`git commit -qam done`, "hb/issue-7-saved-r1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.teammate(branch, `echo 1 >a`)
			w.teammate("main", `echo 2 >a; mkdir -p .github/workflows; echo 1 >.github/workflows/ci`)
			w.run.Job.Reason = job.Conflict
			start := w.begin()
			equal(t, "conflicts", strings.Join(start.Conflicts, " "), "a")
			equal(t, "ahead, behind", [2]int{start.Ahead, start.Behind}, [2]int{1, 1})
			w.agent(c.script)
			work := w.collect()
			equal(t, "target", work.Target, c.target)
			equal(t, "refused", work.Refused != "", c.target == SideBranch(w.run))
		})
	}
}

func TestWorkThatNeedsRemovedCommitsIsKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.teammate(branch, `echo 1 >a`)
	w.teammate(branch, `echo names >dump`)
	w.begin()
	w.agent(`echo more >>dump`)
	w.user(`git push -qf origin origin/` + branch + `~:refs/heads/` + branch)
	w.fetch()
	work := w.collect()
	equal(t, "target", work.Target, "")
	contains(t, work.Refused, keptRef(branch, work.Left))
	contains(t, w.begin().Note, "is left out")
	equal(t, "the next session's files", w.agent(`ls`), "a\nb")
	equal(t, "what is kept", w.git("show", keptRef(branch, work.Left)+":dump"), "names\nmore")
}

func TestRewriteUnderAnotherNameStands(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.teammate(branch, `echo 1 >a; echo names >dump`)
	w.begin()
	w.agent(`git switch -qc mine; git rm -q dump; git commit -q --amend -m Work`)
	equal(t, "target", w.collect().Target, branch)
	equal(t, "files", w.files(), "a:1 b:b")
}

func TestEditOfAFileThatSetupMadeIsWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.site.Repo.Setup = `echo v1 >lock; echo x >litter`
	w.begin()
	must(w.Setup(w.Context(), w.run.Job, nil))
	w.agent(`echo v2 >lock; git add -A`)
	w.collect()
	equal(t, "files", w.files(), "a:a b:b lock:v2")
}

func TestOldBranchesGoAfterAForcePush(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.begin()
	w.agent(`echo 1 >a; git commit -qam One; echo names >dump; git add .; git commit -qm Dump; git branch side`)
	w.collect()
	w.push()
	w.begin()
	contains(t, w.agent(`git branch`), "side")
	w.user(`git fetch -q; git push -qf origin origin/` + branch + `~:refs/heads/` + branch)
	w.begin()
	equal(t, "branches", w.agent(`git branch`), "* "+branch)
}
