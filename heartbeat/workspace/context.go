package workspace

import (
	"os"
	"path/filepath"

	"hb/internal/job"
	"hb/internal/paths"
)

// contextFolder holds the files that a prompt names. An agent can only read it.
const contextFolder = "context"

// ContextDir is where the files that go with a job's prompt are, or would be. It changes nothing on disk.
func (s Site) ContextDir(j job.Job) string {
	s.preview = true
	return s.For(j).path(contextFolder)
}

// WriteContext replaces those files. No cell of the workspace may be open.
func (s Site) WriteContext(j job.Job, files map[string][]byte) error {
	dir := s.ContextDir(j)
	if err := paths.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
