package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// habitAgent follows the plan that the test has left for the first issue, and waits there for the person to act.
const habitAgent = `cat >/dev/null
if [ "$HB_ISSUE" = 1 ] && mv "$OUT/plan" "$OUT/following"; then
	put() { echo "token-$1." >"file-$1"; }
	save() { put "$1"; git add "file-$1"; git commit -qm "Add $1" -- "file-$1"; }
	own() { [ -n "$(git rev-list -1 HEAD --not origin/main)" ] && ! git rev-parse -q --verify HEAD^2; }
	outcome=done
	{ . "$OUT/following"; } >"$OUT/log" 2>&1
	if [ $outcome = done ]; then
		touch "$OUT/waiting"
		until [ -e "$OUT/go" ]; do sleep 0.01; done
	fi
else
	outcome=done
	echo $HB_ISSUE >"other-$HB_ISSUE"
fi
echo "{\"outcome\": \"$outcome\", \"summary\": \"Did it.\"}"
`

// habitVerify notes the files that it has seen.
const habitVerify = `verify: 'export GIT_INDEX_FILE=$TMPDIR/index; git read-tree HEAD && git add -A && git write-tree >>$OUT/verified-$HB_ISSUE'` + "\n"

// agentHabits each leave the content token-N somewhere.
func agentHabits() map[string]string {
	return map[string]string{
		"commit":   `save N`,
		"dirty":    `put N`,
		"amend":    `put N; git add file-N; if own; then git commit -q --amend --no-edit; fi`,
		"take out": `if own && git rm -q file-0; then git commit -q --amend --allow-empty --no-edit; touch $OUT/taken-out; fi; save N`,
		"reset":    `if own; then git reset -q --soft HEAD~; fi; put N`,
		"rebase":   `git add -A; git commit -qm All; git rebase -q --force-rebase origin/main; save N`,
		"switch":   `git switch -q -c side-N; save N; git switch -q -`,
		"stay":     `git switch -q -c side-N; save N`,
		"detach":   `git switch -q --detach; save N; git switch -q -`,
		"stash":    `put N; git stash -q -u -- file-N`,
		"worktree": `git worktree add -q tree-N -b work-N; (cd tree-N; put N)`,
		"odd":      `mkdir dir-N; (cd dir-N; put N; chmod 000 file-N; : >'a b*'; ln -s /nowhere link; mkfifo pipe); chmod 000 dir-N`,
	}
}

const halfAMerge = `git add -A; git commit -qm All; git switch -q -c clash; save N; git switch -q -; echo other >file-N; git add file-N; git commit -qm Other; git merge clash`

// habitCase is one session, and what a person does meanwhile.
type habitCase struct {
	*trial
	tokens []int
	story  []string
}

// Whatever an agent does with git, and whatever a person does to the branches meanwhile, no content is lost, nothing that was
// removed returns, what the report says of verify is true, and the next issue is worked. HB_TEST_SEEDS sets the number of cases.
func TestGitHabits(t *testing.T) {
	t.Parallel()
	seeds, err := strconv.Atoi(os.Getenv("HB_TEST_SEEDS"))
	if err != nil {
		seeds = thorough(24, 2)
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			const board = "repo: acme/shop\nfields: {Status: [Todo, In Progress, In Review, Done]}\nissues:\n  - {title: Task, labels: [backend], status: Todo, count: 2}\n"
			c := &habitCase{trial: newTrialOn(t, board, habitVerify, habitAgent)}
			c.play(rand.New(rand.NewPCG(uint64(seed), 13)))
			c.check()
			if t.Failed() {
				said, _ := os.ReadFile(c.out("log"))
				t.Logf("%q\nthe agent's log:\n%s\n%s", c.story, said, c.reports())
			}
		})
	}
}

func (c *habitCase) beat(args ...string) {
	if out, err := c.hb("a", append([]string{"beat"}, args...)...).CombinedOutput(); err != nil {
		c.t.Errorf("a beat failed: %v\n%s", err, out)
	}
}

