package proxy

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"hb/internal/environ"
)

// startBehindCompany starts a proxy that passes on to a company's, which wants a password and answers for every host itself.
func startBehindCompany(t *testing.T, password string, sources func() []string) *Proxy {
	company := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:right")):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nreached "+r.Host)
			_ = conn.Close()
		default:
			fmt.Fprint(w, "reached "+r.Host)
		}
	}))
	t.Cleanup(company.Close)
	p, err := Start(environ.List{"all_proxy=http://me:" + password + "@" + company.Listener.Addr().String()}, sources)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() })
	return p
}

// send returns the status and the body of the answer to a request line.
func send(t *testing.T, p *Proxy, request string) string {
	t.Helper()
	conn, err := net.Dial("tcp", p.listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close() //nolint:errcheck // nothing is buffered
	_ = conn.SetDeadline(time.Now().Add(20 * time.Second))
	fmt.Fprint(conn, request+" HTTP/1.1\r\nHost: other.test\r\n\r\n")
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // the connection is closed
	if err != nil {
		t.Fatal(err)
	}
	body, _ := io.ReadAll(reply.Body) // a short body fails the comparison
	return fmt.Sprint(reply.StatusCode, " ", string(body))
}

func TestProxy(t *testing.T) {
	p := startBehindCompany(t, "right", func() []string { return []string{"source.test"} })
	p.Allow("api.test", "*.cdn.test")
	p.Ignore("*.noise.test")
	for _, test := range [][2]string{
		{"CONNECT api.test:443", "200 reached api.test:443"},
		{"CONNECT API.test.:443", "200 reached"},
		{"GET http://api.test/", "200 reached api.test"},
		{"CONNECT a.b.cdn.test:443", "200 reached"},
		{"CONNECT source.test:443", "200 reached"},
		{"CONNECT cdn.test:443", "403 hb's sandbox does not allow cdn.test."},
		{"GET http://cdn.test/", "403"},
		{"GET http://api.test@mycdn.test/", "403"},
		{"CONNECT a.noise.test:443", "403"},
		{"GET /", "400"},
	} {
		if got := send(t, p, test[0]); !strings.HasPrefix(got, test[1]) {
			t.Errorf("%s: got %q, want %q", test[0], got, test[1])
		}
	}
	if got := p.Refused(); !slices.Equal(got, []string{"cdn.test", "mycdn.test"}) {
		t.Errorf("refused %q", got)
	}
	for i := range 2 * mostRefused {
		send(t, p, fmt.Sprintf("CONNECT n%d.test:443", i))
	}
	if got := p.Refused(); len(got) != mostRefused {
		t.Errorf("refused %q", got)
	}
}

func TestWrongPasswordIsReportedAndNotShown(t *testing.T) {
	p := startBehindCompany(t, "stale", func() []string {
		t.Error("the sources were asked about an allowed host")
		return nil
	})
	p.Allow("api.test")
	got := send(t, p, "CONNECT api.test:443")
	if !strings.Contains(got, "your own proxy answered 407") || strings.Contains(got, "stale") {
		t.Errorf("got %q", got)
	}
}
