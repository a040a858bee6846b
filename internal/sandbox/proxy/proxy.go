// Package proxy is the one way out of the sandbox: an HTTP proxy on loopback
// that lets only some hosts through, and remembers those that it refused.
package proxy

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"hb/internal/environ"
)

// mostRefused bounds the hosts that are remembered, since the agent chooses their names.
const mostRefused = 10

// Proxy serves until it is closed.
type Proxy struct {
	listener net.Listener
	server   *http.Server
	plain    *httputil.ReverseProxy
	cancel   context.CancelFunc
	sources  func() []string

	mu       sync.Mutex
	upstream upstream
	allowed  []string
	unneeded []string
	refused  []string
}

// Start passes on to the proxy that env names, if it names one. It calls sources
// for more hosts to allow, once, and only if a host is asked for that is not allowed yet.
func Start(env environ.List, sources func() []string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	silent := log.New(io.Discard, "", 0) // the client is told what went wrong
	p := &Proxy{listener: listener, cancel: cancel, sources: sync.OnceValue(sources), upstream: upstreamOf(env)}
	p.plain = &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.Host = "" }, // the allowed host, whatever the header said
		Transport: &http.Transport{
			Proxy:              func(r *http.Request) (*url.URL, error) { return p.next(r.URL) },
			DisableCompression: true, IdleConnTimeout: 10 * time.Second,
		},
		FlushInterval: -1, ErrorLog: silent,
		ErrorHandler: unreachable,
	}
	p.server = &http.Server{Handler: p, ErrorLog: silent, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = p.server.Serve(listener) }() // it returns when the server is closed
	return p, nil
}

// Close ends every connection.
func (p *Proxy) Close() error {
	p.cancel()
	return p.server.Close()
}

// Port is where the proxy listens on 127.0.0.1.
func (p *Proxy) Port() int { return p.listener.Addr().(*net.TCPAddr).Port }

// Allow lets hosts through. A pattern such as *.example.com stands for all names below example.com.
func (p *Proxy) Allow(hosts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed = append(p.allowed, hosts...)
}

// Ignore keeps hosts out of Refused. A program asks for them, and does well without.
func (p *Proxy) Ignore(hosts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unneeded = append(p.unneeded, hosts...)
}

// PassOn replaces the user's own proxy with the one that env names.
func (p *Proxy) PassOn(env environ.List) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upstream = upstreamOf(env)
}

// Refused lists the first few hosts that were not let through.
func (p *Proxy) Refused() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

func (p *Proxy) next(target *url.URL) (*url.URL, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.upstream(target)
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := strings.ToLower(strings.TrimSuffix(r.URL.Hostname(), "."))
	switch {
	case !isHost(host):
		http.Error(w, "This is the proxy of hb's sandbox, and the request names no host.", http.StatusBadRequest)
	case !p.admits(host):
		http.Error(w, "hb's sandbox does not allow "+host+". The owner can add it to sandbox.hosts.", http.StatusForbidden)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		p.plain.ServeHTTP(w, r)
	}
}

func (p *Proxy) admits(host string) bool {
	p.mu.Lock()
	allowed, unneeded := matches(p.allowed, host), matches(p.unneeded, host)
	p.mu.Unlock()
	if allowed || matches(p.sources(), host) {
		return true
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !unneeded && len(p.refused) < mostRefused && !slices.Contains(p.refused, host) {
		p.refused = append(p.refused, host)
	}
	return false
}

func matches(patterns []string, host string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, wild := strings.CutPrefix(pattern, "*.")
		return host == pattern || wild && strings.HasSuffix(host, "."+suffix)
	})
}

// isHost reports whether text can be a host's name or address, and so is safe to show.
func isHost(text string) bool {
	return text != "" && len(text) <= 253 && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.:") == ""
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	via, err := p.next(&url.URL{Scheme: "https", Host: r.URL.Host})
	var far net.Conn
	if err == nil {
		far, err = dial(r.Context(), via, r.URL.Host)
	}
	if err != nil {
		unreachable(w, r, err)
		return
	}
	defer far.Close() //nolint:errcheck // nothing is buffered
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close() //nolint:errcheck // nothing is buffered
	defer context.AfterFunc(r.Context(), func() { _ = far.Close() })()
	fmt.Fprint(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		// The buffer is not read again, since an end of input there would cancel the request.
		_, _ = io.Copy(far, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), near))
		if half, ok := far.(interface{ CloseWrite() error }); ok {
			_ = half.CloseWrite()
		}
	}()
	_, _ = io.Copy(near, far) // either side may hang up at any time
}

func unreachable(w http.ResponseWriter, r *http.Request, err error) {
	http.Error(w, fmt.Sprintf("hb's proxy could not reach %s: %v", r.URL.Host, err), http.StatusBadGateway)
}

// HostsOf returns the hosts of those texts that are URLs.
func HostsOf(addresses ...string) []string {
	var hosts []string
	for _, text := range addresses {
		if address, err := url.Parse(strings.TrimSpace(text)); err == nil && isHost(strings.ToLower(address.Hostname())) {
			hosts = append(hosts, strings.ToLower(address.Hostname()))
		}
	}
	return hosts
}
