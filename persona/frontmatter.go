package persona

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hb/internal/config"
)

// frontMatter is the block of settings with which other tools start a Markdown file.
type frontMatter struct {
	text   string
	toml   bool
	closed bool
	body   string // the rest of the file
}

var (
	openingLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-{3,}|\+{3,})[ \t]*(yaml|yml|toml|json)?$`) })
	closingLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-{3,}|\+{3,}|\.{3})[ \t]*$`) })
	keyLine     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\s{]*["']?([\w.-]+)["']?[ \t]*(:(\s|$)|=)`) })
	accessLine  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^[\s{]*["']?access["']?[ \t]*[:=][ \t]*["']?(read|write)(\W?only)?["', \t}]*(#.*)?$`)
	})
)

// findFrontMatter tells front matter from a horizontal rule, which starts with the same line.
func findFrontMatter(file string) (matter frontMatter, found bool) {
	file = strings.TrimLeft(file, "\uFEFF\u200B \t\n")
	if !strings.HasPrefix(file, "---") && !strings.HasPrefix(file, "+++") {
		return frontMatter{}, false
	}
	lines := strings.Split(file, "\n")
	opening, lines := strings.TrimSpace(lines[0]), lines[1:]
	if !openingLine().MatchString(opening) {
		return frontMatter{}, false
	}
	matter.toml = opening[0] == '+' || strings.HasSuffix(opening, "toml")
	if end := slices.IndexFunc(lines, closingLine().MatchString); end >= 0 {
		matter.closed = true
		matter.body = strings.Join(lines[end+1:], "\n")
		lines = lines[:end]
	}
	matter.text = strings.Join(lines, "\n") + "\n"
	return matter, accessLine().MatchString(matter.text) || startsWithSetting(lines) || matter.closed && onlySettings(lines)
}

// startsWithSetting looks for a key in lower case, since prose such as "Note: be brief" has a capital.
func startsWithSetting(lines []string) bool {
	for _, line := range lines {
		if isBlankOrComment(line) || strings.TrimSpace(line) == "{" {
			continue
		}
		key := keyLine().FindStringSubmatch(line)
		return key != nil && 'a' <= key[1][0] && key[1][0] <= 'z'
	}
	return false
}

// onlySettings reports whether the lines start with a key or a TOML table, and hold no prose.
func onlySettings(lines []string) bool {
	isSetting := func(line string) bool {
		return keyLine().MatchString(line) || strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]")
	}
	isProse := func(line string) bool {
		return !isSetting(line) && !isBlankOrComment(line) && !strings.ContainsAny(line[:1], " \t-")
	}
	return len(lines) > 0 && isSetting(lines[0]) && !slices.ContainsFunc(lines, isProse)
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

const frontMatterProblem = "starts with front matter, whose settings hb would not apply"

// refuseFrontMatter keeps a persona from running with more access than its author gave it.
func refuseFrontMatter(file, text string) error {
	if _, found := findFrontMatter(text); !found {
		return nil
	}
	return &config.Error{
		File: file, Problem: frontMatterProblem,
		Remedy: "move the settings to the config.yaml beside it, or move the folder out of " + Dir + " and run `hb persona import` on it",
	}
}
