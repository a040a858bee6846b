package hub

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// shell runs command lines in a clone, with the real gh.
type shell struct {
	*world
	dir     string
	prelude string
}

// eachOutput runs test off a terminal and as if on one, where gh asks for more.
func eachOutput(t *testing.T, test func(shell)) {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	for name, setting := range map[string]string{"piped": "", "terminal": "GH_FORCE_TTY=120 GH_PAGER=cat GH_SPINNER_DISABLED=1 NO_COLOR=1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := shell{world: start(t, shop), dir: t.TempDir()}
			s.runGit(s.dir, "clone", "-q", "-c", `credential.helper=!echo username=x; echo password=$GH_TOKEN; :`, webURL+"acme/shop.git")
			s.prelude = "unset GH_REPO; cd shop; export PATH=" + filepath.Join(tools, "bin") + ":$PATH " + setting + "; "
			test(s)
		})
	}
}

func (s shell) by(login string) shell {
	s.world = s.as(login)
	return s
}

func (s shell) do(line string, want ...string) {
	s.Helper()
	out, err := s.try(s.dir, "sh", "-ec", s.prelude+line)
	if err != nil || strings.Contains(out, "GraphQL") {
		s.Fatalf("%s: %v\n%s", line, err, out)
	}
	s.contains(out, want...)
}

func (s shell) refused(line string, want ...string) {
	s.Helper()
	s.do("if "+line+" 2>err; then exit 1; fi; sed s/GraphQL// err; rm err", want...)
}

func (s shell) pushBranch(name string) {
	s.Helper()
	s.do("git switch -qc " + name + " origin/main; echo text >" + name + "; git add .; git commit -qm 'Add " + name + "'; git push -qu origin HEAD")
}

func TestGhIssues(t *testing.T) {
	eachOutput(t, func(s shell) {
		s.do("gh repo view", "acme/shop", "# shop")
		s.do("gh label list", "backend", "bug")
		s.do("gh issue view 2", "Second", "backend, bug", "teammate", "In Progress")
		s.do("gh issue comment 2 --body 'From gh, @teammate'", "/issues/2#issuecomment-")
		s.do("gh issue view 2 --comments", "Seen", "From")
		s.do("gh issue create --title Sixth --body Text --label bug --assignee @me --project shop", "/acme/shop/issues/6")
		s.do("gh issue list", "First", "Sixth")
		s.do("gh issue list --label bug", "Fifth", "Sixth")
		s.do("gh issue list --assignee @me --state all", "Sixth")
		s.do("gh issue list --search fifth", "Fifth")
		s.do("gh issue status", "Sixth", "no issues mentioning you")
		s.by("teammate").do("gh issue list --mention @me", "Second")
		s.do("gh issue edit 6 --title Renamed --body New --add-label backend --remove-label bug --add-assignee teammate --remove-assignee owner")
		s.do("gh issue view 6 --json title,labels,assignees,projectItems --jq '[.title, .labels[].name, .assignees[].login, .projectItems[].title] | join(\",\")'",
			"Renamed,backend,teammate,shop")
		s.do("gh issue edit 6 --remove-project shop")
		s.do("gh issue close 6 --reason 'not planned' --comment No", "Closed")
		s.do("gh issue reopen 6", "Reopened")
		s.by("outsider").do("gh issue create --title Seventh --body Text", "/issues/7")
		s.by("outsider").refused("gh issue close 1", "permissions")
	})
}

func TestGhProjects(t *testing.T) {
	eachOutput(t, func(s shell) {
		s.do("gh project list --owner acme", "shop")
		s.do("gh project field-list 1 --owner acme", "Priority")
		s.do("gh project item-add 1 --owner acme --url " + webURL + "acme/shop/issues/5")
		s.do("gh project item-list 1 --owner acme", "Third", "Fifth")
		p := s.projects[0]
		edit := "gh project item-edit --project-id " + p.id + " --id " + p.items[4].id + " --field-id " + p.field("Priority").id
		priority := "gh project item-list 1 --owner acme --format json --jq '.items[4].priority // \"none\"'"
		s.do(edit + " --single-select-option-id " + p.field("Priority").optionNamed("High").id)
		s.do(priority, "High")
		s.do(edit + " --clear")
		s.do(priority, "none")
	})
}

func TestGhPulls(t *testing.T) {
	eachOutput(t, func(s shell) {
		s.pushBranch("fix")
		s.do("gh pr create --draft --title 'Fix the first' --body 'Closes #1' --label bug --assignee @me", "/pull/6")
		s.do("gh pr list", "Fix the first", "fix")
		s.do("gh pr diff", "+text")
		s.do("gh pr diff 6 --patch", "Subject: [PATCH] Add fix")
		s.refused("gh pr merge 6 --merge", "draft")
		s.do("gh pr ready; gh pr ready --undo; gh pr ready", "ready for review", "converted to")
		s.do("gh pr edit 6 --add-reviewer teammate")
		s.by("teammate").do("git switch -q main; gh pr status", "Fix the first")
		s.do("gh pr view 6", "Closes", "teammate", "Requested")
		s.do("gh pr edit 6 --remove-reviewer teammate")
		s.act("job", "6", "CI", "unit", "failure")
		s.act("job", "6", "CI", "unit", "success")
		s.do("gh pr checks 6", "unit")
		s.do("gh pr comment 6 --body Ready", "#issuecomment-")
		s.by("teammate").do("gh pr review 6 --request-changes --body Later")
		s.do("gh pr view 6 --comments", "Ready", "Later")
		s.by("teammate").do("gh pr review 6 --approve")
		s.refused("gh pr review 6 --approve", "your own")
		s.do("gh pr close 6; gh pr reopen 6", "Closed", "Reopened")
		s.do("git branch -qD fix; gh pr checkout 6; cat fix", "text")
		s.do("gh pr status", "Fix the first", "1/2 checks failing") // gh counts the superseded one here
		s.do("gh pr view 6 --json commits,files,changedFiles,latestReviews,mergeStateStatus,mergedBy", "Add fix", "APPROVED")

		s.act("push", "release", "version", "1")
		s.do("gh pr edit 6 --base release; gh pr list --base release", "Fix the first")
		s.do("gh pr edit 6 --base main")

		s.as("outsider").act("push", "outsider:idea", "idea", "mine")
		s.as("outsider").act("pull", "outsider:idea", "An idea")
		s.do("gh pr checkout 7; cat idea", "mine")
	})
}

func TestGhMerges(t *testing.T) {
	eachOutput(t, func(s shell) {
		for _, method := range mergeMethods() {
			s.pushBranch(method)
			s.do("gh pr create --fill --reviewer teammate")
			s.do("gh pr merge --delete-branch --" + method)
			s.do("git pull -q; git branch --show-current; cat "+method, "main", "text")
		}
		s.do("gh pr list --state merged", "Add merge", "Add squash", "Add rebase")
		s.do(`test "$(git ls-remote --heads origin | wc -l)" -eq 1`)

		s.act("rules", "main", "approvals=1", "checks=unit", "queue=squash")
		s.pushBranch("queued")
		s.do("gh pr create --fill; gh pr status", "Review required")
		s.act("check", "9", "unit", "success")
		s.do("gh pr checks --required", "unit")
		s.by("teammate").do("gh pr review --approve; gh pr merge")
		if got := s.pullState("9"); got.QueuePosition != 1 {
			s.Errorf("not queued: %+v", got)
		}
	})
}
