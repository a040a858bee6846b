package serve

import (
	"context"
	"fmt"
	"net"
	"os"

	"hb/cmd/hb/internal/schedule"
	"hb/cmd/hb/internal/web"
	"hb/heartbeat/machine"
	"hb/internal/config"
	"hb/internal/state"
)

// page is the listener of cmd/hb/internal/web.
type page struct {
	config config.Web
	stop   func()
}

func (p *page) close() {
	if p.stop != nil {
		p.stop()
	}
	*p = page{}
}

// hostFile holds the page's HOST:PORT while it is served.
func hostFile(m *machine.Machine) string { return m.State.Queue(m.Config.Repos[0].Repo, "serve.page") }

// showPage opens, moves or closes the page, to match the config. A failure holds up no beat, so it is only logged.
func (s *Server) showPage(ctx context.Context, m *machine.Machine) {
	if s.page.config == m.Config.Web {
		return
	}
	s.page.close()
	s.page.config = m.Config.Web
	err := state.Remove(hostFile(m))
	if err == nil && m.Config.Web.Enabled {
		err = s.openPage(ctx, m)
	}
	if err != nil {
		s.log(Failed, "cannot show the page: %v", err)
	}
}

func (s *Server) openPage(ctx context.Context, m *machine.Machine) error {
	site, err := web.New(web.Backend{Machine: s.Machine, Connect: s.Connect, BeatNow: s.BeatNow})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", m.Config.Web.Listen)
	if err != nil {
		s.log(Page, "%v; taking a free port instead, until you change `web.listen`", err)
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
	}
	s.page.stop = site.Serve(listener)
	host := listener.Addr().String()
	if err := state.WriteFile(hostFile(m), []byte(host)); err != nil {
		return err
	}
	if !s.Attended {
		s.log(Page, "at http://%s; `hb serve page` prints an address that logs you in", host)
		return nil
	}
	login, err := web.Login(m.State, host)
	if err == nil {
		s.log(Page, "%s", login)
	}
	return err
}

// Doors are the ways in to the page.
type Doors struct {
	Login     string `json:"login"`
	API       string `json:"api"`
	TokenFile string `json:"token_file"`
}

// FindPage returns the doors of the server in another process.
func FindPage(m *machine.Machine) (Doors, error) {
	if !schedule.FolderOf(m.State, m.Config.Repos[0].Repo).Served() {
		return Doors{}, fmt.Errorf("hb serve is not running for %s; start it", m.Config.Repos[0].Repo)
	}
	host, err := os.ReadFile(hostFile(m))
	if err != nil {
		return Doors{}, fmt.Errorf("hb serve shows no page for %s; check `web.enabled`, and read its log", m.Config.Repos[0].Repo)
	}
	login, err := web.Login(m.State, string(host))
	return Doors{login, "http://" + string(host) + "/api", web.TokenFile(m.State)}, err
}
