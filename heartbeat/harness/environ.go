package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environ is a list of NAME=value, in which the last one wins.
type environ []string

func (e environ) get(name string) string {
	for _, entry := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// passed is the value that a variable will have for a harness that also takes it from hb's own environment.
func (e environ) passed(name string) string { return append(inherit([]string{name}), e...).get(name) }

// folder is where a harness keeps its state: the variable's value, or else the named folder under HOME.
func (e environ) folder(variable, underHome string) string {
	if dir := e.passed(variable); dir != "" {
		return dir
	}
	return filepath.Join(e.get("HOME"), underHome)
}

// inherit takes the named variables from hb's own environment.
func inherit(names []string) environ {
	var env environ
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Logins returns the text of each harness's credential files, so that it can be masked.
func Logins() []string {
	var texts []string
	for _, a := range adapters() {
		for _, path := range a.logins(inherit([]string{"HOME"})) {
			texts = append(texts, string(readState(path)))
		}
	}
	return texts
}
