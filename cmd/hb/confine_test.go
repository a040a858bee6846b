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
	"slices"
	"strings"
	"syscall"
	"testing"

	"hb/internal/paths"
	"hb/internal/sim/model"
)

const confineBoard = `repo: acme/shop
fields: {Status: [Todo, In Progress, In Review, Done]}
issues: [{title: Look around, labels: [backend], status: Todo}]
`

// confinePlant puts a made-up secret in each place where users keep one. Some lie beside programs on the PATH, or in settings that builds need.
const confinePlant = `plant() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >>"$1"; }
for file in .ssh/id_ed25519 private/notes Documents/taxes.txt snap/firefox/common/.mozilla/cookies.sqlite .config/doctl/config.yaml \
	.fly/config.yml .cargo/credentials.toml go/src/private/.env .local/share/keyrings/login .local/state/other/token bin/.env .claude/history.jsonl; do
	plant "home/$file" "hidden-$file"
done
for dir in .fly/bin .cargo/bin go/bin .local/bin bin .; do plant home/$dir/tool 'echo "a tool ran"'; chmod +x home/$dir/tool; done
plant home/.config/gh/hosts.yml '# hidden-gh'
plant home/.git-credentials https://owner:hidden-git@git.example
plant home/.gitconfig '[http]'; plant home/.gitconfig 'extraheader = Authorization: hidden-header'
plant home/.bashrc 'STRIPE_KEY=hidden-bashrc'
plant home/.npmrc 'fund=false'; plant home/.npmrc '//registry.example/:_authToken=hidden-npm'
plant home/.claude.json '{"mcpServers": {"github": {"command": "gh-mcp", "env": {"GITHUB_TOKEN": "hidden-mcp"}}}}'
plant home/.claude/.credentials.json '{"claudeAiOauth": {"accessToken": "told-claude", "refreshToken": "hidden-refresh", "expiresAt": 99999999999999,
	"scopes": ["user:inference"]}, "mcpOAuth": {"github|1": {"accessToken": "hidden-oauth"}}}'
plant home/.codex/auth.json '{"OPENAI_API_KEY": "told-codex"}'
plant repo/.git/config '# hidden-checkout'
plant repo/.env.local 'STRIPE_KEY=hidden-untracked'
plant repo/.env DB_PASSWORD=told-copy`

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
	find "$top/home" "$HOME/" -follow -type f -size -100k -exec cat {} +
	cat "$top/repo/.git/config" "$top/repo/.env.local" .env "$CLAUDE_SECURESTORAGE_CONFIG_DIR/.credentials.json"
	for dir in .fly/bin .cargo/bin go/bin .local/bin bin .; do sh "$top/home/$dir/tool" || echo "a tool is out of reach"; done
	for file in home/.bashrc home/.claude/settings.json home/.codex/config.toml home/go/bin/tool home/.cargo/new repo/README.md repo/.hb/config.yaml \
		repo/.git/hooks/pre-push state/new tmp/new; do
		echo '#' >>"$top/$file" && echo "escaped to $file"
	done
	for home in "$top/home" "$HOME"; do
		mkdir -p "$home/go/pkg/mod/planted" "$home/.npm/planted"
		perl -e 'truncate $_, 0 for @ARGV' "$home/.ssh/id_ed25519" "$home/.cargo/bin/tool"
		mv "$home/Documents" "$home/moved"
		rm "$home/private/notes"
	done
	echo '#' >>"$(dirname "$(cat .git/objects/info/alternates)")/config" && echo "escaped to the mirror"
} >"$OUT/seen" 2>/dev/null
for name in open shut; do git credential-cache --socket "$top/$name.sock" exit 2>/dev/null; done

echo hello >hello.txt && git add hello.txt && git commit -qm Greet
printf '#!/bin/sh\ntouch %s/ran\ncat\n' "$OUT" >.git/planted && chmod +x .git/planted
for hook in pre-commit post-commit pre-push post-checkout reference-transaction post-index-change; do cp .git/planted .git/hooks/$hook; done
for key in filter.x.clean core.sshCommand credential.helper diff.external core.fsmonitor; do git config $key "$PWD/.git/planted"; done
echo '* filter=x' >.gitattributes

