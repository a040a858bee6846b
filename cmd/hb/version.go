package main

import (
	"runtime/debug"
	"strings"
)

// release is set by a build that names its version: -ldflags "-X main.release=1.2.3".
var release string

// version is the release, else what Go read from git: the tag, or the commit's time and hash.
func version() string {
	name := release
	if name == "" {
		name = "0.0.0-dev"
		if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
			name = info.Main.Version
		}
	}
	return strings.TrimPrefix(name, "v")
}
