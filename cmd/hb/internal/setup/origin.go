package setup

import (
	"context"
	"net/url"
	"strings"

	"github.com/cli/go-gh/v2/pkg/ssh"

	"hb/internal/config"
	"hb/internal/git"
	"hb/internal/job"
)

// findRepo returns the repository that the flag names, or else origin.
func findRepo(ctx context.Context, checkout git.Repo, flag string) (job.Repo, error) {
	if flag != "" {
		repo, err := config.ParseRepo(flag, config.DefaultHost())
		if err != nil {
			return repo, &config.Error{Key: "--repo", Problem: err.Error(), Remedy: "write OWNER/NAME or HOST/OWNER/NAME"}
		}
		return repo, nil
	}
	return Origin(ctx, checkout)
}

// Origin returns the repository on GitHub that a checkout's origin names.
func Origin(ctx context.Context, checkout git.Repo) (job.Repo, error) {
	const remedy = "point origin at the repository on GitHub, or pass --repo OWNER/NAME"
	remote, err := checkout.Run(ctx, "config", "--get", "remote.origin.url")
	if git.Exited(err, 1) {
		return job.Repo{}, &config.Error{Problem: "this checkout has no remote called origin", Remedy: remedy}
	} else if err != nil {
		return job.Repo{}, err
	}
	// insteadOf may spell out a shorthand such as gh:acme/shop. It may also send
	// a full address through a proxy, and then the address as written is right.
	repo, ok := parseRemote(remote)
	if !ok || !strings.Contains(repo.Host, ".") {
		remote, err = checkout.Run(ctx, "remote", "get-url", "origin")
		if err != nil {
			return repo, err
		}
		repo, ok = parseRemote(remote)
		if !ok {
			return repo, &config.Error{Problem: "origin is not the address of a GitHub repository", Remedy: remedy}
		}
	}
	if !strings.HasPrefix(remote, "http") && repo.Host != "github.com" {
		// People with two accounts give github.com another name in their SSH config.
		actual := ssh.NewTranslator().Translate(&url.URL{Scheme: "ssh", Host: repo.Host})
		return config.ParseRepo(actual.Host+"/"+repo.String(), "")
	}
	return repo, nil
}

// parseRemote refuses a path on disk, which can look like OWNER/NAME.
func parseRemote(remote string) (job.Repo, bool) {
	repo, err := config.ParseRepo(remote, "")
	return repo, err == nil && strings.Contains(remote, ":")
}

// recordDefaultBranch sets origin/HEAD if it is unset, so that a beat knows the
// default branch without asking GitHub.
func recordDefaultBranch(ctx context.Context, checkout git.Repo, branch string) error {
	const head = "refs/remotes/origin/HEAD"
	_, err := checkout.Run(ctx, "symbolic-ref", "--quiet", head)
	if git.Exited(err, 1) {
		_, err = checkout.Run(ctx, "symbolic-ref", head, "refs/remotes/origin/"+branch)
	}
	return err
}
