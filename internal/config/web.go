package config

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Web is where hb serve shows its page.
type Web struct {
	Enabled bool   `yaml:"enabled" jsonschema:"show the page while hb serve runs"`
	Listen  string `yaml:"listen" jsonschema:"the page's port, or a loopback HOST:PORT"`
}

// IsLoopback reports whether host can only mean this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func (d *Decoder) web(w Web) Web {
	host, port, err := net.SplitHostPort(w.Listen)
	if err != nil {
		host, port = "localhost", w.Listen
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || !IsLoopback(host) {
		d.Fail("web.listen", fmt.Sprintf("%q is not a loopback address", w.Listen), "write a port, such as 8378; reach it from elsewhere with `ssh -L`")
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	w.Listen = net.JoinHostPort(host, port)
	return w
}
