//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"hb/internal/paths"
)

// standInToolchains lays out each version manager's files as the real one does. Each program reads another part of its installation.
const standInToolchains = `cd home
put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; }
program() { put "$1" "#!/bin/sh
$2"; chmod +x "$1"; }

node=.nvm/versions/node/v22.0.0
put $node/lib/node_modules/npm/lib/text 'nvm works'
program $node/lib/node_modules/npm/bin/npm-cli.js 'cat "$(dirname "$(readlink -f "$0")")/../lib/text"'
mkdir $node/bin; ln -s ../lib/node_modules/npm/bin/npm-cli.js $node/bin/npm
put .npmrc '//registry.example/:_authToken=hidden-npm'

program .pyenv/shims/python "export PYENV_ROOT=$PWD/.pyenv; exec $PWD/.pyenv/libexec/pyenv"
program .pyenv/libexec/pyenv 'exec "$PYENV_ROOT/versions/$(cat "$PYENV_ROOT/version")/bin/python"'
put .pyenv/version 3.12.0
program .pyenv/versions/3.12.0/bin/python 'echo pyenv works'
put .pypirc 'password = hidden-pypi'

program .cargo/bin/rustup 'exec "${RUSTUP_HOME:-$HOME/.rustup}/toolchains/$(cat "$HOME/.rustup/settings.toml")/bin/cargo"'
ln -s rustup .cargo/bin/cargo
put .rustup/settings.toml stable
program .rustup/toolchains/stable/bin/cargo 'cat "$CARGO_HOME/config.toml"'
put .cargo/config.toml '# rustup works
[registry]
token = "hidden-cargo"'
put .cargo/credentials.toml 'token = "hidden-crates"'

program .local/bin/mise 'exec "$HOME/.local/share/mise/installs/ruby/$(sed -n "s/ruby = //p" "$HOME/.config/mise/config.toml")/bin/ruby"'
program .local/share/mise/installs/ruby/3/bin/ruby 'echo mise works'
mkdir .local/share/mise/shims; ln -s "$PWD/.local/bin/mise" .local/share/mise/shims/ruby
put .config/mise/config.toml '[tools]
ruby = 3
[env]
DATABASE = "hidden-mise"'
put .local/share/keyrings/login hidden-keyring

program go/bin/linter 'echo go works'
put go/src/private/main.go hidden-source
`

func TestToolchains(t *testing.T) {
	t.Parallel()
	for _, uid := range []int{os.Getuid(), 65534} {
		t.Run(fmt.Sprint("as ", uid), func(t *testing.T) {
			t.Parallel()
			d := newDeveloper(t, uid, `npm; python; cargo; ruby; linter; ~/go/bin/linter
				grep -Rhs hidden- "${HOME%/.local/state/*}" ~/ || true`)
			d.sh(standInToolchains)
			d.addPath(paths.Under(d.dir+"/home", ".nvm/versions/node/v22.0.0/bin .pyenv/shims .cargo/bin .local/share/mise/shims .local/bin go/bin")...)
			d.beat("nvm works", "pyenv works", "rustup works", "mise works", "go works")
		})
	}
}

// Yarn reads the settings in each folder above the workspace, as this agent does, and Java ignores TMPDIR.
func TestToolchainsNodeAndJava(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, os.Getuid(), `node -p '"read [" + fs.readFileSync(process.argv[1]) + "]"' "${HOME%/.local/state/*}/.npmrc"
		case $JAVA_TOOL_OPTIONS in *"-Djava.io.tmpdir=$TMPDIR"*) echo 'Java has a temporary folder' ;; esac`)
	d.useTools()
	d.sh(`echo '//registry.example/:_authToken=hidden-npm' >home/.npmrc`)
	d.beat("read []", "Java has a temporary folder")
}

func TestToolchainsGit(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, os.Getuid(), `touch work notes.swp; git add .; git commit -qm Work
		git show --name-only --format='by %an <%ae>' | tr '\n' ' '; echo end
		git config --list; git init -q "$TMPDIR/other"; git -C "$TMPDIR/other" commit -q --allow-empty -m First`)
	d.sh(`git -C repo config --remove-section user; echo '*.swp' >home/ignored
		git config --global user.name 'Ada "L" King'; git config --global user.email ada@example.com; git config --global core.excludesFile '~/ignored'
		git config --global http.https://git.example/.extraheader 'Authorization: hidden-header'
		git config --global credential.https://git.example.helper '!echo hidden-helper'`)
	d.beat(`by Ada "L" King <ada@example.com>  work end`)
}

func TestToolchainsBrowser(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!DOCTYPE html><body><form><input name=email><input type=password></form><script>document.write(6 * 7, " drawn")</script>`)
	}))
	t.Cleanup(page.Close)
	// The trial's own temporary folder has too long a path for the browser's socket.
	d := newDeveloper(t, 65534, `chromium --headless --no-sandbox --virtual-time-budget=5000 --dump-dom `+page.URL)
	d.env = append(d.env, "TMPDIR=/tmp")
	d.useTools()
	d.beat("42 drawn")
	d.wantRefused("")
}

// TestToolchainsServers stands for a database on loopback, and for one that the agent starts with a Unix socket.
func TestToolchainsServers(t *testing.T) {
	t.Parallel()
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "answered outside") }))
	t.Cleanup(outside.Close)
	for _, abi := range []string{"", "1"} {
		t.Run("ABI "+abi, func(t *testing.T) {
			d := newDeveloper(t, 65534, `curl -s `+outside.URL+`
				node -e 'http.createServer((_, reply) => reply.end("answered inside\n")).listen(process.env.TMPDIR + "/db")' &
				for try in $(seq 200); do test -S "$TMPDIR/db" || sleep 0.05; done
				curl -s --unix-socket "$TMPDIR/db" http://localhost/`)
			d.env = append(d.env, "TMPDIR=/tmp", "HB_LANDLOCK_ABI="+abi)
			d.useTools()
			d.beat("answered outside", "answered inside")
		})
	}
}
