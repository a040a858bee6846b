package toolchain

import (
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"hb/internal/sandbox/proxy"
)

// publicSources serve the ecosystems whose tools cannot say where their packages come from,
// and the toolchains, browsers and prebuilt binaries that packages download.
const publicSources = `pypi.org files.pythonhosted.org *.anaconda.com *.astral.sh
crates.io index.crates.io static.crates.io static.rust-lang.org
rubygems.org *.rubygems.org
repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org maven.google.com dl.google.com repo.clojars.org
api.nuget.org globalcdn.nuget.org packagist.org repo.packagist.org pub.dev repo.hex.pm builds.hex.pm
hackage.haskell.org cpan.metacpan.org www.cpan.org cran.r-project.org cloud.r-project.org cdn.cocoapods.org
registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io *.jsr.io deno.land registry.terraform.io releases.hashicorp.com
cdn.playwright.dev playwright.download.prss.microsoft.com download.cypress.io cdn.cypress.io
codeload.github.com objects.githubusercontent.com release-assets.githubusercontent.com`

// Sources lists the hosts that packages come from. It asks Go and npm, away from
// any workspace, whose files an agent could have changed.
func (u User) Sources() []string {
	hosts := strings.Fields(publicSources)
	hosts = append(hosts, goHosts(u.ask("go", "env", "GOPROXY", "GOSUMDB"))...)
	hosts = append(hosts, proxy.HostsOf(u.ask("npm", "config", "get", "registry"))...)
	for name := range strings.FieldsSeq(SourceVariables) {
		hosts = append(hosts, proxy.HostsOf(strings.FieldsFunc(u.Env.Get(name), isSeparator)...)...)
	}
	for _, s := range u.Settings() {
		hosts = append(hosts, HostsIn(s.Text)...)
	}
	return hosts
}

// SourceVariables name mirrors.
const SourceVariables = `GOPROXY npm_config_registry NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX RUSTUP_DIST_SERVER`

func isSeparator(r rune) bool { return strings.ContainsRune(", |\n", r) }

// goHosts reads the values of GOPROXY and GOSUMDB, one on each line.
func goHosts(settings string) []string {
	var hosts []string
	for _, word := range strings.FieldsFunc(settings, isSeparator) {
		word, _, _ = strings.Cut(word, "+") // a checksum database may come with its key
		if !strings.Contains(word, "://") && strings.Contains(word, ".") {
			word = "https://" + word
		}
		hosts = append(hosts, proxy.HostsOf(word)...)
	}
	proxies, _, _ := strings.Cut(settings, "\n")
	if slices.ContainsFunc(proxy.HostsOf(strings.FieldsFunc(proxies, isSeparator)...), func(host string) bool { return strings.HasSuffix(host, ".golang.org") }) {
		hosts = append(hosts, "storage.googleapis.com") // where Go's own mirror sends requests for large modules
	}
	return hosts
}

// ask returns what a program prints, or nothing if it is missing or fails.
func (u User) ask(name string, args ...string) string {
	program := u.lookPath(name)
	if program == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	// With these, neither program downloads anything or writes to the home folder.
	cmd.Env = append(slices.Clone(u.Env), "GOTOOLCHAIN=local", "TEST_TELEMETRY_DIR=/dev/null/none",
		"npm_config_update_notifier=false", "npm_config_logs_max=0", "npm_config_cache=/dev/null/none", "NODE_DISABLE_COMPILE_CACHE=1")
	out, _ := cmd.Output()
	return string(out)
}

// ProjectSettings are the names of the files in which a repository says where its packages come from.
func ProjectSettings() []string {
	return strings.Fields(`.npmrc .yarnrc .yarnrc.yml bunfig.toml package-lock.json yarn.lock pip.conf uv.toml pyproject.toml Pipfile requirements*.txt
		.cargo/config.toml Gemfile`)
}

// HostsIn finds the package sources that the lines of a settings file name.
func HostsIn(text string) []string {
	const (
		setting = `(?:registry(?:server)?|index(?:-url)?|find-links|resolved|mirror|^\s*url|^\s*-[if])["']?\s*[=: ]\s*|^\s*source |^\s*- |<url>|GOPROXY=`
		address = `https?://[^\s"'<,|]+`
		quoted  = `["']?(?:sparse\+)?` + address + `["']?`
	)
	text = keepLines(text, func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "#") })
	// A login is often a variable, which makes the address invalid.
	text = logins().inAddress.ReplaceAllString(text, "$1$2")
	// One setting may list several addresses.
	lists := regexp.MustCompile(`(?im)(?:` + setting + `)\[?` + quoted + `(?:[,|\s]+` + quoted + `)*`)
	anAddress := regexp.MustCompile(address)
	var hosts []string
	for _, list := range lists.FindAllString(text, -1) {
		hosts = append(hosts, proxy.HostsOf(anAddress.FindAllString(list, -1)...)...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
