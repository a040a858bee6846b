// Package toolchain knows where builds find their tools, settings, caches and
// packages on a user's machine. The sandbox opens what it names, and no more.
package toolchain

import (
	"path/filepath"
	"runtime"
	"strings"

	"hb/internal/environ"
	"hb/internal/paths"
)

// User is a person's machine, as their environment describes it.
type User struct {
	Env  environ.List
	Home string
}

// Of reads the user from their variables.
func Of(env environ.List) User {
	home := env.Get("HOME")
	if home != "" {
		home = filepath.Clean(home)
	}
	return User{Env: env, Home: home}
}

// A Link puts one of the user's files or folders into the sandbox's home folder.
type Link struct {
	Name   string // its path there
	Target string
}

// A place is something in the home folder. A variable may have moved it.
type place struct{ usual, variable string }

// movable are the folders that hold many tools' files, and that variables can move.
func movable() []place {
	return []place{
		{".config", "XDG_CONFIG_HOME"}, {".local/share", "XDG_DATA_HOME"}, {".local/state", "XDG_STATE_HOME"}, {".cache", "XDG_CACHE_HOME"},
		{".cargo", "CARGO_HOME"}, {".gradle", "GRADLE_USER_HOME"}, {"go", "GOPATH"}, {".rustup", "RUSTUP_HOME"},
	}
}

// find returns where the user has it, or "" if they have no home folder.
func (u User) find(p place) string {
	if moved := u.moved(p.variable); moved != "" {
		return moved
	}
	for _, folder := range movable() {
		if rest, inside := strings.CutPrefix(p.usual, folder.usual+"/"); inside && u.moved(folder.variable) != "" {
			return filepath.Join(u.moved(folder.variable), rest)
		}
	}
	if u.Home == "" {
		return ""
	}
	return filepath.Join(u.Home, p.usual)
}

func (u User) moved(variable string) string {
	first, _, _ := strings.Cut(u.Env.Get(variable), ":")
	if variable == "" || !filepath.IsAbs(first) {
		return ""
	}
	return filepath.Clean(first)
}

// LinkTo returns the link that shows path at its usual place. It is false for a path outside the user's folders.
func (u User) LinkTo(path string) (Link, bool) {
	for _, folder := range append(movable(), place{}) {
		if rest, inside := strings.CutPrefix(path, u.find(folder)+"/"); inside && u.find(folder) != "" {
			return Link{Name: filepath.Join(folder.usual, rest), Target: path}, true
		}
	}
	return Link{}, false
}

// Links are the installations that tools look for in the home folder: those of
// version managers, the user's own programs and libraries, and browsers for tests.
func (u User) Links() []Link {
	installations := []place{
		{".rustup/settings.toml", ""}, {".pyenv", "PYENV_ROOT"}, {".rbenv", "RBENV_ROOT"}, {".asdf", "ASDF_DATA_DIR"},
		{".nvm/versions", ""}, {".nvm/alias", ""}, {".nvm/nvm.sh", ""}, {".nvm/nvm-exec", ""}, {".volta/tools", ""},
		{".local/share/mise", "MISE_DATA_DIR"}, {".local/share/fnm/node-versions", ""}, {".sdkman/candidates", ""}, {".ghcup", ""}, {".rvm", ""},
		{".local/lib", ""}, {"Library/Python", ""}, {".gem/ruby", ""}, {".local/share/gem/ruby", ""}, {".m2/toolchains.xml", ""},
		{".tool-versions", ""}, {".python-version", ""}, {".nvmrc", ""}, {".node-version", ""}, {".ruby-version", ""}, {".asdfrc", ""},
		{".editorconfig", ""}, {".config/git/ignore", ""}, {".config/git/attributes", ""}, {".local/share/fonts", ""}, {".fonts", ""},
	}
	var links []Link
	for _, p := range installations {
		if target := u.find(p); target != "" && !paths.Missing(target) {
			links = append(links, Link{p.usual, target})
		}
	}
	// What these hold is linked piece by piece, so that a session can add its own beside it.
	for _, p := range []struct {
		place
		pieces string
	}{
		{place{"go/bin", ""}, "*"}, {place{".cargo/bin", ""}, "*"}, {place{".local/bin", ""}, "*"}, {place{".local/share/uv/python", ""}, "*"},
		{place{userCache("ms-playwright"), "PLAYWRIGHT_BROWSERS_PATH"}, "*"}, {place{".cache/puppeteer", "PUPPETEER_CACHE_DIR"}, "*/*"},
		{place{userCache("Cypress"), "CYPRESS_CACHE_FOLDER"}, "*"}, {place{".cache/selenium", ""}, "*/*/*"},
		{place{".cache/node/corepack", "COREPACK_HOME"}, "*/*/*"}, {place{".gradle/jdks", ""}, "*"}, {place{".rustup/toolchains", ""}, "*"},
	} {
		links = append(links, u.pieces(p.place, p.pieces)...)
	}
	return links
}

func (u User) pieces(p place, pattern string) []Link {
	dir := u.find(p)
	if dir == "" {
		return nil
	}
	var links []Link
	for _, name := range glob(dir, pattern) {
		target := filepath.Join(dir, name)
		if !strings.HasPrefix(name, ".") && (filepath.Base(p.usual) != "bin" || isProgram(target)) {
			links = append(links, Link{filepath.Join(p.usual, name), target})
		}
	}
	return links
}

// userCache is where a tool that follows each system's habit keeps its cache.
func userCache(name string) string {
	if runtime.GOOS == "darwin" {
		return "Library/Caches/" + name
	}
	return ".cache/" + name
}

// Certificates lists the files and folders of a company's certificate authorities that env names.
func Certificates(env environ.List) []string {
	var found []string
	for name := range strings.FieldsSeq(CertificateVariables) {
		for _, path := range filepath.SplitList(env.Get(name)) {
			if filepath.IsAbs(path) {
				found = append(found, path)
			}
		}
	}
	return found
}

// CertificateVariables name certificate authorities to trust.
const CertificateVariables = `SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO npm_config_cafile NPM_CONFIG_CAFILE AWS_CA_BUNDLE CODEX_CA_CERTIFICATE DENO_CERT`
