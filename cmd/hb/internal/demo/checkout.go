package demo

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/shell"
	"hb/internal/sim/hub"
)

// checkOut does what a new user does: clone, `hb init`, commit and push.
func (p *Playground) checkOut(ctx context.Context, board hub.Board) error {
	repo := git.Repo{Dir: p.Dir, Env: append(plainGit(), p.exports()...)}
	askPass := p.path("home", "token.sh")
	printToken := fmt.Appendf(nil, "#!/bin/sh\necho \"${%s:-%s}\"\n", tokenVariable, p.hub.Token(User))
	if err := os.WriteFile(askPass, printToken, 0o700); err != nil {
		return err
	}
	clone := []string{"clone", "-q"}
	for _, setting := range []string{
		"user.name=Owner", "user.email=" + User + "@example.com", "commit.gpgsign=false", "http.proxy=" + p.URL,
		// The empty helper keeps the user's own from being asked, or from saving the made-up token.
		"credential.helper=", "credential.helper=!echo username=" + User + "; echo password=$(" + shell.Quote(askPass) + "); :",
		// When gh runs git, it swaps in a helper of its own, which answers only for HTTPS.
		"core.askPass=" + askPass,
	} {
		clone = append(clone, "-c", setting)
	}
	if _, err := repo.Run(ctx, append(clone, "http://"+hub.Host+"/"+board.Repo+".git", p.Checkout())...); err != nil {
		return err
	}

	args := []string{"init", "--yes", "--queue-label=", "--setup=", "--verify=", "--pass-key=" + strconv.FormatBool(p.PassKey), "--harness=" + cmp.Or(p.Harness, "command")}
	if p.Harness == "" {
		args = append(args, "--command=sh", "--command="+p.path("agent.sh"))
	}
	if _, err := p.hb(ctx, args...); err != nil {
		return err
	}
	if !p.hasReviewer() {
		if _, err := p.hb(ctx, "config", "set", "review", ""); err != nil {
			return err
		}
	}
	if err := p.extendConfig(board); err != nil {
		return err
	}
	repo.Dir = p.Checkout()
	for _, args := range [][]string{{"add", "-f", config.DirName}, {"commit", "-q", "--allow-empty", "-m", "Set up hb"}, {"push", "-q"}} {
		if _, err := repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

// hasReviewer reports whether the reviewer persona reads each pull request first. On a board of the user's, it does not.
func (o Options) hasReviewer() bool { return o.Board == "" }

// extendConfig adds what `hb init` has no flag for.
func (p *Playground) extendConfig(board hub.Board) error {
	file := filepath.Join(p.Checkout(), config.DirName, config.FileName)
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if len(board.Repos) > 0 {
		text = append(text, "\nrepos:\n"...)
	}
	for _, name := range board.Repos {
		text = fmt.Appendf(text, "  - {repo: %s}\n", config.Quote(name))
	}
	if p.Unconfined {
		text = append(text, "\nsandbox: {enabled: false} # it does not work on this machine\n"...)
	}
	return os.WriteFile(file, text, 0o644)
}
