package config

import (
	"net/url"
	"strings"

	"hb/internal/notify"
)

// notifyTarget never quotes the value, which may be a secret.
func (d *Decoder) notifyTarget(text string) notify.Target {
	switch strings.ToLower(text) {
	case "", "off", "false", "no", "none", "0":
		return notify.Off
	case "desktop", "on", "true", "yes", "1":
		return notify.Desktop
	}
	target := notify.Target(text)
	first, _, _ := strings.Cut(text, " ")
	if u, err := url.Parse(text); strings.Contains(first, "://") && (!target.IsURL() || err != nil || u.Hostname() == "" || first != text) {
		d.Fail("notify", "is not a valid http or https URL", "write a URL, a shell command, desktop or off")
	}
	return target
}
