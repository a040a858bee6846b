package hub

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func (w *world) get(path string) string {
	w.Helper()
	answer, err := w.send(http.MethodGet, path, "")
	if err != nil {
		w.Fatal(err)
	}
	return fmt.Sprint(answer.status, " ", string(answer.body), answer.header)
}

func TestRESTAndState(t *testing.T) {
	w := start(t, shop)
	w.act("advance", "2400h")
	w.act("permission", "teammate", "maintain")
	w.contains(w.get("/user"), `"login":"owner"`, "X-Oauth-Scopes:[project,", "X-Ratelimit-Remaining:[4999]", time.Now().Add(2400*time.Hour).UTC().Format("Jan 2006"))
	w.contains(w.get("/repos/acme/shop/collaborators/teammate/permission"), `"permission":"write","role_name":"maintain"`)
	w.contains(w.as("outsider").get("/repos/acme/shop/collaborators/owner/permission"), "403 ")
	w.contains(w.get("/_state"), `{"requests":3,"points":0,`, `"comments":[{"author":"teammate","body":"Seen it"}]`, `"pulls":[]`)
}

func TestRefusesStrangers(t *testing.T) {
	w := start(t, shop)
	for target, want := range map[string]int{"/graphql": http.StatusUnauthorized, w.url + "/_state": http.StatusForbidden} {
		got := httptest.NewRecorder()
		w.ServeHTTP(got, httptest.NewRequest(http.MethodPost, target, nil))
		if got.Code != want {
			t.Errorf("%s: got %d, want %d", target, got.Code, want)
		}
	}
}

func TestLimitsAndOlderServers(t *testing.T) {
	w := start(t, shop)
	w.act("scopes", "repo,read:org")
	w.expect(inProject("id"), "INSUFFICIENT_SCOPES", "The 'id' field requires one of the following scopes: ['read:project']", "['repo', 'read:org']")
	w.act("scopes", "repo,project")
	w.act("old-server", "on")
	w.expect(inProject(`field(name:"Status"){...on ProjectV2SingleSelectField{issueField{...on IssueFieldSingleSelect{id}}}}`), "No such type IssueFieldSingleSelect")
	w.act("quota", "1")
	w.expect("{viewer{login}}", "owner")
	w.expect("{viewer{login}}", "RATE_LIMIT")
	w.act("advance", "1h")
	w.expect("{viewer{login}}", "owner")
}

func TestFaults(t *testing.T) {
	w := start(t, shop)
	comment := mutate("addComment", "subjectId:"+w.issueID(1)+`,body:"Hello"`, "clientMutationId")
	for _, c := range []struct {
		fault, want string
		comments    int
	}{
		{"502", "502 ", 0},
		{"reset", "0 ", 0},
		{"primary", `200 {"errors":[{"type":"RATE_LIMIT"`, 0},
		{"secondary", `403 {"message":"You have exceeded a secondary`, 0},
		{"unanswered", "0 ", 1},
	} {
		w.act("faults", "1", "1", c.fault)
		answer, _ := w.post(comment, nil)
		got := fmt.Sprint(answer.status, " ", string(answer.body))
		if n := len(w.State().Issues[0].Comments); !strings.HasPrefix(got, c.want) || n != c.comments {
			t.Errorf("%s: got %s and %d comments", c.fault, got, n)
		}
	}
	w.act("faults", "off")
	w.act("down", "on")
	w.contains(w.get("/user"), "503 ")
	w.act("down", "hang")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if answer := w.answer(httptest.NewRequestWithContext(ctx, http.MethodGet, "/user", nil)); answer.status != 0 || ctx.Err() == nil {
		t.Errorf("a hanging server answered %d", answer.status)
	}
	w.act("down", "off")
	w.contains(w.get("/user"), "200 ")
}

func TestGitThroughTheProxy(t *testing.T) {
	w, dir := start(t, shop+"private: true\n"), t.TempDir()
	remote := func(login string) string {
		return "http://x-access-token:" + w.Token(login) + "@" + Host + "/acme/shop.git"
	}
	refused := func(want string, arg ...string) {
		t.Helper()
		out, err := w.try(dir, "git", arg...)
		w.contains(out, want)
		if err == nil {
			t.Errorf("git %q worked", arg)
		}
	}
	refused("Username", "ls-remote", webURL+"acme/shop.git")
	// Asking for this many refs makes git compress its request.
	for n := range 25 {
		w.act("push", fmt.Sprint("side-", n), "n", fmt.Sprint(n))
	}
	w.runGit(dir, "clone", remote("owner"), ".")

	noise := make([]byte, 2<<20) // above http.postBuffer, so the push is chunked
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if err := os.WriteFile(filepath.Join(dir, "noise"), noise, 0o644); err != nil {
		t.Fatal(err)
	}
	w.runGit(dir, "add", ".")
	w.runGit(dir, "commit", "-m", "Add noise")
	seen := make(chan string, 9)
	w.OnWrite(func(write Write) { seen <- fmt.Sprint(write.Name, write.Refs, write.After, w.State().Writes) })
	w.runGit(dir, "push", "--force-with-lease=refs/hb/issues/1:", "origin", "HEAD:refs/hb/issues/1")
	if got := []string{<-seen, <-seen}; !slices.Equal(got, []string{"push[refs/hb/issues/1] false 0", "push[refs/hb/issues/1] true 1"}) {
		t.Errorf("OnWrite saw %q", got)
	}

	w.OnWrite(Write.Drop)
	refused("", "push", "origin", "HEAD:refs/heads/dropped")
	w.OnWrite(nil)
	w.act("protect", "hb/*")
	refused("GH006", "push", "origin", "HEAD:refs/heads/hb/issue-1")
	refused("hidden ref", "push", "origin", "HEAD:refs/pull/1/head")
	refused("denied to outsider", "push", remote("outsider"), "HEAD:refs/heads/mine")
	if got := w.runGit(dir, "ls-remote", "origin", "dropped", "hb/issue-1", "mine"); got != "" {
		t.Errorf("refused pushes left %s", got)
	}
}
