package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	spoolSize = 1 << 20
	spoolWait = sweepLimit + 5*time.Second
)

// ReadSpool returns the end of the stdout of the Run that was given path as its
// Spool, and nothing if there is no such file. The first line may be cut. It
// waits some seconds for a supervisor that is still at work.
func ReadSpool(path string) ([]byte, error) {
	f, err := openLocked(path, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer closeAll(f)
	return io.ReadAll(f)
}

// createSpool runs in hb, and the supervisor inherits the lock with the
// descriptor: at no moment does the program run with its spool unlocked.
func createSpool(path string) (*os.File, error) {
	f, err := openLocked(path, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.Chmod(0o600), f.Truncate(0)); err != nil {
		closeAll(f)
		return nil, err
	}
	return f, nil
}

func openLocked(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	for limit := time.Now().Add(spoolWait); ; time.Sleep(10 * time.Millisecond) {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(limit) {
			closeAll(f)
			return nil, fmt.Errorf("lock %s, which a running session may still hold: %w", path, err)
		}
	}
}

// spool passes the program's stdout on to hb and remembers its end.
type spool struct {
	file, in, out *os.File
	tail          []byte
	ended         atomic.Bool
	drained       chan struct{}
}

func startSpool(file *os.File, hb io.Writer) (*spool, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &spool{file: file, in: in, out: out, drained: make(chan struct{})}
	go s.relay(hb)
	return s, nil
}

func (s *spool) relay(hb io.Writer) {
	defer close(s.drained)
	buf := make([]byte, 64<<10)
	// After the end, at most one pipeful is the program's. Any more comes from
	// an outside process that was handed the pipe.
	for late := 0; late <= spoolSize; {
		ended := s.ended.Load()
		if ended {
			s.limitRead()
		}
		n, err := s.out.Read(buf)
		if err != nil {
			return
		}
		if ended {
			late += n
		}
		if len(s.tail) >= 2*spoolSize {
			s.tail = append(s.tail[:0], s.tail[len(s.tail)-spoolSize:]...)
		}
		s.tail = append(s.tail, buf[:n]...)
		_, _ = hb.Write(buf[:n]) // a dead hb is what the spool is for
	}
}

func (s *spool) limitRead() { _ = s.out.SetReadDeadline(time.Now().Add(time.Second)) }

// finish writes the file. A failure is not reported: a living hb has the output
// already, and a dead one cannot be told.
func (s *spool) finish() {
	closeAll(s.in)
	s.ended.Store(true)
	s.limitRead()
	<-s.drained
	_, _ = s.file.Write(s.tail[max(0, len(s.tail)-spoolSize):])
	_ = s.file.Sync()
}
