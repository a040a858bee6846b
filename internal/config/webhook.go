package config

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// WebhookSecretVariable holds the webhook's secret, unless webhook.secret_file does.
const WebhookSecretVariable = "HB_WEBHOOK_SECRET"

// Webhook is how hb serve hears from GitHub. Without Listen it does not.
type Webhook struct {
	Listen     string `yaml:"listen" jsonschema:"the port, or HOST:PORT, on which hb serve takes webhooks"`
	SecretFile string `yaml:"secret_file" jsonschema:"the file that holds the webhook's secret"`
	NotifyPRs  bool   `yaml:"notify_prs" jsonschema:"pass pull request events on to notify"`
}

// webhook checks w, and hides its secret from agents.
func (d *Decoder) webhook(w Webhook, sandbox *Sandbox) Webhook {
	if w.SecretFile != "" {
		w.SecretFile = d.machinePaths("webhook.secret_file", []string{w.SecretFile})[0]
		sandbox.Hidden = append(sandbox.Hidden, w.SecretFile)
	}
	if w.Listen == "" {
		return w
	}
	written := w.Listen
	if !strings.Contains(w.Listen, ":") {
		w.Listen = "127.0.0.1:" + w.Listen
	}
	_, port, _ := net.SplitHostPort(w.Listen)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		d.Fail("webhook.listen", fmt.Sprintf("%q is not an address to listen on", written), "write a port, such as 8377, or HOST:PORT")
	}
	return w
}
