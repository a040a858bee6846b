package templates

import "embed"

// Schedules holds the units of systemd and the agent of launchd.
//
//go:embed schedule/service.tmpl schedule/timer.tmpl schedule/plist.tmpl
var Schedules embed.FS
