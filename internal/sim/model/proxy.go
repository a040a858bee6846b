package model

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// A Proxy is a company's proxy that opens TLS with a certificate of its own. It
// lets a harness keep its provider's real addresses, and never connects to them.
type Proxy struct {
	URL       string
	Authority []byte // the certificate to trust, as PEM

	front, provider *httptest.Server
}

// StartProxy gives every request for Anthropic or OpenAI to provider.
func StartProxy(provider http.Handler) (*Proxy, error) {
	authority, certificate, err := issue("api.anthropic.com", "platform.claude.com", "api.openai.com", "auth.openai.com", "chatgpt.com")
	if err != nil {
		return nil, err
	}
	p := &Proxy{Authority: authority, provider: httptest.NewUnstartedServer(provider)}
	p.provider.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	p.provider.Config.ErrorLog = log.New(io.Discard, "", 0) // a client that wanted another host hangs up
	p.provider.StartTLS()
	p.front = httptest.NewServer(http.HandlerFunc(p.tunnel))
	p.URL = p.front.URL
	return p, nil
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.front.Close()
	p.provider.CloseClientConnections()
	p.provider.Close()
}

func (p *Proxy) tunnel(w http.ResponseWriter, _ *http.Request) {
	far, err := net.Dial("tcp", p.provider.Listener.Addr().String())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer far.Close() //nolint:errcheck // nothing is buffered
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(near, "HTTP/1.1 200 Connection established\r\n\r\n")
	go func() {
		_, _ = io.Copy(near, far) // either side may hang up at any time
		_ = near.Close()
	}()
	_, _ = io.Copy(far, near)
}

// issue makes an authority and its certificate for the hosts. Codex refuses a certificate that is its own authority.
func issue(hosts ...string) (authority []byte, certificate tls.Certificate, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, certificate, err
	}
	from, until := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "A company"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	rootBytes, err := x509.CreateCertificate(rand.Reader, root, root, key.Public(), key)
	if err != nil {
		return nil, certificate, err
	}
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: "A provider"}, NotBefore: from, NotAfter: until, DNSNames: hosts}
	leafBytes, err := x509.CreateCertificate(rand.Reader, leaf, root, key.Public(), key)
	authority = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rootBytes})
	return authority, tls.Certificate{Certificate: [][]byte{leafBytes}, PrivateKey: key}, err
}
