package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// DefaultPolicy hides the user's credentials and stateDir, and opens the usual
// build caches and terminals. It creates the caches that a first build would
// need, since their parent folders stay closed.
func DefaultPolicy(stateDir string) Policy {
	p := Policy{
		Hidden:   append(credentials(), stateDir),
		Writable: []string{os.DevNull, "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"},
	}
	// A program planted on the PATH would later run outside the sandbox.
	programs := resolveAll(filepath.SplitList(os.Getenv("PATH")))
	for _, cache := range resolveAll(caches()) {
		if slices.Contains(programs, cache) {
			continue
		}
		p.Writable = append(p.Writable, cache)
		for _, dir := range programs {
			if within(dir, cache) {
				p.Readable = append(p.Readable, dir)
			}
		}
	}
	return p
}

// under joins each of the space-separated names to dir. With no dir there are none.
func under(dir, names string) []string {
	var paths []string
	if filepath.IsAbs(dir) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// named returns the paths held by the space-separated variables.
func named(variables string) []string {
	var paths []string
	for name := range strings.FieldsSeq(variables) {
		paths = append(paths, filepath.SplitList(os.Getenv(name))...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || path == os.DevNull })
}

// place is the folder that variable names, or else the usual one in the home folder.
func place(variable, usual string) string {
	return cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), usual))
}

func credentials() []string {
	const inConfig = `gh hub hb/apps glab-cli github-copilot git/credentials gcloud doctl hcloud op rclone sops
		containers/auth.json helm/registry pypoetry/auth.toml composer/auth.json google-chrome chromium`
	const inData = `keyrings kwalletd gem/credentials uv/credentials fish/fish_history`
	home := os.Getenv("HOME")
	paths := slices.Concat(
		under(home, `.ssh .gnupg .git-credentials .git-credential-cache .gcm .netrc .authinfo .password-store
			.aws .azure .oci .kube .docker/config.json .vault-token .terraform.d/credentials.tfrc.json .pulumi/credentials.json
			.pypirc .gem/credentials .pgpass .my.cnf .bash_history .zsh_history .mozilla Library/Cookies`),
		// A tool may have saved a login in the usual place before a variable moved it.
		under(filepath.Join(home, ".config"), inConfig), under(os.Getenv("XDG_CONFIG_HOME"), inConfig),
		under(filepath.Join(home, ".local/share"), inData), under(os.Getenv("XDG_DATA_HOME"), inData),
		under(place("XDG_CACHE_HOME", ".cache"), "gh git/credential huggingface/token"),
		under(place("CARGO_HOME", ".cargo"), "credentials credentials.toml"),
		under(os.Getenv("DOCKER_CONFIG"), "config.json"),
		under(os.Getenv("XDG_RUNTIME_DIR"), "containers/auth.json"),
		named(`GH_CONFIG_DIR GNUPGHOME NETRC PASSWORD_STORE_DIR KUBECONFIG REGISTRY_AUTH_FILE AZURE_CONFIG_DIR CLOUDSDK_CONFIG
			GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE`),
	)
	// What a container was given, what actions/checkout leaves behind, and the Actions runner's own key.
	for _, pattern := range append(under(os.Getenv("RUNNER_TEMP"), "git-credentials-* ../../.credentials*"), "/run/secrets", "/var/run/secrets") {
		found, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		paths = append(paths, found...)
	}
	// Builds need these settings, so they are hidden only when a login is among them.
	for _, path := range slices.Concat(gitConfigs(), named("NPM_CONFIG_USERCONFIG"),
		under(home, `.npmrc .yarnrc.yml .bundle/config .m2/settings.xml .gradle/gradle.properties .config/pip/pip.conf
			.profile .bashrc .bash_profile .zshenv .zprofile .zshrc .config/fish/config.fish`)) {
		if holdsCredential(path) {
			paths = append(paths, path)
		}
	}
	return append(paths, linkedSecrets(paths)...)
}

