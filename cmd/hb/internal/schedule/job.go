// Package schedule has a scheduler start beats, and notices when it does not.
package schedule

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"hb/internal/job"
	"hb/internal/state"
)

// Folder holds one config's schedule, in the state directory.
type Folder string

// FolderOf is the folder of the config whose first repository is repo.
func FolderOf(dir state.Dir, repo job.Repo) Folder { return Folder(dir.Queue(repo, "schedule")) }

func (f Folder) file(name string) string { return filepath.Join(string(f), name) }

// EnvFile is the user's own list of variables for scheduled beats. hb never writes it.
func (f Folder) EnvFile() string { return f.file("env") }

// Job is what was installed. The scheduler's entry only names its folder,
// because a crontab line is too short for an environment.
type Job struct {
	Kind    Kind      `json:"scheduler"`
	Spec    string    `json:"schedule"`
	Since   time.Time `json:"since"`
	Program string    `json:"program,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Env     []string  `json:"env,omitempty"`
}

// Installed returns the job, whose Kind is empty if there is none.
func (f Folder) Installed() (Job, error) { return state.Load[Job](f.file("job.json")) }

// Target is one config's place in this machine's schedulers.
type Target struct {
	Folder
	State state.Dir
	Repo  job.Repo
}

// For returns the target of the config whose first repository is repo.
func For(dir state.Dir, repo job.Repo) Target { return Target{FolderOf(dir, repo), dir, repo} }

// Name is the entry's name in any scheduler. The checksum tells a-b/c from a/b-c, and one host from another.
func (t Target) Name() string {
	return fmt.Sprintf("hb-%s-%08x", strings.ToLower(t.Repo.Owner+"-"+t.Repo.Name), crc32.ChecksumIEEE([]byte(t.Repo.Key())))
}

func (t Target) argv(j Job) []string {
	return []string{j.Program, "schedule", "beat", string(t.Folder)}
}

// ownPath prefers the name that hb was started by: a package manager's link outlives the version it points to.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(path, "/go-build") {
		return "", errors.New("this hb is a temporary build of `go run`; install it with `go install ./cmd/hb`, and run that one")
	}
	if link, err := exec.LookPath(os.Args[0]); err == nil {
		a, _ := os.Stat(link)
		b, _ := os.Stat(path)
		if os.SameFile(a, b) {
			return filepath.Abs(link)
		}
	}
	return path, nil
}
