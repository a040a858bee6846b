package harness

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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

// folder is where a harness keeps its state: the value that the variable will
// have for it, or else the named folder under HOME.
func (e environ) folder(variable, underHome string) string {
	if dir := append(inherit([]string{variable}), e...).get(variable); dir != "" {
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
			var text strings.Builder
			copyState(&text, path, 0)
			texts = append(texts, text.String())
		}
	}
	return texts
}

// writeTemp puts a file where the harness can read it. The agent has had the
// folder before a wrap-up, so a fixed name could be a link of its making.
func (t turn) writeTemp(pattern, text string) (string, error) {
	f, err := os.CreateTemp(t.Temp, pattern)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	return f.Name(), errors.Join(err, f.Close())
}

// copyState copies what it can of a file of the harness's, from offset on, and
// says how much that was. The agent may have left a pipe or a huge file there.
func copyState(to io.Writer, path string, offset int64) int64 {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return 0
	}
	defer func() { _ = f.Close() }()
	n, _ := io.Copy(to, io.NewSectionReader(f, offset, 8*maxLine))
	return n
}
