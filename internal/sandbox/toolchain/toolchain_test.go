package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hb/internal/environ"
	"hb/internal/paths"
)

func TestWithoutLogins(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{".npmrc", "fund=false\n//r.test/:_authToken=x\n_auth = x\n", "fund=false\n"},
		{".npmrc", "registry=https://me:p@ss@r.test/\n", "registry=https://r.test/\n"},
		{".npmrc", "@keys:registry=https://auth.test:8443/token/\n", "@keys:registry=https://auth.test:8443/token/\n"},
		{".yarnrc", "\"//r.test/:_authToken\" \"x\"\n_authToken x\nregistry \"https://auth.test\"\n", "registry \"https://auth.test\"\n"},
		{".yarnrc.yml", "a:\n  npmAuthToken: >-\n    x\n  b: 1\n", "a:\n  b: 1\n"},
		{".condarc", "channels:\n  - https://c.test/t/ab-12/team\n", "channels:\n  - https://c.test/team\n"},
		{".cargo/config.toml", "[registry]\ntoken = \"\"\"\nx\n\"\"\"\ndefault = \"a\"\n[env]\nA = \"x\"\n[net]\n", "[registry]\ndefault = \"a\"\n[net]\n"},
		{"mise/config.toml", "env = {A = \"x\"}\n[tools]\naws-iam-authenticator = \"1\"\n[tasks.a]\nrun = \"x\"\n", "[tools]\naws-iam-authenticator = \"1\"\n"},
		{"gradle.properties", "org.gradle.daemon=false\nsigning=x\norg.gradle.project.a=x\n", "org.gradle.daemon=false\n"},
		{"settings.xml", "<a><servers ><properties></properties><password>x</password></servers><mirrors/></a>", "<a><mirrors/></a>"},
		{"settings.xml", "<properties /><id/><properties><a>x</a></properties>", "<properties /><id/>"},
	} {
		if got := withoutLogins(test.name, test.text); got != test.want {
			t.Errorf("%s %q: got %q, want %q", test.name, test.text, got, test.want)
		}
	}
}

func wantWords(t *testing.T, input string, got []string, want string) {
	t.Helper()
	if !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("%q: got %q, want %q", input, got, want)
	}
}

func TestHostsIn(t *testing.T) {
	for text, want := range map[string]string{
		"registry=https://A.test:8443/\n@b:registry=https://b.test": "a.test b.test",
		`"resolved": "https://a.test/x.tgz",`:                       "a.test",
		`npmRegistryServer: "https://a.test"`:                       "a.test",
		"--extra-index-url https://me:${TOKEN}@a.test/simple":       "a.test",
		"extra-index-url =\n  https://a.test\n  https://b.test":     "a.test b.test",
		`extra-index-url = ["https://a.test", "https://b.test"]`:    "a.test b.test",
		"-f https://a.test/wheels":                                  "a.test",
		`index = "sparse+https://a.test/"`:                          "a.test",
		"  source 'https://a.test' do":                              "a.test",
		"<mirror><url>https://a.test/m2</url></mirror>":             "a.test",
		"# registry=https://old.test":                               "",
		`"funding": {"url": "https://a.test"}`:                      "",
		`homepage = "https://a.test"`:                               "",
	} {
		wantWords(t, text, HostsIn(text), want)
	}
}

func TestGoHosts(t *testing.T) {
	for settings, want := range map[string]string{
		"https://a.test,direct\nsum.test\n":         "a.test sum.test",
		"https://me:pw@a.test|b.test/go\noff\n":     "a.test b.test",
		"off\nsum.test+01ab+Ab/c https://c.test/db": "sum.test c.test",
		"file:///srv/go.mods\noff":                  "",
		"":                                          "",
	} {
		wantWords(t, settings, goHosts(settings), want)
	}
}

// newUser makes a home folder of files. A name that ends in * is a program, and NAME>TARGET is a link.
func newUser(t *testing.T, files string) User {
	home := paths.Resolve(t.TempDir())
	for file := range strings.FieldsSeq(files) {
		name, target, isLink := strings.Cut(file, ">")
		path := filepath.Join(home, strings.TrimSuffix(name, "*"))
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch {
		case err != nil:
		case isLink:
			err = os.Symlink(filepath.Join(home, target), path)
		case strings.HasSuffix(name, "*"):
			err = os.WriteFile(path, nil, 0o755)
		default:
			err = os.WriteFile(path, nil, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return Of(environ.List{"HOME=" + home})
}

func TestFinder(t *testing.T) {
	for _, test := range []struct{ name, path, open, closed string }{
		{"nvm", "node/bin", "node/bin/node* node/lib/node_modules/npm/index.js", "node/notes"},
		{"shims", ".pyenv/shims", ".pyenv/shims/python* .pyenv/versions/3/lib/os.py", ".pyenv/.env"},
		{"cargo", ".cargo/bin", ".cargo/bin/cargo*", ".cargo/credentials.toml"},
		{"GOPATH", "go/bin", "go/bin/lint*", "go/src/main.go"},
		{"GOROOT", "sdk/bin", "sdk/bin/go* sdk/pkg/tool/compile sdk/src/fmt.go", "notes"},
		{"a link", ".local/bin", ".local/bin/a>pipx/a/bin/a pipx/a/bin/a* pipx/a/lib/a.py", ".local/share/keyring pipx/b/lib/b.py"},
		{"a link to no program", "bin", "bin/a*", "bin/b>notes notes bin/token.txt"},
		{"the home folder", ".", "tool*", "notes .bashrc*"},
		{"the checkout", "checkout/bin", "checkout/bin/a*", "checkout/.env"},
		{"a writable folder", "out/bin", "", "out/bin/a>private/bin/a private/bin/a*"},
	} {
		t.Run(test.name, func(t *testing.T) {
			u := newUser(t, test.open+" "+test.closed)
			u.Env = append(u.Env, "PATH="+filepath.Join(u.Home, test.path))
			f := u.NewFinder(nil, paths.Under(u.Home, "checkout"), paths.Under(u.Home, "out"))
			f.Path()
			for files, want := range map[string]bool{test.open: true, test.closed: false} {
				for file := range strings.FieldsSeq(files) {
					name, _, _ := strings.Cut(strings.TrimSuffix(file, "*"), ">")
					path := paths.Resolve(filepath.Join(u.Home, name))
					if got := paths.WithinAny(path, f.Readable) && !paths.WithinAny(path, f.Hidden); got != want {
						t.Errorf("%s: readable is %t; %+v", name, got, f.Access)
					}
				}
			}
		})
	}
}

func TestScriptsIn(t *testing.T) {
	u := newUser(t, "hook* check.py env.sh notes")
	for text, want := range map[string]string{
		"~/hook --fast": "hook",
		`python3 "$HOME/check.py" && ${HOME}/hook`:    "check.py hook",
		". ~/env.sh; source ~/env.sh; cat ~/check.py": "",
		"grep x ~/notes < ~/env.sh":                   "",
		"./hook; ~/missing.sh":                        "",
	} {
		wantWords(t, text, u.ScriptsIn(text), strings.Join(paths.Under(u.Home, want), " "))
	}
}
