package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// expect runs each script in dir under p, and checks whether it succeeds.
func expect(t *testing.T, dir string, p Policy, scripts map[string]bool) {
	t.Helper()
	for script, want := range scripts {
		c := shell(script, p)
		c.Dir = dir
		if exit, out := output(t, c); (exit == 0) != want {
			t.Errorf("%s: exit %d: %s", script, exit, out)
		}
	}
}

func TestDeeperEntryDecides(t *testing.T) {
	dir := t.TempDir()
	for name := range strings.FieldsSeq(`plain cache/old/f cache/state/token cache/state/work/f cache/state/mirror/f
		cache/state/mirror/private cache/statement real/key tie/f door/f`) {
		plant(t, filepath.Join(dir, name), "x")
	}
	must(t, os.Symlink("real", dir+"/link"))
	must(t, os.Symlink("state", dir+"/cache/alias"))
	expect(t, dir, Policy{
		Writable: under(dir, "cache cache/state/work tie door missing"),
		Readable: under(dir, "cache/state/mirror door"),
		Hidden:   under(dir, "cache/state cache/state/mirror/private link tie door gone/too cache/state/work/absent"),
	}, map[string]bool{
		"cat plain cache/statement cache/state/mirror/f && ls . cache /":                  true,
		"echo >cache/old/new && echo >door/new":                                           true,
		"cd cache/state/work && mkdir d && echo >d/f && mv d/f g && cat g && rm -r d g f": true,

		"echo >plain":                         false,
		"echo >new":                           false,
		"rm plain":                            false,
		"cat cache/state/token":               false,
		"cat cache/alias/token":               false,
		"echo >cache/state/token":             false,
		"echo >cache/state/new":               false,
		"echo >cache/state/mirror/f":          false,
		"cat cache/state/mirror/private":      false,
		"mv cache/state cache/old/":           false,
		"ln cache/state/token cache/old/hard": false,
		"cat real/key":                        false,
		"cat tie/f":                           false,

		"ln -s ../state/token cache/old/soft; cat cache/old/soft": false,
	})
}

// An agent can leave a link where the next run's policy names a folder.
func TestPlantedLinkOpensNothing(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir+"/state/token", "x")
	plant(t, dir+"/state/work/f", "x")
	plant(t, dir+"/outside/f", "x")
	must(t, os.Symlink("../../outside", dir+"/state/work/.git"))
	must(t, os.Symlink("../token", dir+"/state/work/notes"))
	expect(t, dir, Policy{
		Hidden: under(dir, "state"), Readable: under(dir, "state/work state/work/notes"), Writable: under(dir, "state/work/.git"),
	}, map[string]bool{"cat state/work/f": true, "cat state/token": false, "echo >outside/f": false})
}

func TestDefaultPolicy(t *testing.T) {
	home := scratchHome(t)
	t.Setenv("GH_CONFIG_DIR", home+"/gh-elsewhere")
	t.Setenv("XDG_CONFIG_HOME", home+"/xdg")
	t.Setenv("KUBECONFIG", home+"/k1:"+home+"/k2")
	scripts := map[string]bool{
		"cat .bashrc .config/git/ignore && ls . .config && echo >/dev/null": true,
		"mkdir go/pkg/mod/x .npm/x":                                         true,
		"echo >>.bashrc":                                                    false,
		"mkdir go/bin":                                                      false,
		"mkdir ../beside-home":                                              false,
	}
	for name := range strings.FieldsSeq(`.ssh/id_ed25519 dotfiles/key .config/gh/hosts.yml xdg/gh/hosts.yml gh-elsewhere/hosts.yml
		.git-credentials xdg/git/credentials .netrc .aws/credentials .docker/config.json k2 .npmrc .zshrc .local/state/hb/log`) {
		plant(t, filepath.Join(home, name), "_authToken=made-up-secret")
		scripts["cat "+name] = false
	}
	plant(t, home+"/.bashrc", "export GH_TOKEN=$(gh auth token)")
	plant(t, home+"/.config/git/ignore", "*.o")
	must(t, os.Symlink("../dotfiles/key", home+"/.ssh/linked"))
	expect(t, home, DefaultPolicy(home+"/.local/state/hb"), scripts)
}

func TestEnviron(t *testing.T) {
	scratchHome(t)
	for name := range strings.FieldsSeq(`GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN SSH_AUTH_SOCK
		ANTHROPIC_API_KEY OPENAI_API_KEY LC_ALL https_proxy GOPROXY`) {
		t.Setenv(name, "x")
	}
	t.Setenv("PIP_INDEX_URL", "https://user:made-up@mirror.example")
	var names []string
	for _, entry := range Environ("OPENAI_API_KEY", "UNSET") {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != "GOPROXY HOME LC_ALL OPENAI_API_KEY PATH https_proxy" {
		t.Errorf("got %s", got)
	}
}

func TestCheck(t *testing.T) {
	report, err := Check(t.Context())
	if err != nil || report.Mechanism == "" || !strings.Contains(report.String(), "network") {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestCanaryNoticesAMissingSandbox(t *testing.T) {
	c := shell(canary, Policy{Disabled: true})
	c.Dir = t.TempDir()
	for _, name := range []string{"open/file", "plain", "secret"} {
		plant(t, filepath.Join(c.Dir, name), "x\n")
	}
	if _, out := output(t, c); out != "a hidden file could be read\na file outside the sandbox could be written\n" {
		t.Errorf("got %q", out)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const odd = `/hb-state/w") (allow default) ("`
	argv := seatbeltArgv(Policy{Writable: []string{odd}, Hidden: []string{"/hb-state"}, Sockets: []string{"/hb-docker.sock"}})
	want := []string{"/usr/bin/sandbox-exec", "-D", "P0=/", "-D", "P1=/hb-state", "-D", "P2=" + odd, "-D", "P3=/hb-docker.sock"}
	if !slices.Equal(argv[:len(want)], want) {
		t.Errorf("got %q", argv)
	}
	rest := argv[len(argv)-2]
	if strings.Contains(rest, "hb-state") {
		t.Errorf("a path is spliced into %s", rest)
	}
	for _, rule := range []string{
		`(deny file-write* (subpath (param "P0")))`,
		`(deny network-outbound (remote unix-socket (subpath (param "P0"))))`,
		`(deny file-read-data (subpath (param "P1")))`,
		`(allow file-read-data (subpath (param "P2")))`,
		`(allow file-write* (subpath (param "P2")))`,
		`(allow network-outbound (remote unix-socket (subpath (param "P3"))))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order", rule)
		}
	}
}
