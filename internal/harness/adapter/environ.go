package adapter

import (
	"path/filepath"

	"hb/internal/environ"
)

// Passed is the value that a variable will have for a harness that also takes it from hb's own environment.
func Passed(env environ.List, name string) string { return append(environ.Own(name), env...).Get(name) }

// HarnessFolder is where the user's harness keeps its state: the variable's value, or else the named folder under HOME.
func HarnessFolder(env environ.List, variable, underHome string) string {
	if dir := Passed(env, variable); dir != "" {
		return dir
	}
	return filepath.Join(env.Get("HOME"), underHome)
}
