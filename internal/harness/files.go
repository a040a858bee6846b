package harness

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
)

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

// readState is as much of a file of the harness's as copyState gives.
func readState(path string) []byte {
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

// A follower hands on the lines that a harness adds to a file of its own.
type follower struct {
	path   string
	offset int64
	lines  lines
}

func follow(path string, each func(line []byte)) *follower {
	return &follower{path: path, lines: lines{each: each}}
}

// skip passes over what the file holds now, which belongs to earlier runs.
func (f *follower) skip() {
	if stat, err := os.Stat(f.path); err == nil {
		f.offset = stat.Size()
	}
}

// read reports whether the file has grown.
func (f *follower) read() bool {
	n := copyState(&f.lines, f.path, f.offset)
	f.offset += n
	return n > 0
}
