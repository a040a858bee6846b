package git

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestCommandIsLoggedWithoutLogins(t *testing.T) {
	var log strings.Builder
	ctx, m := zerolog.New(&log).WithContext(t.Context()), newMirror(t, "https://github.test/acme/shop.git")
	m.Token = func(context.Context) (string, error) { return "made-up-token", nil }
	repo := must(m.Authorized(ctx, m.Repo))
	_, err := repo.Run(ctx, "check-ref-format", "https://me:made-up-password@github.test/a")
	equal(t, "git failed", Exited(err, 1), true)
	equal(t, "log", regexp.MustCompile(`"ms":[\d.]+`).ReplaceAllString(log.String(), `"ms":0`),
		`{"level":"debug","args":["check-ref-format","https://github.test/a"],"ms":0,"exit":1,"message":"git"}`+"\n")
}
