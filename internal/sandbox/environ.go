package sandbox

import (
	"os"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/sandbox/toolchain"
)

// ProxyVariables name the user's own proxy.
const ProxyVariables = `HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy`

const basics = `PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR TZ LANG LANGUAGE CI
XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS
GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH
GOROOT GOPATH GOCACHE GOMODCACHE GOENV GOFLAGS GOTOOLCHAIN GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB CGO_ENABLED
NVM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR npm_config_cache NPM_CONFIG_CACHE NPM_CONFIG_USERCONFIG YARN_CACHE_FOLDER NODE_USE_SYSTEM_CA
CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN JAVA_HOME GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT NUGET_PACKAGES
PYENV_ROOT PYENV_VERSION PIP_CACHE_DIR PIP_CONFIG_FILE UV_CACHE_DIR RBENV_ROOT GEM_HOME GEM_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
PLAYWRIGHT_BROWSERS_PATH PUPPETEER_CACHE_DIR CYPRESS_CACHE_FOLDER
CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR`

// Environ returns the part of hb's environment that programs need to find their
// tools and the network, and the named variables. Tokens, provider keys and the
// SSH agent pass only if named, and so does a mirror whose address holds a login.
func Environ(names ...string) environ.List {
	allowed := slices.Concat(strings.Fields(basics), strings.Fields(ProxyVariables), strings.Fields(toolchain.CertificateVariables), names)
	mirrors := strings.Fields(toolchain.SourceVariables)
	env := slices.DeleteFunc(environ.List(os.Environ()), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		plainMirror := slices.Contains(mirrors, name) && !strings.Contains(value, "@")
		return !slices.Contains(allowed, name) && !strings.HasPrefix(name, "LC_") && !plainMirror
	})
	return env.Compact()
}
