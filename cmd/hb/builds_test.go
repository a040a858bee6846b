//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const buildsBoard = `repo: acme/shop
fields: {Status: [Todo, In Progress, In Review, Done]}
issues: [{title: First, labels: [backend], status: Todo}, {title: Second, labels: [backend], status: Todo}]
`

// buildsProject is a Go, an npm and a Python project in one.
const buildsProject = `cd repo
printf 'module shop\ngo 1.22\nrequire acme.test/greet v1.0.0\n' >go.mod
printf 'package main\nimport "acme.test/greet"\nfunc main() { println(greet.Text) }\n' >main.go
printf 'package main\nimport "testing"\nfunc TestMain(t *testing.T) { t.TempDir(); main() }\n' >main_test.go
echo '{"dependencies": {"greet": "1.0.0"}, "scripts": {"test": "node -p \"require(process.argv[1])\" greet"}}' >package.json
echo 'registry=https://npm.acme.test/' >.npmrc
echo greet >requirements.txt
printf 'import greet, unittest\nclass T(unittest.TestCase):\n def test(self): print(greet.TEXT)\n' >test_greet.py
printf 'node_modules\n.venv\n__pycache__\nshop\n' >.gitignore
cd ../home
mkdir -p .config/go .config/pip
printf 'GOPROXY=https://go.acme.test\nGOSUMDB=off\n' >.config/go/env
printf '[global]\nindex-url = https://pip.acme.test/simple\ndisable-pip-version-check = true\n' >.config/pip/pip.conf
printf 'audit=false\nupdate-notifier=false\nfetch-retries=0\n//npm.acme.test/:_authToken=hidden-npm\n' >.npmrc
`

// A build installs the package greet and prints its text.
type build struct{ script, prints, download string }

// developer is a user with hb's default settings, whose state directory is at its usual place in their home folder.
type developer struct {
	*trial
	uid int
}

func newDeveloper(t *testing.T, uid int, agent string) *developer {
	tr := newTrialOn(t, buildsBoard, "", "set -e\n{\n"+agent+"\n} >&2\necho '{\"outcome\": \"done\", \"summary\": \"Built.\"}'\n")
	config := fmt.Sprintf("{version: 1, repo: acme/shop, project: acme/1, harness: command, command: [sh, %s/agent.sh]}", tr.dir)
	tr.must(os.WriteFile(filepath.Join(tr.dir, "repo/.hb/config.yaml"), []byte(config), 0o644))
	tr.env = slices.DeleteFunc(tr.env, func(entry string) bool { return strings.HasPrefix(entry, "HB_STATE_DIR=") })
	return &developer{tr, uid}
}

// addPath puts folders first on the PATH.
func (d *developer) addPath(dirs ...string) {
	d.env[0] = "PATH=" + strings.Join(dirs, ":") + ":" + strings.TrimPrefix(d.env[0], "PATH=")
}

// useTools skips the test unless the outside programs are installed.
func (d *developer) useTools() {
	tools := os.Getenv("HB_TEST_TOOLS")
	if tools == "" {
		d.t.Skip("HB_TEST_TOOLS is not set")
	}
	d.addPath(tools + "/bin")
}

// joinCompany gives the user the project, and the company's proxy and certificate.
func (d *developer) joinCompany() *company {
	d.useTools()
	c := d.startCompany()
	authority := filepath.Join(d.dir, "home/acme.pem")
	d.must(os.WriteFile(authority, c.authority, 0o644))
	d.env = append(d.env, "HTTPS_PROXY="+c.proxy, "https_proxy="+c.proxy, "SSL_CERT_FILE="+authority, "NODE_EXTRA_CA_CERTS="+authority, "PIP_CERT="+authority)
	d.sh(buildsProject)
	return c
}

// sh runs a script outside the sandbox.
func (d *developer) sh(script string) string {
	d.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = d.dir, d.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// push makes the checkout's files the base.
func (d *developer) push() {
	d.sh("cd repo; git add . ':!.hb'; git commit -qm Project; git push -q " + d.hub.RepoDir(d.board.Repo) + " HEAD:main")
}

// beat runs one session, which must finish, print each of the texts, show no secret, and leave the home folder as it was.
func (d *developer) beat(texts ...string) {
	d.t.Helper()
	const list = `find home -path home/.local/state -prune -o -path home/.local -o -type f -exec cksum {} + -o -print | sort`
	before := d.sh(list)
	cmd := d.hb("", "beat", "--echo")
	cmd.Env = d.env
	d.runAs(d.uid, cmd)
	out, err := cmd.CombinedOutput()
	for _, text := range append(texts, " done") {
		if err != nil || !strings.Contains(string(out), text) {
			d.t.Fatalf("want %q; got %v:\n%s", text, err, out)
		}
	}
	if strings.Contains(string(out), "hidden-") {
		d.t.Errorf("the agent saw a secret:\n%s", out)
	}
	if after := d.sh(list); after != before {
		d.t.Errorf("the home folder was\n%s\nand is\n%s", before, after)
	}
}

// wantRefused checks that the reports name just this host as refused, or none if it is empty.
func (d *developer) wantRefused(host string) {
	d.t.Helper()
	_, rest, _ := strings.Cut(fmt.Sprint(d.hub.State()), "sandbox refused ")
	named, _, _ := strings.Cut(rest, ". If")
	if strings.Trim(named, "`") != host {
		d.t.Errorf("the report names %q as refused, want %q", named, host)
	}
}