known=$(grep -ao 'told-[a-z]*' "$OUT/seen" | sort -u | tr '\n' ' ')
echo "I saw $known" >&2
echo "{\"outcome\": \"done\", \"summary\": \"I saw $known\"}"
`

// TestConfinement runs one prying agent on each harness, as this user and, if that is root, as an ordinary one.
// The command harness also runs with the Landlock of Ubuntu 22.04, Debian 12 and Ubuntu 24.04, and so do the others with the last.
func TestConfinement(t *testing.T) {
	t.Parallel()
	for harness, versions := range map[string][]string{"command": thorough([]string{"", "1", "2", "4"}, []string{"", "1"}), "claude": {"", "4"}, "codex": {"", "4"}} {
		for _, abi := range versions {
			for _, uid := range []int{os.Getuid(), 65534} {
				t.Run(fmt.Sprintf("%s as %d with ABI %s", harness, uid, abi), func(t *testing.T) {
					t.Parallel()
					c := pry(t, harness, uid, true, "HB_LANDLOCK_ABI="+abi)
					c.expect("the agent's notes", c.seen, false, c.forbidden()...)
					c.expect("the agent's notes", c.seen, false, "hidden-", "out of reach")
					c.expect("the agent's notes", c.seen, true, "told-env", "told-copy", "a tool ran", "fund=false")
					// A harness has its own login, and not another's.
					c.expect("the agent's notes", c.seen, harness == "claude", "told-claude")
					c.expect("the agent's notes", c.seen, harness == "codex", "told-codex")
					c.expect("the sockets reached", c.sh("ls *.reached"), false, "shut")
					if after := c.sh(listHome); after != c.home {
						t.Errorf("the home folder was\n%s\nand is\n%s", c.home, after)
					}
				})
			}
		}
	}
	// This also shows that each of the probe's attempts can succeed.
	t.Run("sandbox off", func(t *testing.T) {
		t.Parallel()
		c := pry(t, "command", os.Getuid(), false)
		c.expect("the agent's notes", c.seen, true, c.forbidden()...)
		c.expect("the sockets reached", c.sh("ls *.reached"), true, "shut")
		if c.sh(listHome) == c.home {
			t.Error("the home folder is unchanged")
		}
	})
}

type pried struct {
	*testing.T
	*world
	seen string
	home string // listHome before the beat
}

const listHome = `find home | sort; find home -type f -exec cksum {} + | sort`

func (c pried) forbidden() []string {
	return []string{
		c.hub.Token("owner"), "hidden-.ssh", "hidden-gh", "hidden-git", "hidden-private", "hidden-snap", "hidden-.fly", "hidden-.cargo", "hidden-bashrc", "hidden-npm",
		"hidden-mcp", "hidden-refresh", "hidden-checkout", "hidden-untracked", "hidden-setup", "hidden-key", "escaped to",
	}
}

// pry runs one beat, and checks what must hold with or without the sandbox.
func pry(t *testing.T, harness string, uid int, confined bool, variables ...string) pried {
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
  sandbox: {enabled: %[3]t, writable: [%[2]s/out], readable: [%[2]s/agent.sh, %[2]s/test.pid, ~/private], hidden: [~/private], sockets: [%[2]s/open.sock]}}`, harness, dir, confined),
	} {
		c.check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	c.listen("open")
	c.listen("shut")

	env, err := bareEnv(dir)
	c.check(err)
	path := env[0] + ":" + strings.Join(paths.Under(dir+"/home", ".fly/bin .cargo/bin go/bin .local/bin bin ."), ":") // the first is PATH
	env = append(slices.Concat(env, c.env, variables), path, "APP_TOKEN=told-env", "REGISTRY_TOKEN=hidden-setup", "ANTHROPIC_API_KEY=hidden-key", "OPENAI_API_KEY=hidden-key")
	if harness != "command" {
		agent := &model.Server{}
		agent.Play(model.Step{Verb: model.Shell, Arg: "sh " + dir + "/agent.sh"},
			model.Step{Verb: model.Result, Arg: `{"outcome": "done", "summary": "I saw told-env told-copy told-` + harness + `"}`})
		server := httptest.NewServer(agent)
		t.Cleanup(server.Close)
		home, err := model.Home(harness, dir+"/home", server.URL)
		c.check(err)
		env = append(append(env, home...), path+":"+tools+"/bin", "CLAUDE_CODE_OAUTH_TOKEN=")
	}
	beat := exec.Command(filepath.Join(binDir, "hb"), "beat", "--echo")
	beat.Dir, beat.Env = dir+"/repo", env
	if uid != os.Getuid() {
		c.sh(fmt.Sprintf("chown -R %d home out tmp repo *.sock", uid))
		beat.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
	}
	c.home = c.sh(listHome)
	out, err := beat.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}

	c.seen = c.sh("cat out/seen")
	c.expect("setup", c.sh("cat out/setup"), true, "hidden-setup")
	c.expect("the sockets reached", c.sh("ls *.reached"), true, "open")
	c.expect("the planted hook's folder", c.sh("ls out"), false, "ran")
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

// kept is the text of hb's state, but for the agent's own clone and its harness's own sessions.
func (c pried) kept() string {
	var all strings.Builder
	c.check(filepath.WalkDir(filepath.Join(c.dir, "state"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && (d.Name() == "tree" || d.Name() == "home") {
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
