package toolchain

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hb/internal/paths"
)

// Command adds a program, and the files that its arguments name by their whole path.
func (f *Finder) Command(argv []string) {
	for i, word := range argv {
		if i == 0 {
			word = f.user.lookPath(word)
		} else if flag, value, has := strings.Cut(word, "="); has && strings.HasPrefix(flag, "-") {
			word = value
		}
		for _, file := range append(f.user.ScriptsIn(word), word) {
			f.started(file, i == 0)
		}
	}
}

// started adds a file and its interpreter. Of a wrapper, which is a short shell script, it adds what that starts too.
func (f *Finder) started(file string, mayWrap bool) {
	if !filepath.IsAbs(file) || !paths.IsFile(file) || paths.WithinAny(file, f.open) || f.isSystem(paths.Resolve(file)) {
		return
	}
	f.file(paths.Resolve(file))
	const longestWrapper = 4 << 10
	text := readStart(file, longestWrapper)
	first, body, _ := strings.Cut(text, "\n")
	interpreter, isScript := strings.CutPrefix(first, "#!")
	words := strings.Fields(interpreter)
	if !isScript || len(words) == 0 {
		return
	}
	if !f.isSystem(words[0]) && paths.IsFile(words[0]) {
		f.programs(paths.Resolve(filepath.Dir(words[0])))
	}
	if mayWrap && len(text) < longestWrapper && strings.HasSuffix(strings.TrimSpace(interpreter), "sh") {
		for _, inner := range f.user.ScriptsIn(body) {
			f.started(inner, false)
		}
	}
}

func readStart(path string, size int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()                                //nolint:errcheck // only read
	text, _ := io.ReadAll(io.LimitReader(file, size)) // what cannot be read names nothing
	return string(text)
}

// ScriptsIn finds the programs and scripts that shell text runs by their whole
// path. A file that it only reads, or reads in with `source`, may hold a secret, and is left out.
func (u User) ScriptsIn(text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"';|&()`", r) })
	expand := strings.NewReplacer("~/", u.Home+"/", "$HOME", u.Home, "${HOME}", u.Home)
	var scripts []string
	for i, word := range words {
		file := expand.Replace(word)
		onlyRead := i > 0 && slices.Contains([]string{".", "source", "cat", "<"}, words[i-1])
		isScript := slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .jar"), filepath.Ext(file))
		if filepath.IsAbs(file) && !onlyRead && (isProgram(file) || isScript && paths.IsFile(file)) {
			scripts = append(scripts, file)
		}
	}
	return scripts
}