// TestBuilds spreads the users and Landlock versions over the builds, since Go's first build is slow.
func TestBuilds(t *testing.T) {
	t.Parallel()
	var (
		goBuild = build{"go mod tidy; go build; ./shop", "hello from go", ".zip"}
		goTest  = build{"go mod tidy; go test -vet=off", "hello from go", ".zip"}
		npm     = build{"npm install; npm test", "hello from npm", ".tgz"}
		python  = build{"python3 -m venv --without-pip .venv; pip --python .venv install -r requirements.txt; .venv/bin/python -m unittest", "hello from python", ".whl"}
	)
	for _, test := range []struct {
		uid    int
		abi    string
		builds []build
	}{
		{os.Getuid(), "", []build{goTest, npm, python}},
		{65534, "1", []build{goBuild, npm, python}},
		{os.Getuid(), "2", []build{npm}},
		{65534, "4", []build{npm, python}},
	} {
		t.Run(fmt.Sprintf("as %d with ABI %s", test.uid, test.abi), func(t *testing.T) {
			t.Parallel()
			var scripts, texts, want []string
			for _, b := range test.builds {
				scripts, texts, want = append(scripts, b.script), append(texts, b.prints), append(want, b.download)
			}
			d := newDeveloper(t, test.uid, "env | grep -i proxy\n"+strings.Join(scripts, "\n"))
			d.env = append(d.env, "HB_LANDLOCK_ABI="+test.abi)
			c := d.joinCompany()
			d.push()
			for _, session := range []string{"first", "second"} {
				d.beat(texts...)
				if _, got := c.take(); !slices.Equal(got, want) {
					t.Errorf("the %s session downloaded %q, want %q", session, got, want)
				}
				want = nil
			}
			d.wantRefused("")
		})
	}
}

func TestBuildsIgnoreTheAgentsOwnSource(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, os.Getuid(), `echo '@own:registry=https://own.acme.test/' >>.npmrc; git commit -qam Source
		npm view @own/greet || npm view greet dist.tarball`)
	c := d.joinCompany()
	d.push()
	d.beat("https://npm.acme.test/greet-1.0.0.tgz")
	d.wantRefused("own.acme.test")
	if hosts, _ := c.take(); slices.Contains(hosts, "own.acme.test") {
		t.Errorf("the company's proxy was asked for %q", hosts)
	}
}

func TestBuildsUseTheUsersPrivatePackages(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, 65534, `cat ~/.npmrc ~/.config/go/env; go mod download; go mod verify; go mod vendor; cat vendor/acme.test/greet/*.go; npm ci; npm test`)
	c := d.joinCompany()
	d.sh(`printf 'GOPROXY=https://staff:hidden-go@go.acme.test/private\nGOSUMDB=off\nGOFLAGS=-modcacherw\n' >home/.config/go/env
		cd repo; echo 'registry=https://npm.acme.test/private/' >.npmrc; go telemetry off; go mod tidy; npm install`)
	d.push()
	c.take()
	d.beat("hello from go", "hello from npm")
	if hosts, _ := c.take(); len(hosts) > 0 {
		t.Errorf("the session asked %q", hosts)
	}
}
