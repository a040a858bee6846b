package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"hb/internal/job"
	"hb/internal/redact"
)

// The bounds on the disk that transcripts take.
const (
	largestTranscript = 20 << 20
	allTranscripts    = 1 << 30
	transcriptLife    = 30 * 24 * time.Hour
)

// Transcript records one run's events, redacted. It is only a record, so a
// failure to write it stops nothing.
type Transcript struct {
	path    string
	secrets *redact.Redactor
	echo    func(job.Event)

	mu   sync.Mutex
	file *os.File
	size int
}

// NewTranscript appends to the file at path, from its first event on, and passes each event to echo.
func NewTranscript(path string, secrets *redact.Redactor, echo func(job.Event)) *Transcript {
	return &Transcript{path: path, secrets: secrets, echo: echo}
}

// Add records an event.
func (t *Transcript) Add(e job.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e.Text = t.secrets.String(e.Text)
	t.echo(e)
	if t.size > largestTranscript {
		return
	}
	if t.file == nil {
		_ = os.MkdirAll(filepath.Dir(t.path), 0o700)
		t.file, _ = os.OpenFile(t.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	t.size += len(e.Text) + 70
	if t.size > largestTranscript {
		e.Kind, e.Text = job.Info, "The transcript is full; the session goes on."
	}
	_ = json.NewEncoder(t.file).Encode(e)
}

// Say records a notice from hb.
func (t *Transcript) Say(text string) {
	t.Add(job.Event{Time: time.Now(), Kind: job.Info, Text: text})
}

// Output returns a writer for what a command prints. It must be closed.
func (t *Transcript) Output() io.WriteCloser {
	lines := &output{transcript: t}
	return redacted{t.secrets.Writer(lines), lines}
}

type redacted struct {
	io.WriteCloser
	lines *output
}

func (r redacted) Close() error {
	defer func() { r.lines.flush(len(r.lines.held)) }()
	return r.WriteCloser.Close()
}

// output makes events of whole lines, or of as much of an endless one as it may hold.
type output struct {
	transcript *Transcript
	held       []byte
}

func (o *output) Write(p []byte) (int, error) {
	const longest = 16 << 10
	o.held = append(o.held, p...)
	o.flush(bytes.LastIndexByte(o.held, '\n') + 1)
	if len(o.held) > longest {
		o.flush(len(o.held))
	}
	return len(p), nil
}

func (o *output) flush(n int) {
	if n > 0 {
		o.transcript.Add(job.Event{Time: time.Now(), Kind: job.Output, Text: string(o.held[:n])})
		o.held = append(o.held[:0], o.held[n:]...)
	}
}

// Close ends the transcript.
func (t *Transcript) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_ = t.file.Close()
}

// Prune deletes the transcripts in dir that are too old, or too many.
func Prune(dir string) error {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var kept int64
	for _, file := range slices.Backward(files) { // a run's id starts with its time
		info, gone := file.Info()
		if gone != nil {
			continue
		}
		kept += info.Size()
		if kept > allTranscripts || time.Since(info.ModTime()) > transcriptLife {
			err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
		}
	}
	return err
}
