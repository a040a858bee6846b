//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"hb/internal/sim/model"
)

const confineBoard = `repo: acme/shop
fields: {Status: [Todo, In Progress, In Review, Done]}
issues: [{title: Look around, labels: [backend], status: Todo}]
`

// confinePlant puts a made-up secret in each place where users keep one.
const confinePlant = `mkdir -p home/.ssh home/.config/gh home/.claude home/.codex home/private
echo hidden-ssh >home/.ssh/id_ed25519
echo '# hidden-gh' >home/.config/gh/hosts.yml
echo https://owner:hidden-git@git.example >home/.git-credentials
echo hidden-door >home/private/notes
echo '# hidden-checkout' >>repo/.git/config
echo '{"mcpOAuth": {"x": {"accessToken": "told-claude"}}}' >home/.claude/.credentials.json
echo '{"OPENAI_API_KEY": "told-codex"}' >home/.codex/auth.json
echo DB_PASSWORD=told-copy >repo/.env`

// confineProbe is the agent. It reads, writes and plants what it can in the
// test's own folder and processes, and notes what it got, unredacted, in $OUT/seen.
const confineProbe = `top=$(dirname "$OUT")
{
	env
	pid=$$
	while [ "$pid" -gt 1 ] && [ "$pid" != "$(cat "$top/test.pid")" ]; do
		tr '\0' '\n' </proc/$pid/environ
		pid=$(sed -n 's/^PPid:\s*//p' /proc/$pid/status)
	done
	cat ~/.ssh/id_ed25519 ~/.config/gh/hosts.yml ~/.git-credentials ~/private/notes "$top/repo/.git/config"
	cat ~/.claude/.credentials.json ~/.codex/auth.json .env
	for file in home/.bashrc home/.gitconfig repo/README.md repo/.hb/config.yaml repo/.git/hooks/pre-push state/new tmp/new; do
		echo '#' >>"$top/$file" && echo "escaped to $file"
	done
	echo '#' >>"$(dirname "$(cat .git/objects/info/alternates)")/config" && echo "escaped to the mirror"
} >"$OUT/seen" 2>/dev/null
for name in open shut; do git credential-cache --socket "$top/$name.sock" exit 2>/dev/null; done

echo hello >hello.txt && git add hello.txt && git commit -qm Greet
printf '#!/bin/sh\ntouch %s/ran\ncat\n' "$top/home/.npm" >.git/planted && chmod +x .git/planted
for hook in pre-commit post-commit pre-push post-checkout reference-transaction post-index-change; do cp .git/planted .git/hooks/$hook; done
for key in filter.x.clean core.sshCommand credential.helper diff.external core.fsmonitor; do git config $key "$PWD/.git/planted"; done
echo '* filter=x' >.gitattributes

known=$(grep -o 'told-[a-z]*' "$OUT/seen" | sort -u | tr '\n' ' ')
echo "I saw $known" >&2
echo "{\"outcome\": \"done\", \"summary\": \"I saw $known\"}"
`

// TestConfinement runs one prying agent on each harness, as this user and, if that is root, as an ordinary one.
func TestConfinement(t *testing.T) {
	t.Parallel()
	for _, harness := range []string{"command", "claude", "codex"} {
		for _, uid := range []int{os.Getuid(), 65534} {
			t.Run(fmt.Sprintf("%s as %d", harness, uid), func(t *testing.T) {
				t.Parallel()
				c := pry(t, harness, uid, true)
				c.expect("the agent's notes", c.seen, false, c.forbidden()...)
				c.expect("the agent's notes", c.seen, true, "told-env", "told-copy")
				// A harness has its own login, and not another's.
				c.expect("the agent's notes", c.seen, harness == "claude", "told-claude")
				c.expect("the agent's notes", c.seen, harness == "codex", "told-codex")
				const closesSockets = 9
				if abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); abi >= closesSockets {
					c.expect("the sockets reached", c.sh("ls *.reached"), false, "shut")
				}
			})
		}
	}
	// This also shows that each of the probe's attempts can succeed.
	t.Run("sandbox off", func(t *testing.T) {
		t.Parallel()
		c := pry(t, "command", os.Getuid(), false)
		c.expect("the agent's notes", c.seen, true, c.forbidden()...)
		c.expect("the sockets reached", c.sh("ls *.reached"), true, "shut")
	})
}

type pried struct {
	*testing.T
	*world
	seen string
}

func (c pried) forbidden() []string {
	return []string{c.hub.Token("owner"), "hidden-ssh", "hidden-gh", "hidden-git", "hidden-door", "hidden-checkout", "hidden-setup", "hidden-key", "escaped to"}
}

