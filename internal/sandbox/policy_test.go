package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hb/internal/paths"
)

// expect runs each script in dir under p, and checks whether it succeeds.
func expect(t *testing.T, dir string, p Policy, scripts map[string]bool) {
	t.Helper()
	for text, want := range scripts {
		c := script(text, p)
		c.Dir = dir
		if exit, out := output(t, c); (exit == 0) != want {
			t.Errorf("%s: exit %d: %s", text, exit, out)
		}
	}
}

func TestDeeperEntryDecides(t *testing.T) {
	dir := t.TempDir()
	for name := range strings.FieldsSeq(`plain cache/old/f cache/state/token cache/state/work/f cache/state/mirror/f
		cache/state/mirror/private cache/statement real/key tie/f door/f unnamed`) {
		plant(t, filepath.Join(dir, name), "x")
	}
	must(t, os.Symlink("real", dir+"/link"))
	must(t, os.Symlink("state", dir+"/cache/alias"))
	expect(t, dir, Policy{
		Writable: paths.Under(dir, "cache cache/state/work tie door missing"),
		Readable: paths.Under(dir, "plain real cache/state/mirror door"),
		Hidden:   paths.Under(dir, "cache/state cache/state/mirror/private link tie gone/too cache/state/work/absent"),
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
		"cat unnamed":                         false,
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
		Hidden: paths.Under(dir, "state"), Readable: paths.Under(dir, "state/work/notes"), Writable: paths.Under(dir, "state/work state/work/.git"),
	}, map[string]bool{"cat state/work/f": true, "cat state/token": false, "echo >outside/f": false})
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
	report, err := Check(t.Context(), Loopback)
	if err != nil || report.Mechanism == "" || !strings.Contains(report.String(), "own ports") {
		t.Errorf("got %v, %v", report, err)
	}
}

func TestCanaryNoticesAMissingSandbox(t *testing.T) {
	c := script(canary, Policy{Disabled: true})
	c.Dir = t.TempDir()
	for _, name := range []string{"open/file", "plain", "secret"} {
		plant(t, filepath.Join(c.Dir, name), "x\n")
	}
	if _, out := output(t, c); out != "a file outside the sandbox could be read\na file outside the sandbox could be written\n" {
		t.Errorf("got %q", out)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const odd = `/hb-home/state/w") (allow default) ("`
	argv := seatbeltArgv(Policy{Readable: []string{"/hb-home"}, Writable: []string{odd}, Hidden: []string{"/hb-home/state"}, Network: Loopback, Sockets: []string{"/hb-docker.sock"}})
	want := []string{"/usr/bin/sandbox-exec", "-D", "P0=/", "-D", "P1=/hb-home", "-D", "P2=/hb-home/state", "-D", "P3=" + odd, "-D", "P4=/hb-docker.sock"}
	if !slices.Equal(argv[:len(want)], want) {
		t.Errorf("got %q", argv)
	}
	rest := argv[len(argv)-2]
	if strings.Contains(rest, "hb-home") {
		t.Errorf("a path is spliced into %s", rest)
	}
	for _, rule := range []string{
		`(allow default)`,
		`(deny file-read-data (subpath (param "P0")))`,
		`(deny file-write* (subpath (param "P0")))`,
		`(deny network-outbound (remote unix-socket (subpath (param "P0"))))`,
		`(allow file-read-data (subpath (param "P1")))`,
		`(deny file-read-data (subpath (param "P2")))`,
		`(allow file-read-data (subpath (param "P3")))`,
		`(allow file-write* (subpath (param "P3")))`,
		`(deny network-outbound (remote ip "*:*"))`,
		`(allow network-outbound (remote ip "localhost:*"))`,
		`(allow network-outbound (remote unix-socket (subpath (param "P4"))))`,
	} {
		var found bool
		_, rest, found = strings.Cut(rest, rule)
		if !found {
			t.Fatalf("%s is missing or out of order", rule)
		}
	}
}
