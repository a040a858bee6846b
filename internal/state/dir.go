// Package state lays out what hb keeps on a machine, and reads, writes and locks it.
package state

import (
	"path/filepath"
	"strings"

	"hb/internal/job"
)

// Dir is the state directory. Its folders are created, with mode 0700, when first written to.
type Dir string

func (d Dir) join(parts ...string) string {
	return filepath.Join(append([]string{string(d)}, parts...)...)
}

// flat makes a key one file name. No repository's name holds a plus sign.
func flat(key string) string { return strings.ReplaceAll(key, "/", "+") }

// Log is the journal: one line for each job.
func (d Dir) Log() string { return d.join("heartbeat-log.jsonl") }

// Queue is a file that belongs to one config, which its first repository identifies.
func (d Dir) Queue(repo job.Repo, name string) string {
	return d.join("queues", flat(repo.Key()), name)
}

// App is a file that is cached about the App installation that key names.
func (d Dir) App(key, name string) string { return d.join("apps", flat(key), name) }

// Outbox holds the jobs that are not finished.
func (d Dir) Outbox() string { return d.join("outbox") }

// Entry is the unfinished job on an issue, without an extension.
func (d Dir) Entry(ref job.Ref) string { return filepath.Join(d.Outbox(), flat(ref.Key())) }

// IssueLock is held by the one process on this machine that works on the issue.
func (d Dir) IssueLock(ref job.Ref) string { return d.join("locks", flat(ref.Key())) }

// Mirror is the bare copy of a repository.
func (d Dir) Mirror(repo job.Repo) string { return d.join("mirrors", flat(repo.Key())+".git") }

// Workspaces holds a folder for each issue of a repository, named by its number.
func (d Dir) Workspaces(repo job.Repo) string { return d.join("workspaces", flat(repo.Key())) }

// Caches holds the build caches of a repository's sessions.
func (d Dir) Caches(repo job.Repo) string { return d.join("caches", flat(repo.Key())) }

// Talk holds the conversation on an issue.
func (d Dir) Talk(ref job.Ref) string { return d.join("talk", flat(ref.Key())) }

// Transcripts holds a file for each session.
func (d Dir) Transcripts() string { return d.join("transcripts") }

// Transcript is what was said and done in one run.
func (d Dir) Transcript(run string) string { return filepath.Join(d.Transcripts(), run+".jsonl") }

// Kept holds the workspaces that git could not read. hb never deletes them.
func (d Dir) Kept(repo job.Repo) string { return d.join("kept", flat(repo.Key())) }
