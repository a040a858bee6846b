package diagnostic

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"hb/internal/redact"
	"hb/internal/state"
)

func kept(t *testing.T, l *Log) string {
	t.Helper()
	path, err := l.Keep(state.Dir(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestLinesAreSafe(t *testing.T) {
	t.Setenv("SHOP_PASSWORD", "from-the-environment")
	Hide("hidden-value")
	Hide("quo\"ted\x7f-value")
	for _, c := range []struct{ name, text, want string }{
		{"a hidden secret", "a hidden-value", "a [redacted]"},
		{"one that quoting would respell", "a quo\"ted\x7f-value", "a [redacted]"},
		{"one split by a control character", "a hidden\x00-value", "a [redacted]"},
		{"the environment's", "a from-the-environment", "a [redacted]"},
		{"the mask's", "a masked-value", "a [redacted]"},
		{"a token's format", "a ghp_" + strings.Repeat("aB3x", 9), "a [redacted]"},
		{"a signed URL", "GET https://blobs.example/log?s=abc&e=1 failed", "GET https://blobs.example/log?[redacted] failed"},
		{"escape sequences", "a\x1b[2J \x1b]0;title\a\u202eb\r", "a b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var l Log
			var shown strings.Builder
			l.Show(&shown)
			l.Hold()
			l.Mask(func() *redact.Redactor { return redact.New("masked-value") })
			log := l.Logger()
			log.Warn().Err(errors.New(c.text)).Strs("list", []string{c.text}).Msg(c.text)

			want := fmt.Sprintf("Z WRN %s error=%[1]q list=[%[1]q]\n", c.want)
			if got := shown.String(); !strings.HasSuffix(got, want) || !IsLine([]byte(got)) {
				t.Errorf("shown %q, want it to end in %q", got, want)
			}
			if got := kept(t, &l); got != shown.String() {
				t.Errorf("kept %q, but shown %q", got, shown.String())
			}
		})
	}
}

func TestAnEventIsOneLine(t *testing.T) {
	var l Log
	l.Hold()
	log := l.Logger()
	log.Debug().Str("why", "a\nb").Str("phase", "new").Str("issue", "acme/shop#1").Str("run", "r").Msg("c\nd")
	if got, want := kept(t, &l), `Z DBG c d run=r issue=acme/shop#1 phase=new why="a\nb"`+"\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q, want it to end in %q", got, want)
	}
}

func TestSecretsAreLookedForOnlyWhenTheLogIsKept(t *testing.T) {
	var l Log
	l.Hold()
	built := false
	l.Mask(func() *redact.Redactor { built = true; return nil })
	log := l.Logger()
	log.Debug().Msg("learnt-later")
	if built {
		t.Error("holding an event built the mask")
	}
	Hide("learnt-later")
	if got := kept(t, &l); strings.Contains(got, "learnt-later") || !built {
		t.Errorf("kept %q; the mask was built: %v", got, built)
	}
}

func TestOnlyTheLatestEventsAreHeld(t *testing.T) {
	var l Log
	l.Hold()
	log := zerolog.New(&l)
	for i := range 200 {
		log.Debug().Int("n", i).Msg(strings.Repeat("x ", 5000))
	}
	log.Debug().Msg(strings.Repeat("y", mostHeld))
	got := kept(t, &l)
	if len(got) > mostHeld || !strings.HasPrefix(got, "(97 lines left out") || !strings.HasSuffix(got, "n=199\n") {
		t.Errorf("kept %d bytes: %.40q ... %q", len(got), got, got[len(got)-20:])
	}
}

func TestOnlyTheNewestFilesStay(t *testing.T) {
	dir := t.TempDir()
	for i := range mostKept + 3 { // from a clock that was ahead
		if err := state.WriteFile(filepath.Join(dir, "logs", fmt.Sprintf("beat-29%02d.log", i)), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := state.WriteFile(filepath.Join(dir, "logs/a-note.txt"), nil); err != nil {
		t.Fatal(err)
	}
	var l Log
	l.Hold()
	path, err := l.Keep(state.Dir(dir))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "logs/*"))
	if len(files) != mostKept+1 || files[1] != path || filepath.Base(files[2]) != "beat-2904.log" {
		t.Errorf("left %q", files)
	}
}

func TestRequested(t *testing.T) {
	for value, want := range map[string]bool{"": false, "0": false, "False": false, "off": false, "1": true, "true": true, "api": true} {
		t.Setenv("HB_DEBUG", value)
		if Requested() != want {
			t.Errorf("HB_DEBUG=%s: want %v", value, want)
		}
	}
}
