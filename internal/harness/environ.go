package harness

import (
	"path/filepath"

	"hb/internal/environ"
)

// passed is the value that a variable will have for a harness that also takes it from hb's own environment.
func passed(env environ.List, name string) string { return append(environ.Own(name), env...).Get(name) }

// harnessFolder is where the user's harness keeps its state: the variable's value, or else the named folder under HOME.
func harnessFolder(env environ.List, variable, underHome string) string {
	if dir := passed(env, variable); dir != "" {
		return dir
	}
	return filepath.Join(env.Get("HOME"), underHome)
}

// Logins returns the text of each harness's credential files, so that it can be masked.
func Logins() []string {
	var texts []string
	for _, a := range adapters() {
		for _, path := range a.logins(environ.Own("HOME")) {
			texts = append(texts, string(readState(path)))
		}
	}
	return texts
}
