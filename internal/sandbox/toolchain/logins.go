package toolchain

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type loginPatterns struct{ setting, inAddress, table, variables *regexp.Regexp }

var logins = sync.OnceValue(func() loginPatterns {
	const name = `[\w-]*(token|passw|secret|auth|credential|key|username|header)[\w-]*["']?`
	return loginPatterns{
		// The name of a setting is the last word before an equals sign, a colon or a space.
		setting: regexp.MustCompile(`(?i)` + name + `\s*(=|:(\s|$)|\s["'])|^\S*` + name + `[ \t]+\S`),
		// The second form is Conda's.
		inAddress: regexp.MustCompile(`(://)[^/\s"']*@|(://[^/\s]+)/t/[\w-]+`),
		table:     regexp.MustCompile(`^\s*\[+\s*["']?([\w-]+)`),
		variables: regexp.MustCompile(`^\s*(env|vars)\s*[.=]`),
	}
})

// withoutLogins keeps only what is known to be harmless of the files in which people put any secret that they like.
func withoutLogins(name, text string) string {
	text = logins().inAddress.ReplaceAllString(text, "$1$2")
	switch filepath.Base(name) {
	case "settings.xml":
		for element := range strings.FieldsSeq("servers proxies properties localRepository") {
			text = regexp.MustCompile(`(?s)<`+element+`(\s*|\s[^>]*[^/>])>.*?</`+element+`\s*>`).ReplaceAllString(text, "")
		}
		return text
	case "gradle.properties":
		text = keepLines(text, func(line string) bool {
			return strings.HasPrefix(line, "org.gradle.") && !strings.HasPrefix(line, "org.gradle.project.")
		})
	case "config.toml", "config":
		text = withoutVariables(text)
	}
	return withoutLoginSettings(text)
}

// withoutVariables removes the parts of a TOML file that set variables or run commands.
func withoutVariables(text string) string {
	var table string
	return keepLines(text, func(line string) bool {
		if m := logins().table.FindStringSubmatch(line); m != nil {
			table = m[1]
		}
		return !slices.Contains([]string{"env", "vars", "tasks", "hooks"}, table) && !logins().variables.MatchString(line)
	})
}

// withoutLoginSettings removes each setting whose name suggests a login, with the further lines of its value.
func withoutLoginSettings(text string) string {
	var table string
	var inValue func(line string) bool // nil unless the setting before was a login
	return keepLines(text, func(line string) bool {
		if inValue != nil && inValue(line) {
			return false
		}
		inValue = nil
		if m := logins().table.FindStringSubmatch(line); m != nil {
			table = m[1]
		}
		// In mise's table of tools, a name such as aws-iam-authenticator is a program's.
		isVersion := table == "tools" && !strings.Contains(line, "{")
		if isVersion || !logins().setting.MatchString(line) {
			return true
		}
		inValue = restOfValue(line)
		return false
	})
}

// restOfValue returns a test for the lines that continue a setting: those up to its closing quotes, or those indented further.
func restOfValue(first string) func(line string) bool {
	for _, quotes := range []string{`"""`, "'''"} {
		if strings.Count(first, quotes) != 1 {
			continue
		}
		open := true
		return func(line string) bool {
			inside := open
			open = open && !strings.Contains(line, quotes)
			return inside
		}
	}
	return func(line string) bool { return indent(line) > indent(first) }
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func keepLines(text string, keep func(line string) bool) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if keep(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
