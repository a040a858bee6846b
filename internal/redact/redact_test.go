package redact

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

const secret = `made-up "s3cret"/<&>+value`

var (
	token   = "ghp_" + strings.Repeat("a1", 18)
	keyLine = strings.Repeat("TWFkZVVw", 8)
	key     = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + keyLine + "\nQQ==\n-----END RSA PRIVATE KEY-----"
)

func TestString(t *testing.T) {
	r := New(secret, "", "short", "abcdefgh12", "gh12345678")
	quoted, _ := json.Marshal(secret)
	quotedKey, _ := json.Marshal(key)
	for _, tc := range [][2]string{
		{"a " + secret + " b", "a [redacted] b"},
		{string(quoted), `"[redacted]"`},
		{"?p=" + url.QueryEscape(secret), "?p=[redacted]"},
		{"abcdefgh12345678!", "[redacted]!"},
		{"x=" + token + ".", "x=[redacted]."},
		{"sk-ant-api03-" + strings.Repeat("x", 40), mask},
		{"sk-proj-" + strings.Repeat("x", 60), mask},
		{"AIza" + strings.Repeat("x", 35), mask},
		{"AKIA" + strings.Repeat("X", 16), mask},
		{key + "\nafter", "[redacted]\nafter"},
		{string(quotedKey), `"[redacted]"`},
		{key[:96] + "\n\nIt was cut.", "[redacted]\n\nIt was cut."},
	} {
		if got := r.String(tc[0]); got != tc[1] {
			t.Errorf("%q: got %q", tc[0], got)
		}
	}
	for _, text := range []string{"short", "ghp_x", "task-runner-for-the-long-night", "-----BEGIN CERTIFICATE-----\n" + keyLine, key[:31] + " starts a key"} {
		if got := r.String(text); got != text {
			t.Errorf("%q: got %q", text, got)
		}
	}
	if got := (*Redactor)(nil).String(token + secret[7:]); got != mask+secret[7:] {
		t.Errorf("nil: got %q", got)
	}
}

func TestBase64AtAnyOffsetAndWrap(t *testing.T) {
	r := New(secret)
	for offset := range 6 {
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			text := encoding.EncodeToString([]byte(strings.Repeat("u", offset) + secret + "\n"))
			for at := range len(text) {
				if got := r.String(text[:at] + "\n" + text[at:]); !strings.Contains(got, mask) || len(got) > 25 {
					t.Errorf("offset %d, wrapped at %d: got %q", offset, at, got)
				}
			}
		}
	}
}

func TestFinds(t *testing.T) {
	r := New(secret, key)
	for text, want := range map[string]bool{
		strings.Repeat("x", chunk-3) + secret:      true,
		"+" + strings.ReplaceAll(key, "\n", "\n+"): true,
		token + secret[1:]:                         false,
	} {
		if got, err := r.Find(iotest.DataErrReader(strings.NewReader(text))); (got != nil) != want || err != nil {
			t.Errorf("%.40q: got %v, %v", text, got, err)
		}
	}
	if _, err := r.Find(iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestWriterHoldsLittle(t *testing.T) {
	var out strings.Builder
	w := New(secret).Writer(&out).(*writer)
	if _, err := io.WriteString(w, "a line\n"); err != nil || out.String() != "a line\n" {
		t.Errorf("a finished line was held back: %q, %v", out.String(), err)
	}
	for _, start := range []string{token, key[:32], "-----BEGIN "} {
		if _, err := io.WriteString(w, start+strings.Repeat("A", 1<<20)); err != nil || cap(w.held) > 4*chunk {
			t.Errorf("after %q: holds %d bytes, %v", start, cap(w.held), err)
		}
	}
}

func FuzzWriterEqualsString(f *testing.F) {
	for _, text := range []string{secret + secret, token + " " + token, key, strings.ReplaceAll(key, "\n", `\n`), key[:100], "a://b:c1@d token=" + keyLine + " 12345678:AA" + keyLine, "YWFhYWFh\r\nYWFh aaaaaaaaaaa"} {
		for size := range byte(4) {
			f.Add(text, "aaaaaaaa", size)
		}
	}
	f.Fuzz(func(t *testing.T, text, other string, size byte) {
		r := New(secret, other)
		var out strings.Builder
		w := r.Writer(&out)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			if n, err := w.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		if err := w.Close(); err != nil || out.String() != r.String(text) || strings.Contains(out.String(), secret) {
			t.Errorf("got %q, want %q (%v)", out.String(), r.String(text), err)
		}
	})
}

func TestSecretsIn(t *testing.T) {
	got := SecretsIn([]string{
		"GH_TOKEN=first-secret", "apikey=second-secret", "AWS_SECRET_ACCESS_KEY=/Ab3/x9Q+third", "AGAIN_TOKEN=first-secret",
		"DATABASE_URL=postgres://app:p%40ssword-4@db/app",
		"PATH=/usr/bin:/bin", "SSH_KEY=/home/owner/.ssh/id", "MAX_TOKENS=20000000", "USE_KEY=disabled", "KEYBOARD=us-international",
		"TOKEN_URL=https://login.example/token", "POSTGRES_PASSWORD=postgres", "GIT_AUTHOR_NAME=the owner", "GIT_CONFIG_KEY_0=user.name", "odd",
	})
	if want := []string{"first-secret", "second-secret", "/Ab3/x9Q+third", "p%40ssword-4", "p@ssword-4"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkWriter(b *testing.B) {
	w := New(secret, token, key).Writer(io.Discard)
	line := []byte(strings.Repeat(`{"type":"assistant","text":"The tests pass, and the change is small."}`+"\n", 500))
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		_, _ = w.Write(line)
	}
}
