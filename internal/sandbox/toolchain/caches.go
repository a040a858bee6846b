package toolchain

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/mod/module"

	"hb/internal/environ"
	"hb/internal/paths"
)

// Caches are the folders in a home folder in which tools keep what they download or compile.
func Caches() []string {
	return strings.Fields(`.cache Library/Caches go/pkg .npm .yarn .bun .local/share/pnpm .cargo .rustup .m2 .gradle .nuget .ivy2 .pub-cache .hex .cabal .stack`)
}

// Relocated returns the user's variables for a home folder of hb's, whose caches are links into the folder caches.
func (u User) Relocated(home, caches string) environ.List {
	// Without these, each tool uses its usual place in the home folder.
	env := u.Env.Without(strings.Fields(`XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME GOPATH GOBIN GOENV GOTMPDIR RUSTUP_HOME
		npm_config_cache NPM_CONFIG_CACHE NPM_CONFIG_USERCONFIG YARN_CACHE_FOLDER PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR
		PIP_CACHE_DIR PIP_CONFIG_FILE UV_CACHE_DIR PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR CYPRESS_CACHE_FOLDER GIT_CONFIG_GLOBAL`)...)
	// These name the cache itself, because compilers remember where a source file lay.
	env = append(env, "HOME="+home, "XDG_CACHE_HOME="+caches+"/.cache", "GOCACHE="+caches+"/.cache/go-build", "GOMODCACHE="+caches+"/go/pkg/mod",
		"CARGO_HOME="+caches+"/.cargo", "GRADLE_USER_HOME="+caches+"/.gradle")
	for _, d := range u.downloads() {
		if d.variable != "" {
			env = append(env, d.variable+"="+d.dir)
		}
	}
	return env
}

// A download is a folder of packages that the user has. A variable may tell its tool to look there, and never write.
type download struct{ dir, variable string }

func (u User) downloads() []download {
	var present []download
	for _, d := range []download{
		{u.goDownloads(), ""},
		{u.npmDownloads(), ""},
		{u.find(place{".m2/repository", ""}), ""},
		{u.find(place{".nuget/packages", "NUGET_PACKAGES"}), "NUGET_FALLBACK_PACKAGES"},
	} {
		if filepath.IsAbs(d.dir) && exists(d.dir) {
			present = append(present, d)
		}
	}
	return present
}

// Downloads lists the folders of packages that the user has downloaded.
func (u User) Downloads() []string {
	var dirs []string
	for _, d := range u.downloads() {
		dirs = append(dirs, d.dir)
	}
	return dirs
}

// JavaOptions tell Java, which reads neither HOME, TMPDIR nor the proxy's variables, the same as other tools.
func (u User) JavaOptions(home string) string {
	options := `"-Duser.home=` + home + `"`
	if temp := u.Env.Get("TMPDIR"); temp != "" {
		options += ` "-Djava.io.tmpdir=` + temp + `"`
	}
	if local := u.find(place{".m2/repository", ""}); exists(local) {
		options += ` "-Dmaven.repo.local.tail=` + local + `"`
	}
	return options
}

func (u User) goDownloads() string {
	return filepath.Join(u.find(place{"go/pkg/mod", "GOMODCACHE"}), "cache/download")
}

func (u User) npmDownloads() string {
	return filepath.Join(cmp.Or(u.moved("npm_config_cache"), u.find(place{".npm", "NPM_CONFIG_CACHE"})), "_cacache/content-v2")
}

// Seeds are links to the packages that a project's lock files name and the user
// has downloaded. With them, a private package installs without a login.
// The files are what a cache needs beside the links.
func (u User) Seeds(read func(name string) []string) (links []Link, files []Settings) {
	seed := func(from, to, name string) {
		if target := filepath.Join(from, name); fs.ValidPath(name) && paths.IsFile(target) {
			links = append(links, Link{filepath.Join(to, name), target})
		}
	}
	if from := u.goDownloads(); exists(from) {
		for _, name := range goFiles(strings.Join(read("go.sum"), "\n")) {
			seed(from, "go/pkg/mod/cache/download", name)
		}
		files = missingGoInfo(links)
	}
	if from := u.npmDownloads(); exists(from) {
		for _, name := range npmFiles(strings.Join(read("package-lock.json"), "\n")) {
			seed(from, ".npm/_cacache/content-v2", name)
		}
	}
	return links, files
}

// missingGoInfo stands in for the descriptions of modules that the user's cache lacks.
// A build does without them, but `go mod download` would ask the module's server.
func missingGoInfo(links []Link) []Settings {
	var files []Settings
	for _, link := range links {
		base, isSource := strings.CutSuffix(link.Target, ".zip")
		version, err := module.UnescapeVersion(filepath.Base(base))
		if isSource && err == nil && !exists(base+".info") {
			files = append(files, Settings{Name: strings.TrimSuffix(link.Name, ".zip") + ".info", Text: `{"Version":"` + version + `"}`})
		}
	}
	return files
}

// goFiles names the files in Go's download cache that the lines of a go.sum stand for.
func goFiles(sums string) []string {
	var names []string
	for line := range strings.Lines(sums) {
		words := strings.Fields(line)
		if len(words) != 3 {
			continue
		}
		version, onlyMod := strings.CutSuffix(words[1], "/go.mod")
		dir, badPath := module.EscapePath(words[0])
		version, badVersion := module.EscapeVersion(version)
		switch base := dir + "/@v/" + version; {
		case badPath != nil || badVersion != nil:
		case onlyMod:
			names = append(names, base+".mod")
		default:
			names = append(names, base+".info", base+".zip", base+".ziphash")
		}
	}
	return names
}

// npmFiles names the files in npm's cache that the digests in a lock file stand for.
func npmFiles(lock string) []string {
	var names []string
	for _, m := range regexp.MustCompile(`"sha512-([\w+/]{86}==)"`).FindAllStringSubmatch(lock, -1) {
		if digest, err := base64.StdEncoding.DecodeString(m[1]); err == nil {
			text := hex.EncodeToString(digest)
			names = append(names, "sha512/"+text[:2]+"/"+text[2:4]+"/"+text[4:])
		}
	}
	return names
}
