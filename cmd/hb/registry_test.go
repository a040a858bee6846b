//go:build linux

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha512"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
	"time"
)

// company is a package registry under made-up names, and a proxy with a password that is the only way to it.
// The registry has a Go module, an npm package and a Python wheel, each named greet. Below /private they need a login.
type company struct {
	proxy     string // its address, with the password
	authority []byte // the registry's certificate

	mu        sync.Mutex
	hosts     []string // that the proxy was asked for
	downloads []string
}

func (tr *trial) startCompany() *company {
	c := &company{}
	certificate := tr.selfSigned("*.acme.test")
	c.authority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	registry := httptest.NewUnstartedServer(c.registry(tr.packages()))
	registry.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	registry.StartTLS()
	tr.t.Cleanup(registry.Close)
	proxy := httptest.NewServer(c.tunnelTo(registry.Listener.Addr().String()))
	tr.t.Cleanup(proxy.Close)
	c.proxy = "http://staff:hidden-proxy@" + proxy.Listener.Addr().String()
	return c
}

// take returns what was asked for since the last call.
func (c *company) take() (hosts, downloads []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	hosts, downloads = c.hosts, c.downloads
	c.hosts, c.downloads = nil, nil
	return hosts, downloads
}

func (c *company) note(list *[]string, item string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*list = append(*list, item)
}

func (c *company) tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("staff:hidden-proxy")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		c.note(&c.hosts, r.URL.Hostname())
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer far.Close() //nolint:errcheck // nothing is buffered
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(near, far)
			_ = near.Close()
		}()
		_, _ = io.Copy(far, near)
	}
}

func (c *company) registry(files map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, private := strings.CutPrefix(r.URL.Path, "/private")
		body, found := files[name]
		switch {
		case private && r.Header.Get("Authorization") == "":
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			http.NotFound(w, r)
		case slices.Contains([]string{".zip", ".tgz", ".whl"}, path.Ext(name)):
			c.note(&c.downloads, path.Ext(name))
			w.Header().Set("Cache-Control", "max-age=86400")
			w.Header().Set("Content-Length", fmt.Sprint(len(body)))
			fmt.Fprint(w, body)
		default:
			fmt.Fprint(w, strings.ReplaceAll(body, "ROOT", "https://"+r.Host+strings.TrimSuffix(r.URL.Path, name)))
		}
	}
}

// packages returns the registry's files by their paths.
func (tr *trial) packages() map[string]string {
	const goMod = "module acme.test/greet\n"
	tarball := tr.tarred(map[string]string{
		"package/package.json": `{"name": "greet", "version": "1.0.0"}`,
		"package/index.js":     `module.exports = "hello from npm"`,
	})
	digest := sha512.Sum512([]byte(tarball))
	return map[string]string{
		"/acme.test/greet/@v/list":        "v1.0.0\n",
		"/acme.test/greet/@v/v1.0.0.info": `{"Version":"v1.0.0","Time":"2020-01-01T00:00:00Z"}`,
		"/acme.test/greet/@v/v1.0.0.mod":  goMod,
		"/acme.test/greet/@v/v1.0.0.zip": tr.zipped(map[string]string{
			"acme.test/greet@v1.0.0/go.mod":   goMod,
			"acme.test/greet@v1.0.0/greet.go": "package greet\n\nconst Text = \"hello from go\"\n",
		}),
		"/greet": `{"name": "greet", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {"name": "greet", "version": "1.0.0",
			"dist": {"tarball": "ROOT/greet-1.0.0.tgz", "integrity": "sha512-` + base64.StdEncoding.EncodeToString(digest[:]) + `"}}}}`,
		"/greet-1.0.0.tgz": tarball,
		"/simple/greet/":   `<!DOCTYPE html><a href="ROOT/greet-1.0-py3-none-any.whl">greet-1.0-py3-none-any.whl</a>`,
		"/greet-1.0-py3-none-any.whl": tr.zipped(map[string]string{
			"greet.py":                     `TEXT = "hello from python"`,
			"greet-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
			"greet-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greet-1.0.dist-info/RECORD":   "",
		}),
	}
}

func (tr *trial) zipped(files map[string]string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range files {
		file, err := archive.Create(name)
		tr.must(err)
		fmt.Fprint(file, text)
	}
	tr.must(archive.Close())
	return out.String()
}

func (tr *trial) tarred(files map[string]string) string {
	tree := fstest.MapFS{"package": {Mode: fs.ModeDir | 0o755}}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	tr.must(archive.AddFS(tree))
	tr.must(archive.Close())
	tr.must(compressed.Close())
	return out.String()
}

func (tr *trial) selfSigned(name string) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	tr.must(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Acme"}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	tr.must(err)
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}
}