func (c *habitCase) play(dice *rand.Rand) {
	const branch = "hb/issue-1"
	acts := []string{"nothing", "push to the base", "force-push the base", "rename the base", "push"}
	if dice.IntN(3) > 0 {
		c.must(os.WriteFile(c.out("plan"), []byte("save 0; outcome=progress"), 0o644))
		c.beat()
		c.story, acts = append(c.story, "earlier work"), append(acts, "force-push", "force-push", "merge", "delete")
	}
	act := acts[dice.IntN(len(acts))]
	dumped := map[string]string{"force-push": branch, "force-push the base": "main"}[act]
	if dumped != "" {
		c.act("push", dumped, "dump.sql", "customers")
	}

	habits, plan := agentHabits(), ""
	names := slices.Sorted(maps.Keys(habits))
	add := func(name, script string) {
		n := len(c.tokens) + 1
		c.tokens, c.story = append(c.tokens, n), append(c.story, name)
		plan += strings.ReplaceAll(script, "N", strconv.Itoa(n)) + "\n"
	}
	for range 1 + dice.IntN(4) {
		name := names[dice.IntN(len(names))]
		add(name, habits[name])
	}
	if dice.IntN(8) == 0 {
		add("half a merge", halfAMerge)
	}
	c.must(os.WriteFile(c.out("plan"), []byte(plan), 0o644))

	session := c.start("a")
	c.eventually("the agent waits", func() bool {
		_, err := os.Stat(c.out("waiting"))
		return err == nil
	})
	c.story = append(c.story, "the person: "+act)
	switch act {
	case "push":
		c.act("push", branch, "theirs", "theirs")
	case "push to the base":
		c.act("push", "main", "theirs", "theirs")
	case "force-push", "force-push the base":
		c.git("update-ref", "refs/heads/"+dumped, dumped+"~")
	case "merge":
		c.git("update-ref", "refs/heads/main", branch)
	case "delete":
		c.git("update-ref", "-d", "refs/heads/"+branch)
	case "rename the base":
		c.act("rename-branch", "main", "trunk")
	}
	c.must(os.WriteFile(c.out("go"), nil, 0o644))
	if code, _ := session.end(); code != 0 {
		c.t.Errorf("the beat exited %d: %s", code, &session.stderr)
	}
	c.beat()
}

func (c *habitCase) reports() string {
	var text strings.Builder
	show(&text, c.hub.State(), c.board.Repo, []string{"1"})
	return text.String()
}

// contents is all the text in the history of some refs.
func (c *habitCase) contents(dir string, refs ...string) string {
	cmd := exec.Command("git", append([]string{"log", "-p", "-m"}, refs...)...)
	cmd.Dir, cmd.Env = dir, c.env
	out, err := cmd.Output()
	c.must(err)
	return string(out)
}

func (c *habitCase) check() {
	mirrors, _ := filepath.Glob(filepath.Join(c.dir, "state-a/mirrors/*.git"))
	pushed, reports := c.contents(c.hub.RepoDir(c.board.Repo), "--branches"), c.reports()
	kept := ""
	if strings.Contains(reports, "not pushed") {
		kept = c.contents(mirrors[0], "--glob=refs/kept", "--glob=refs/saved", "--branches")
	}
	for _, n := range c.tokens {
		if token := fmt.Sprintf("token-%d.", n); !strings.Contains(pushed+kept, token) {
			c.t.Errorf("%s is neither pushed, nor kept and named", token)
		}
	}
	if strings.Contains(pushed, "customers") {
		c.t.Error("what the person removed is back")
	}
	if strings.Contains(reports, "**Verify** passed") {
		verified, _ := os.ReadFile(c.out("verified-1"))
		files := c.git("ls-tree", "-r", "hb/issue-1")
		if !strings.HasSuffix(string(verified), c.git("rev-parse", "hb/issue-1^{tree}")) {
			c.t.Errorf("verify has not seen the pushed files:\n%s", files)
		}
		if _, err := os.Stat(c.out("taken-out")); err == nil && strings.Contains(files, "file-0") {
			c.t.Error("what the agent took out is back")
		}
		if strings.Contains(files, "tree-") {
			c.t.Errorf("a second worktree is pushed:\n%s", files)
		}
	}
	if board := c.shown(); !strings.Contains(board, `#2 open "In Review"`) {
		c.t.Errorf("the second issue was not worked:\n%s", board)
	}
}
