package state

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// Lines is the path of a file that grows by one JSON value a line. Readers pass
// over damaged lines, and find a missing file empty.
type Lines[T any] string

// longestLine bounds what Backward holds in memory.
const longestLine = 2 << 20

// Append adds values in one write, and returns once they are on disk.
func (l Lines[T]) Append(values ...T) (err error) {
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(string(l), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	// A full disk may have cut the last line short.
	var text bytes.Buffer
	last := []byte{'\n'}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		_, _ = f.ReadAt(last, info.Size()-1)
	}
	if last[0] != '\n' {
		text.WriteByte('\n')
	}
	for _, v := range values {
		if err := json.NewEncoder(&text).Encode(v); err != nil {
			return err
		}
	}
	if _, err := f.Write(text.Bytes()); err != nil {
		return err
	}
	return f.Sync()
}

// From calls each with the value of every whole line from offset on, and where
// that line ends. It returns how far each has taken them without an error.
func (l Lines[T]) From(offset int64, each func(v T, end int64) error) (int64, error) {
	f, err := os.Open(string(l))
	if errors.Is(err, fs.ErrNotExist) {
		return offset, nil
	}
	if err != nil {
		return offset, err
	}
	defer f.Close() //nolint:errcheck // only read
	return ReadLines(f, offset, func(v T, _, end int64) error { return each(v, end) })
}

// ReadLines is From for a file that is already open. It also says where each line starts.
func ReadLines[T any](f io.ReaderAt, offset int64, each func(v T, start, end int64) error) (int64, error) {
	for text := bufio.NewReaderSize(io.NewSectionReader(f, offset, 1<<62), 64<<10); ; {
		line, err := text.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		var v T
		if err == nil && json.Unmarshal(line, &v) == nil {
			err = each(v, offset, offset+int64(len(line)))
		}
		if err != nil {
			return offset, err
		}
		offset += int64(len(line))
	}
}

// Backward yields the values, last first, and reads no further than it is asked to.
func (l Lines[T]) Backward() iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if err := l.backward(yield); err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(*new(T), err)
		}
	}
}

func (l Lines[T]) backward(yield func(T, error) bool) error {
	const block = 32 << 10
	f, err := os.Open(string(l))
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var rest []byte // the end of a line that begins in an earlier block
	for end := info.Size(); end > 0; end -= block {
		start := max(0, end-block)
		data := make([]byte, end-start)
		if _, err := f.ReadAt(data, start); err != nil {
			return err
		}
		if len(rest) > longestLine {
			rest = nil
		}
		lines := bytes.Split(append(data, rest...), []byte{'\n'})
		if start > 0 {
			rest, lines = lines[0], lines[1:]
		}
		for _, line := range slices.Backward(lines) {
			var v T
			if json.Unmarshal(line, &v) == nil && !yield(v, nil) {
				return nil
			}
		}
	}
	return nil
}