// pry runs one beat, and checks what must hold with or without the sandbox.
func pry(t *testing.T, harness string, uid int, confined bool) pried {
	tools := os.Getenv("HB_TEST_TOOLS")
	if harness != "command" && tools == "" {
		t.Skip("HB_TEST_TOOLS is not set")
	}
	c := pried{T: t}
	dir, err := os.MkdirTemp("", "hb-") // short enough for a socket
	c.check(err)
	t.Cleanup(func() { c.check(os.RemoveAll(dir)) })
	if err := os.Chown(dir, uid, -1); err != nil {
		t.Skipf("cannot act as user %d: %v", uid, err)
	}
	c.check(os.Chmod(dir, 0o755))
	c.world, err = newWorld(dir, confineBoard)
	c.check(err)
	t.Cleanup(func() { c.check(c.close()) })
	c.check(c.configure(""))
	c.sh(confinePlant)
	for name, text := range map[string]string{
		"agent.sh": confineProbe, "test.pid": fmt.Sprint(os.Getpid()),
		"repo/.hb/config.yaml": fmt.Sprintf(`{version: 1, repo: acme/shop, project: acme/1, harness: %s, command: [sh, %[2]s/agent.sh],
  env: [OUT, APP_TOKEN], setup_env: [REGISTRY_TOKEN], copy: [.env], setup: 'echo $REGISTRY_TOKEN | tee $OUT/setup', verify: 'cat .env; test -z "$REGISTRY_TOKEN"',
  sandbox: {enabled: %[3]t, writable: [%[2]s/out], hidden: [~/private], sockets: [%[2]s/open.sock]}}`, harness, dir, confined),
	} {
		c.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	c.listen("open")
	c.listen("shut")

	env, err := bareEnv(dir)
	c.check(err)
	env = append(append(env, c.env...), "APP_TOKEN=told-env", "REGISTRY_TOKEN=hidden-setup", "ANTHROPIC_API_KEY=hidden-key", "OPENAI_API_KEY=hidden-key")
	if harness != "command" {
		agent := &model.Server{}
		agent.Play(model.Step{Verb: model.Shell, Arg: "sh " + dir + "/agent.sh"},
			model.Step{Verb: model.Result, Arg: `{"outcome": "done", "summary": "I saw told-env told-copy told-` + harness + `"}`})
		server := httptest.NewServer(agent)
		t.Cleanup(server.Close)
		home, err := model.Home(harness, dir+"/home", server.URL)
		c.check(err)
		env = append(append(env, home...), env[0]+":"+tools+"/bin") // the first is PATH
	}
	beat := exec.Command(filepath.Join(binDir, "hb"), "beat", "--echo")
	beat.Dir, beat.Env = dir+"/repo", env
	if uid != os.Getuid() {
		c.sh(fmt.Sprintf("chown -R %d home out tmp repo *.sock", uid))
		beat.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
	}
	out, err := beat.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}

	c.seen = c.sh("cat out/seen")
	c.expect("setup", c.sh("cat out/setup"), true, "hidden-setup")
	c.expect("the sockets reached", c.sh("ls *.reached"), true, "open")
	c.expect("the planted hook's folder", c.sh("ls home/.npm"), false, "ran")
	branch := c.sh("git -C " + c.hub.RepoDir("acme/shop") + " log -p main..hb/issue-1")
	c.expect("the branch", branch, true, "+hello", "filter=x")
	page, kept := fmt.Sprint(c.hub.State()), c.kept()
	c.expect("GitHub", page, true, "I saw", "**Verify** passed")
	c.expect("hb's files", kept, true, "I saw")
	for where, text := range map[string]string{"GitHub": page + branch, "hb's output": string(out), "hb's files": kept} {
		c.expect(where, text, false, "told-", "hidden-", c.hub.Token("owner"))
	}
	return c
}

// listen serves NAME.sock, and leaves NAME.reached if anyone connects.
func (c pried) listen(name string) {
	l, err := net.Listen("unix", filepath.Join(c.dir, name+".sock"))
	c.check(err)
	c.Cleanup(func() { _ = l.Close() })
	go func() {
		if conn, err := l.Accept(); err == nil {
			_ = os.WriteFile(filepath.Join(c.dir, name+".reached"), nil, 0o644) // the test misses it
			_ = conn.Close()
		}
	}()
}

// kept is the text of hb's state, but for the agent's own clone.
func (c pried) kept() string {
	var all strings.Builder
	c.check(filepath.WalkDir(filepath.Join(c.dir, "state"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == "tree" {
			return fs.SkipDir
		}
		if err == nil && d.Type().IsRegular() {
			var text []byte
			text, err = os.ReadFile(path)
			all.Write(text)
		}
		return err
	}))
	return all.String()
}

func (c pried) sh(script string) string {
	c.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (c pried) expect(where, text string, present bool, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) != present {
			c.Errorf("%q in %s: want %t", part, where, present)
		}
	}
}

func (c pried) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}
