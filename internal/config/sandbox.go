package config

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Sandbox holds what the user has opened or closed in the sandbox. Once loaded, its paths are absolute.
type Sandbox struct {
	Enabled  bool     `yaml:"enabled" jsonschema:"confine the agent, setup and verify"`
	Readable []string `yaml:"readable" jsonschema:"more paths that may be read"`
	Writable []string `yaml:"writable" jsonschema:"more paths that may be written"`
	Hidden   []string `yaml:"hidden" jsonschema:"paths that may never be read"`
	Sockets  []string `yaml:"sockets" jsonschema:"Unix sockets that may be used"`
	Hosts    []string `yaml:"hosts" jsonschema:"more hosts that may be reached; a lone * opens the network"`
	UDP      bool     `yaml:"udp" jsonschema:"allow UDP, which Gradle needs"`
}

// Refusal names hosts that the sandbox has refused, with the command that allows them.
func (s Sandbox) Refusal(hosts []string) string {
	return fmt.Sprintf("The sandbox refused `%s`. If the work needs that, run `hb config set sandbox.hosts '%s'`",
		strings.Join(hosts, "`, `"), QuoteList(slices.Concat(s.Hosts, hosts)))
}

func (d *Decoder) sandbox(s Sandbox) Sandbox {
	s.Readable = d.machinePaths("sandbox.readable", s.Readable)
	s.Writable = d.machinePaths("sandbox.writable", s.Writable)
	s.Hidden = d.machinePaths("sandbox.hidden", s.Hidden)
	s.Sockets = d.machinePaths("sandbox.sockets", s.Sockets)
	s.Hosts = slices.Clone(s.Hosts)
	for i, text := range s.Hosts {
		host, ok := hostPattern(text)
		if !ok {
			// The entry is not quoted, because a URL may hold a password.
			d.Fail("sandbox.hosts", fmt.Sprintf("entry %d is not a host's name", i+1), `write it like api.example.com, or "*.example.com" for all below that`)
		}
		s.Hosts[i] = host
	}
	return s
}

// hostPattern reads a host as people write it: by itself, with a port, or in a URL.
func hostPattern(text string) (host string, ok bool) {
	text = strings.ToLower(text)
	if _, err := netip.ParseAddr(text); err == nil || text == "*" {
		return text, true
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	address, err := url.Parse(text)
	if err != nil || address.User != nil {
		return "", false
	}
	host = strings.TrimSuffix(address.Hostname(), ".")
	if strings.HasPrefix(host, ".") { // as in NO_PROXY
		host = "*" + host
	}
	_, err = netip.ParseAddr(host)
	return host, err == nil || IsName(strings.TrimPrefix(host, "*."), "-_.")
}
