package adapter

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
)

// WriteTemp puts a file where the harness can read it. The agent has had the
// folder before a wrap-up, so a fixed name could be a link of its making.
func (t Turn) WriteTemp(pattern, text string) (string, error) {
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
	n, _ := io.Copy(to, io.NewSectionReader(f, offset, 8*MaxLine))
	return n
}

// ReadState is as much of a file of the harness's as copyState gives.
func ReadState(path string) []byte {
	var text bytes.Buffer
	copyState(&text, path, 0)
	return text.Bytes()
}

// makeFolders creates what a harness writes to, since the sandbox can open only what exists.
func makeFolders(folders ...string) error {
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// A Follower hands on the lines that a harness adds to a file of its own.
type Follower struct {
	Path   string
	offset int64
	lines  Lines
}

func Follow(path string, each func(line []byte)) *Follower {
	return &Follower{Path: path, lines: Lines{Each: each}}
}

// Skip passes over what the file holds now, which belongs to earlier runs.
func (f *Follower) Skip() {
	if stat, err := os.Stat(f.Path); err == nil {
		f.offset = stat.Size()
	}
}

// Read reports whether the file has grown.
func (f *Follower) Read() bool {
	n := copyState(&f.lines, f.Path, f.offset)
	f.offset += n
	return n > 0
}
