package serve

import (
	"context"
	"fmt"
	"net"
	"os"

	"hb/heartbeat"
	"hb/heartbeat/config"
	"hb/internal/schedule"
	"hb/internal/state"
	"hb/internal/web"
)

// page is the listener of internal/web.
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
func hostFile(r *heartbeat.Runner) string { return r.State.Queue(r.Repos[0].Repo, "serve.page") }

// showPage opens, moves or closes the page, to match the config. A failure holds up no beat, so it is only logged.
func (s *Server) showPage(ctx context.Context, r *heartbeat.Runner) {
	if s.page.config == r.Web {
		return
	}
	s.page.close()
	s.page.config = r.Web
	err := state.Remove(hostFile(r))
	if err == nil && r.Web.Enabled {
		err = s.openPage(ctx, r)
	}
	if err != nil {
		s.log(Failed, "cannot show the page: %v", err)
	}
}

func (s *Server) openPage(ctx context.Context, r *heartbeat.Runner) error {
	site, err := web.New(web.Backend{Runner: s.Runner, Connect: s.Connect, BeatNow: s.BeatNow})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.Web.Listen)
	if err != nil {
		s.log(Page, "%v; taking a free port instead, until you change `web.listen`", err)
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
			return err
		}
	}
	s.page.stop = site.Serve(listener)
	host := listener.Addr().String()
	if err := state.WriteFile(hostFile(r), []byte(host)); err != nil {
		return err
	}
	if !s.Attended {
		s.log(Page, "at http://%s; `hb serve page` prints an address that logs you in", host)
		return nil
	}
	login, err := web.Login(r.State, host)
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
func FindPage(r *heartbeat.Runner) (Doors, error) {
	if !schedule.FolderOf(r.State, r.Repos[0].Repo).Served() {
		return Doors{}, fmt.Errorf("hb serve is not running for %s; start it", r.Repos[0].Repo)
	}
	host, err := os.ReadFile(hostFile(r))
	if err != nil {
		return Doors{}, fmt.Errorf("hb serve shows no page for %s; check `web.enabled`, and read its log", r.Repos[0].Repo)
	}
	login, err := web.Login(r.State, string(host))
	return Doors{login, "http://" + string(host) + "/api", web.TokenFile(r.State)}, err
}
