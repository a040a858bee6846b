package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Report describes this machine's sandbox.
type Report struct {
	Mechanism string   `json:"mechanism"`
	Open      []string `json:"open"`             // what a confined program can still do, in plain words
	Broken    []string `json:"broken,omitempty"` // what it should be able to do, and cannot on this machine
}

func (r Report) String() string {
	text := r.Mechanism + "; left open: " + strings.Join(r.Open, "; ")
	if len(r.Broken) > 0 {
		text += "; broken: " + strings.Join(r.Broken, "; ")
	}
	return text
}

// canary prints what is wrong. It uses only the shell's own commands.
const canary = `exec 2>/dev/null
(echo x >open/file) || echo "a writable folder could not be written"
(read -r x <plain) || echo "a readable file could not be read"
(read -r x <secret) && echo "a file outside the sandbox could be read"
(echo x >>plain) && echo "a file outside the sandbox could be written"
exit 0`

// Check proves that the sandbox works here, by trying from inside it what
// should and should not be possible.
func Check(ctx context.Context, network Network) (Report, error) {
	dir, err := os.MkdirTemp("", "hb-canary-")
	if err == nil {
		defer os.RemoveAll(dir) //nolint:errcheck // three tiny temporary files
		err = errors.Join(
			os.Mkdir(filepath.Join(dir, "open"), 0o700),
			os.WriteFile(filepath.Join(dir, "plain"), []byte("x\n"), 0o600),
			os.WriteFile(filepath.Join(dir, "secret"), []byte("x\n"), 0o600),
		)
	}
	if err != nil {
		return Report{}, fmt.Errorf("check the sandbox: %w; make room in the temporary folder, or set TMPDIR to another", err)
	}
	var out strings.Builder
	exit, err := Run(ctx, Cmd{
		Argv: []string{"/bin/sh", "-c", canary}, Dir: dir, Stdout: &out, Stderr: &out,
		Policy: Policy{
			Readable: append(systemFolders(), filepath.Join(dir, "plain")),
			Writable: []string{filepath.Join(dir, "open"), os.DevNull},
			Network:  network,
		},
	})
	switch {
	case ctx.Err() != nil:
		return Report{}, context.Cause(ctx)
	case err == nil && out.Len() > 0:
		err = errors.New(strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", ", "))
	case err == nil && exit != 0:
		err = fmt.Errorf("its test exited with status %d", exit)
	}
	if err != nil {
		return Report{}, fmt.Errorf("the sandbox does not work here (%w): %s; or, to run agents with all your own access, "+
			"put `sandbox: {enabled: false}` in .hb/config.yaml", err, remedy)
	}
	r := describe()
	reach := "this machine's own ports, the model and package sources can be reached"
	if network == Anywhere {
		reach = "any host can be reached (sandbox.hosts)"
	}
	r.Open = append([]string{reach}, r.Open...)
	return r, nil
}
