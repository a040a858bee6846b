package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"hb/cmd/hb/internal/schedule"
	"hb/heartbeat/machine"
)

// Repeat runs hb with args, which make it print a diagnosis, in the
// scheduler's environment. It adds the findings that differ from d's own.
func (d *Diagnosis) Repeat(ctx context.Context, m *machine.Machine, args ...string) {
	var bare Diagnosis
	var stderr strings.Builder
	envFile := schedule.FolderOf(m.State, m.Config.Repos[0].Repo).EnvFile()
	env, envErr := schedule.Environ(m.State, m.Config.Repos[0].Repo)
	self, err := os.Executable()
	err = errors.Join(err, envErr)
	if err == nil {
		cmd := exec.CommandContext(ctx, self, args...)
		cmd.Env, cmd.Stderr = append([]string{}, env...), &stderr // nil would inherit everything
		cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
		var out []byte
		out, err = cmd.Output()
		if len(out) > 0 { // it exits 1 for a failed check
			err = json.Unmarshal(out, &bare)
		}
	}
	if err != nil {
		d.add(Check{
			Name: "start", Status: Fail, Scheduled: true, Detail: cmp.Or(strings.TrimSpace(stderr.String()), err.Error()),
			Fix: "run `hb schedule install` again, or correct " + envFile,
		})
		return
	}
	here, same := slices.Clone(d.Checks), 0
	for _, c := range bare.Checks {
		if slices.Contains(here, c) {
			same++
			continue
		}
		c.Scheduled = true
		switch {
		case c.Status == OK:
		case c.Name == "token", c.Name == "login", c.Name == "env":
			c.Fix += "; a schedule holds no secret, so write those as NAME=value in " + envFile
		case c.Name == "tools", c.Name == "git":
			c.Fix += ", or run `hb schedule install` again to store this shell's PATH"
		}
		d.add(c)
	}
	d.add(Check{Name: "the rest", Status: OK, Scheduled: true, Detail: fmt.Sprintf("%d checks come out as they do in this shell", same)})
}
