// Package demo lets hb be tried with no token and no agent: it serves the GitHub
// simulator, sets up a checkout of its repository, and runs the real hb there.
package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"hb/internal/config"
	"hb/internal/sandbox"
	"hb/internal/sim/hub"
)

// User is the person whom hb and gh act as.
const User = "owner"

var (
	//go:embed board.yaml
	defaultBoard []byte
	//go:embed agent.sh
	agentScript []byte
)

// Options may all be zero.
type Options struct {
	Dir     string // kept afterwards; without one, a scratch folder is made and removed
	Board   string // a file
	Harness string // a real agent, in place of the scripted one
	PassKey bool   // give it the provider's API key
	Latency time.Duration
	Serve   bool // it is for a person to drive, and not for the tour
}

// Playground is a simulated GitHub, and a checkout in which `hb init` has been run.
type Playground struct {
	Options
	URL        string
	Unconfined bool // this machine has no working sandbox, so the scripted agent runs without

	folder  *folder
	hub     *hub.Hub
	server  *http.Server
	program string // hb itself
	secret  string // see fromOwner
}

// Start makes a playground, which serves until it is closed.
func Start(ctx context.Context, opts Options) (_ *Playground, err error) {
	p := &Playground{Options: opts, secret: rand.Text()}
	board, err := loadBoard(opts.Board)
	if err != nil {
		return nil, err
	}
	if opts.HasCards() {
		board.Labels = cardLabels()
	}
	p.Harness, err = realHarness(opts.Harness)
	if err != nil {
		return nil, err
	}
	p.program, err = os.Executable()
	if err != nil {
		return nil, err
	}
	if _, err := sandbox.Check(ctx, sandbox.Loopback); err != nil {
		if p.Harness != "" {
			return nil, fmt.Errorf("the demo runs a real agent only in a sandbox, so try it without --harness: %w", err)
		}
		p.Unconfined = true
	}
	p.folder, err = claim(opts.Dir)
	if err != nil {
		return nil, err
	}
	p.Dir = p.folder.dir
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	p.hub, err = hub.New(p.path("github"), board)
	if err != nil {
		return nil, &config.Error{File: opts.Board, Problem: err.Error()}
	}
	if err := errors.Join(p.listen(), p.writePrograms()); err != nil {
		return nil, err
	}
	if err := p.checkOut(ctx, board); err != nil {
		return nil, err
	}
	if opts.HasCards() {
		if err := p.fillInbox(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := p.hub.Act(User, "latency", opts.Latency.String()); err != nil {
		return nil, err
	}
	if opts.Serve {
		p.hub.UseRealTime()
	}
	return p, p.writeEnv()
}

// Wait keeps the simulator's clock going until ctx ends, so that the Project's workflows need no request to act.
func (p *Playground) Wait(ctx context.Context) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			p.hub.Tick()
		}
	}
}

// Close stops the simulator, and removes a scratch folder.
func (p *Playground) Close() error {
	var err error
	if p.server != nil {
		err = p.server.Close()
	}
	return errors.Join(err, p.folder.release())
}

// Checkout is the folder in which to run hb and gh.
func (p *Playground) Checkout() string { return p.path("repo") }

// State is all that the simulator holds now.
func (p *Playground) State() hub.State { return p.hub.State() }

func (p *Playground) path(names ...string) string {
	return filepath.Join(p.Dir, filepath.Join(names...))
}

func loadBoard(file string) (board hub.Board, err error) {
	text := defaultBoard
	if file != "" {
		text, err = os.ReadFile(file)
	}
	if err == nil {
		board, err = hub.LoadBoard(bytes.NewReader(text))
	}
	if err != nil {
		return board, &config.Error{Key: "--board", Problem: err.Error(), Remedy: "`hb demo --help` shows a board file"}
	}
	return board, nil
}

func (p *Playground) listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.URL = "http://" + listener.Addr().String()
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = p.server.Serve(listener) }() // it returns when the server is closed
	return nil
}
