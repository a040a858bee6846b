package serve

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/notify"
	"hb/internal/redact"
	"hb/internal/textfile"
)

// hook is the webhook's listener.
type hook struct {
	address, secret string
	stop            func()
}

func (h *hook) close() {
	if h != nil {
		h.stop()
	}
}

// listen opens, replaces or closes the listener, to match the config and the secret.
func (s *Server) listen(ctx context.Context, m *machine.Machine) error {
	secret, err := readSecret(m)
	address := m.Config.Webhook.Listen
	if s.hook != nil && s.hook.address == address && s.hook.secret == secret {
		return nil
	}
	s.hook.close()
	s.hook = nil
	if secret == "" {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return fmt.Errorf("cannot take webhooks: %w; change `webhook.listen`", err)
	}
	news := make(chan notify.Event, 100)
	server := &http.Server{
		Handler:           newReceiver(secret, s, news),
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second, // GitHub waits no longer
		WriteTimeout:      15 * time.Second,
		MaxHeaderBytes:    16 << 10,
		ErrorLog:          log.New(io.Discard, "", 0), // strangers do not get to fill the log
	}
	server.SetKeepAlivesEnabled(false)
	ctx, cancel := context.WithCancel(ctx)
	s.hook = &hook{address, secret, func() { cancel(); _ = server.Close(); _ = listener.Close() }}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	go s.forward(ctx, news)
	s.log(Webhook, "listening on http://%s", listener.Addr())
	return nil
}

// readSecret returns "" if there is to be no listener.
func readSecret(m *machine.Machine) (string, error) {
	if m.Config.Webhook.Listen == "" {
		return "", nil
	}
	secret := strings.TrimSpace(os.Getenv(config.WebhookSecretVariable))
	if name := m.Config.Webhook.SecretFile; secret == "" && name != "" {
		text, err := os.ReadFile(name)
		if err != nil {
			return "", &config.Error{File: m.Config.File, Key: "webhook.secret_file", Problem: err.Error(), Remedy: "name the file that holds the webhook's secret"}
		}
		secret = strings.TrimSpace(textfile.Decode(text))
	}
	if secret == "" {
		return "", &config.Error{
			File: m.Config.File, Key: "webhook.listen", Problem: "needs a secret",
			Remedy: "set " + config.WebhookSecretVariable + ", or name a file that holds it in `webhook.secret_file`",
		}
	}
	return secret, nil
}

// forward sends notifications one at a time, so that a slow target delays no delivery.
func (s *Server) forward(ctx context.Context, news <-chan notify.Event) {
	for {
		select {
		case <-ctx.Done():
			return
		case e := <-news:
			if err := notify.Send(ctx, s.Machine().Config.NotifyTo, redact.FromEnviron(), e); err != nil && ctx.Err() == nil {
				s.log(Failed, "%v", err)
			}
		}
	}
}