// linkedSecrets finds the private files that the folders link to, as a dotfile manager leaves them.
func linkedSecrets(dirs []string) []string {
	var links []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // most are missing, or files
		for _, entry := range entries {
			if entry.Type() != os.ModeSymlink {
				continue
			}
			link := filepath.Join(dir, entry.Name())
			if info, err := os.Stat(link); err == nil && info.Mode().IsRegular() && info.Mode()&0o004 == 0 {
				links = append(links, link)
			}
		}
	}
	return links
}

func gitConfigs() []string {
	return slices.Concat(named("GIT_CONFIG_GLOBAL"), under(os.Getenv("HOME"), ".gitconfig"),
		under(place("XDG_CONFIG_HOME", ".config"), "git/config"))
}

var credentialPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(token|password|secret|_auth|api_key|access_key)["']?[ \t]*[=:>][ \t]*["']?[\w+/=.-]{8}` +
		`|authorization:|https?://[^/\s:@]*:[^/\s$@]+@|https?://\w{20,}@|gh[pousr]_\w{20}|github_pat_`)
})

func holdsCredential(path string) bool {
	text, err := os.ReadFile(path)
	return err == nil && credentialPattern().Match(text)
}

// caches lists the build caches. The cache folder as a whole stays closed,
// because shells and editors run code from it.
func caches() []string {
	home, xdg := os.Getenv("HOME"), place("XDG_CACHE_HOME", ".cache")
	user, _ := os.UserCacheDir() // without a home folder there are none
	gopath, _, _ := strings.Cut(cmp.Or(goEnv("GOPATH"), filepath.Join(home, "go")), ":")
	cargo := place("CARGO_HOME", ".cargo")

	var paths []string
	for _, c := range []struct {
		program string // the folders are created if it is installed; always, if empty
		dirs    []string
	}{
		{"", []string{
			cmp.Or(goEnv("GOCACHE"), filepath.Join(user, "go-build")),
			cmp.Or(goEnv("GOMODCACHE"), filepath.Join(gopath, "pkg/mod")),
			filepath.Join(gopath, "pkg/sumdb"),
			cmp.Or(os.Getenv("npm_config_cache"), place("NPM_CONFIG_CACHE", ".npm")),
		}},
		{"golangci-lint", under(user, "golangci-lint")},
		{"node", append(under(user, "node-gyp"), under(xdg, "node/corepack")...)},
		{"yarn", slices.Concat(under(user, "yarn"), under(home, ".yarn/berry"), named("YARN_CACHE_FOLDER"))},
		{"pnpm", append(under(user, "pnpm"), under(place("PNPM_HOME", ".local/share/pnpm"), "store")...)},
		{"bun", under(place("BUN_INSTALL", ".bun"), "install/cache")},
		{"deno", append(under(user, "deno"), named("DENO_DIR")...)},
		{"pip3", append(under(user, "pip"), named("PIP_CACHE_DIR")...)},
		{"uv", append(under(xdg, "uv"), named("UV_CACHE_DIR")...)},
		{"poetry", under(user, "pypoetry")},
		{"cargo", under(cargo, "registry git")},
		{"java", append(under(home, ".m2/repository .m2/wrapper"),
			under(place("GRADLE_USER_HOME", ".gradle"), "caches wrapper daemon native .tmp")...)},
		{"dotnet", under(home, ".nuget/packages")},
		{"ccache", under(user, "ccache")},
	} {
		_, err := exec.LookPath(c.program)
		for _, dir := range c.dirs {
			if !filepath.IsAbs(dir) {
				continue
			}
			if c.program == "" || err == nil {
				_ = os.MkdirAll(dir, 0o755) // the build that needs it will say so
			}
			paths = append(paths, dir)
		}
	}
	return append(paths, under(cargo, ".package-cache .package-cache-mutate .global-cache")...)
}

// goEnv reads a Go setting from the environment, or from the file that `go env -w` writes.
func goEnv(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	config, _ := os.UserConfigDir()
	text, _ := os.ReadFile(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go/env"))) // usually there is none
	for line := range strings.Lines(string(text)) {
		if value, ok := strings.CutPrefix(line, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
