package sandbox

import (
	"os"
	"slices"
	"strings"
)

const basics = `PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ LANG LANGUAGE CI
HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO
XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS
GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH
GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB CGO_ENABLED
NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR npm_config_cache NPM_CONFIG_CACHE YARN_CACHE_FOLDER
CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN JAVA_HOME GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT
PYENV_ROOT PIP_CACHE_DIR UV_CACHE_DIR RBENV_ROOT GEM_HOME GEM_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR`

// mirrors are passed only when their address holds no login.
const mirrors = `GOPROXY npm_config_registry NPM_CONFIG_REGISTRY PIP_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX`

// Environ returns the part of hb's environment that programs need to find their
// tools and the network, and the named variables. Tokens, provider keys and the
// SSH agent pass only if named. TMPDIR is the caller's to set.
func Environ(names ...string) []string {
	allowed, addresses := append(strings.Fields(basics), names...), strings.Fields(mirrors)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		keep := slices.Contains(allowed, name) || strings.HasPrefix(name, "LC_") ||
			slices.Contains(addresses, name) && !strings.Contains(value, "@")
		return !keep
	})
	if slices.ContainsFunc(gitConfigs(), holdsCredential) {
		// DefaultPolicy hides that file, and git stops at a config it cannot read.
		env = append(env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	}
	return lastOfEach(env)
}

// lastOfEach drops the entries that a later one overrides. Programs disagree on
// which of two would count.
func lastOfEach(env []string) []string {
	var kept []string
	for _, entry := range env {
		name, _, _ := strings.Cut(entry, "=")
		kept = slices.DeleteFunc(kept, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		kept = append(kept, entry)
	}
	return kept
}
