package toolchain

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"hb/internal/paths"
	"hb/internal/textfile"
)

// Settings is a copy of one tool's settings, for the sandbox's home folder.
type Settings struct {
	Name string // its path there
	Text string
	// Readable are the certificates that it names, and the original if that holds no login.
	Readable []string
	Closed   string // the original, if that holds a login
}

// Settings copies the user's settings for package managers, without logins,
// proxies and the places of caches.
func (u User) Settings() []Settings {
	goEnv := ".config/go/env"
	if runtime.GOOS == "darwin" {
		goEnv = "Library/Application Support/go/env"
	}
	var copies []Settings
	for _, p := range []place{
		{goEnv, "GOENV"},
		{".npmrc", "NPM_CONFIG_USERCONFIG"}, {".yarnrc", ""}, {".yarnrc.yml", ""}, {".bunfig.toml", ""}, {".config/pnpm/rc", ""},
		{".config/pip/pip.conf", "PIP_CONFIG_FILE"}, {".pip/pip.conf", ""}, {".config/uv/uv.toml", ""}, {".condarc", ""},
		{".cargo/config.toml", ""}, {".cargo/config", ""}, {".gemrc", ""}, {".m2/settings.xml", ""}, {".gradle/gradle.properties", ""},
		{".config/mise/config.toml", ""},
	} {
		source := u.find(p)
		data, err := os.ReadFile(source)
		if err != nil {
			continue
		}
		text := textfile.Decode(data)
		safe := withoutLogins(p.usual, text)
		s := Settings{Name: p.usual, Text: keepLines(safe, func(line string) bool { return !patterns().place.MatchString(line) })}
		if safe == text {
			s.Readable = append(s.Readable, source)
		} else {
			s.Closed = source
		}
		for _, m := range patterns().certificate.FindAllStringSubmatch(safe, -1) {
			path := strings.Replace(m[1], "~/", u.Home+"/", 1)
			if filepath.IsAbs(path) && paths.IsFile(path) {
				s.Readable = append(s.Readable, path)
			}
		}
		copies = append(copies, s)
	}
	return copies
}

type settingPatterns struct{ place, certificate *regexp.Regexp }

var patterns = sync.OnceValue(func() settingPatterns {
	return settingPatterns{
		// These would send a tool past hb's proxy, or to a folder that it cannot write.
		place: regexp.MustCompile(`^\s*(GO(PATH|BIN|CACHE|MODCACHE|TMPDIR)|(?i:(https?[-_]?)?proxy|no-?proxy|prefix|cache|` +
			`(cache|store|global|target)-?(dir|folder)|rustc-wrapper))\s*[=: ]`),
		certificate: regexp.MustCompile(`(?im)^\s*(?:cafile|cert|cainfo|ssl_verify|httpsCaFilePath|:ssl_ca_cert)\s*[=: ]\s*["']?([^"'\r\n]+)`),
	}
})
