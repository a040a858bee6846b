// Package sandbox runs a program confined and supervised.
//
// A Policy says what the program may touch, and Run enforces it. A Sandbox is
// the policy that hb uses, built from what is allowed, with the home folder and
// the proxy that make ordinary work possible under it.
package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"hb/internal/environ"
	"hb/internal/paths"
	"hb/internal/sandbox/proxy"
	"hb/internal/sandbox/toolchain"
)

// Options are the user's choices, and the folders that hb keeps from an agent.
type Options struct {
	Disabled bool
	Env      environ.List // the user's variables that may pass; see Environ

	Readable, Writable, Sockets []string
	Hidden                      []string // closed, whatever else would open them
	Checkout                    string   // closed, unless it is named above
	Hosts                       []string // "*" among them opens the network
	UDP                         bool
}

// Sandbox says how a program is confined. A copy may be widened without changing the original.
type Sandbox struct {
	Policy Policy
	Env    environ.List // as the user has them; Environment is what a program gets
	// Home stands in for the user's home folder. It is empty before MoveIn, and with the sandbox off.
	Home string

	options Options
	caches  string
	proxy   *proxy.Proxy // nil unless the network is filtered
}

// New returns a sandbox in which the system's programs and the user's toolchains run, with no network.
func New(o Options) Sandbox {
	s := Sandbox{Env: o.Env, options: o, Policy: Policy{Disabled: o.Disabled}}
	if o.Disabled {
		return s
	}
	home := s.user().Home
	s.options.Hidden = paths.ResolveAll(slices.Concat(o.Hidden, machineSecrets(home)))
	s.Policy.Readable, s.Policy.Writable = systemFolders(), devices()
	s.Policy.Hidden = slices.Concat(s.options.Hidden, rootsOwn())
	// These two may lie inside a system folder.
	opened := paths.ResolveAll(slices.Concat(o.Readable, o.Writable))
	for _, closed := range paths.ResolveAll([]string{home, o.Checkout}) {
		if !slices.Contains(opened, closed) && closed != "/" {
			s.Policy.Hidden = append(s.Policy.Hidden, closed)
		}
	}
	finder := s.finder()
	finder.Path()
	s.read(finder.Access)
	s.read(toolchain.Access{Readable: o.Readable})
	for _, link := range s.user().Links() {
		s.read(toolchain.Access{Readable: []string{link.Target}})
	}
	return s
}

func (s *Sandbox) user() toolchain.User { return toolchain.Of(s.Env) }

func (s *Sandbox) finder() *toolchain.Finder {
	return s.user().NewFinder(systemFolders(), []string{s.options.Checkout}, s.options.Writable)
}

func (s *Sandbox) read(a toolchain.Access) {
	s.Policy.Readable = slices.Concat(s.Policy.Readable, s.notHidden(a.Readable))
	s.Policy.Hidden = slices.Concat(s.Policy.Hidden, a.Hidden)
}

func (s *Sandbox) notHidden(list []string) []string {
	return slices.DeleteFunc(slices.Clone(list), s.Hides)
}

// Hides reports whether path stays closed, whatever the user's settings open.
func (s *Sandbox) Hides(path string) bool {
	return paths.WithinAny(paths.Resolve(path), s.options.Hidden)
}

// Grant opens folders of hb's own, although they lie in its hidden state directory.
func (s *Sandbox) Grant(readable, writable []string) {
	s.Policy.Readable = slices.Concat(s.Policy.Readable, readable)
	s.Policy.Writable = slices.Concat(s.Policy.Writable, writable)
}

// Show makes some of the user's files readable, and links them into Home at their usual places.
func (s *Sandbox) Show(files ...string) {
	files = slices.DeleteFunc(s.notHidden(files), paths.Missing)
	s.read(toolchain.Access{Readable: files})
	s.linkUsual(files)
}

// Share is Show for files that may also be written.
func (s *Sandbox) Share(files ...string) {
	s.Show(files...)
	s.Grant(nil, s.notHidden(files))
}

