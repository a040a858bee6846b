package sandbox

import (
	"fmt"
	"strings"

	"hb/internal/paths"
)

// seatbeltArgv is the start of a command line that runs a program under p on
// macOS. Paths are parameters, so no name can change the profile's meaning. In a
// profile the last matching rule decides, and zones come parents first.
func seatbeltArgv(p Policy) []string {
	argv := []string{"/usr/bin/sandbox-exec"}
	subpath := func(path string) string {
		name := fmt.Sprintf("P%d", len(argv)/2)
		argv = append(argv, "-D", name+"="+path)
		return fmt.Sprintf("(subpath (param %q))", name)
	}
	rules := []string{
		"(version 1)",
		"(allow default)",
		"(deny signal)",
		"(allow signal (target same-sandbox))",
		"(deny appleevent-send)",
		"(deny lsopen)",
	}
	rule := func(allow bool, operation, filter string) {
		verb := "deny"
		if allow {
			verb = "allow"
		}
		rules = append(rules, fmt.Sprintf("(%s %s %s)", verb, operation, filter))
	}
	connect := func(allow bool, filter string) { rule(allow, "network-outbound", "(remote unix-socket "+filter+")") }

	for _, z := range p.zones() {
		filter := subpath(z.path)
		// Metadata stays readable, or no path through a hidden folder would resolve.
		rule(z.access >= readable, "file-read-data", filter)
		rule(z.access == writable, "file-write*", filter)
		connect(z.access == writable, filter)
	}
	rule(true, "file-read-data", "(vnode-type DIRECTORY)") // as on Linux, names show everywhere
	rule(true, "file-read-data file-write*", `(regex #"^/dev/(ttys[0-9]+|fd/[0-9]+)$")`)
	sockets := paths.ResolveAll(p.Sockets)
	switch p.Network {
	case Anywhere:
		sockets = append(sockets, "/private/var/run/mDNSResponder") // it resolves names
	case Loopback:
		rule(false, "network-outbound", `(remote ip "*:*")`)
		rule(true, "network-outbound", `(remote ip "localhost:*")`)
		rule(p.UDP, "network-outbound", `(remote udp "localhost:*")`)
	case NoSockets:
		rule(false, "network-outbound", `(remote ip "*:*")`)
	}
	for _, socket := range sockets {
		connect(true, subpath(socket))
	}
	return append(argv, "-p", strings.Join(rules, "\n"), "--")
}