// ShowCommand makes a program readable, with the files that its arguments name.
func (s *Sandbox) ShowCommand(argv ...string) {
	finder := s.finder()
	finder.Command(argv)
	s.read(finder.Access)
}

// ShowScripts makes the programs and scripts readable that lines of shell run by their whole path.
func (s *Sandbox) ShowScripts(lines ...string) {
	for _, line := range lines {
		for _, script := range s.user().ScriptsIn(line) {
			s.ShowCommand(script)
			s.linkUsual(s.notHidden([]string{script}))
		}
	}
}

// Connect gives the sandbox its network: loopback, and a proxy for the allowed hosts and the package
// sources. projectSources, which may be slow, names the repository's own. Close ends the proxy.
func (s *Sandbox) Connect(projectSources func() []string) (err error) {
	o := s.options
	s.Policy.Sockets = slices.Concat(userSockets(), o.Sockets)
	s.Policy.Network, s.Policy.UDP = NetworkFor(o.Hosts), o.UDP
	s.read(toolchain.Access{Readable: toolchain.Certificates(s.Env)})
	if o.Disabled || s.Policy.Network == Anywhere {
		return nil
	}
	user := s.user()
	s.proxy, err = proxy.Start(s.Env, func() []string { return append(user.Sources(), projectSources()...) })
	s.Allow(o.Hosts...)
	// A headless Chromium calls home when it starts.
	s.Ignore("*.google.com", "*.gvt1.com", "*.gstatic.com", "update.googleapis.com", "optimizationguide-pa.googleapis.com", "content-autofill.googleapis.com")
	return err
}

// NetworkFor is how far sockets reach with these hosts allowed.
func NetworkFor(hosts []string) Network {
	if slices.Contains(hosts, "*") {
		return Anywhere
	}
	return Loopback
}

// Allow lets more hosts through, for every copy of the sandbox.
func (s *Sandbox) Allow(hosts ...string) {
	if s.proxy != nil {
		s.proxy.Allow(hosts...)
	}
}

// Ignore keeps hosts that nothing needs out of Refused.
func (s *Sandbox) Ignore(hosts ...string) {
	if s.proxy != nil {
		s.proxy.Ignore(hosts...)
	}
}

// UseProxy passes requests on to the proxy that env names, and trusts the certificates that it names.
func (s *Sandbox) UseProxy(env environ.List) {
	s.read(toolchain.Access{Readable: toolchain.Certificates(env)})
	if s.proxy != nil {
		s.proxy.PassOn(slices.Concat(s.Env, env))
	}
}

// Filtered reports whether programs must go through hb's proxy.
func (s *Sandbox) Filtered() bool { return s.proxy != nil }

// Refused lists the hosts that were asked for and not allowed.
func (s *Sandbox) Refused() []string {
	if s.proxy == nil {
		return nil
	}
	return s.proxy.Refused()
}

// Close ends the proxy.
func (s *Sandbox) Close() error {
	if s.proxy == nil {
		return nil
	}
	return s.proxy.Close()
}

// Environment is the variables of a program inside.
func (s *Sandbox) Environment() environ.List {
	if s.Home == "" {
		return s.Env
	}
	env := s.user().Relocated(s.Home, s.caches)
	java := s.Env.Get("JAVA_TOOL_OPTIONS") + " " + s.user().JavaOptions(s.Home)
	env = append(env, s.user().Ceilings(s.Home)...)
	if s.proxy != nil {
		const local = "localhost,127.0.0.1,::1,0.0.0.0"
		address := fmt.Sprint("http://127.0.0.1:", s.proxy.Port())
		env = append(env.Without(strings.Fields(ProxyVariables)...), "NODE_USE_ENV_PROXY=1", "NO_PROXY="+local, "no_proxy="+local)
		for name := range strings.FieldsSeq("HTTP_PROXY HTTPS_PROXY http_proxy https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY") {
			env = append(env, name+"="+address)
		}
		java += fmt.Sprintf(" -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d", s.proxy.Port())
	}
	return append(env, "JAVA_TOOL_OPTIONS="+strings.TrimSpace(java))
}
