package github

import (
	"context"
	"net/http"
	"slices"
	"strings"
)

// CheckScopes finds a user's token that may read Projects but not move their
// cards, which would otherwise show only after a session has been paid for.
// Fine-grained tokens list no scopes, and pass.
func (c *Client) CheckScopes(ctx context.Context) error {
	var scopes []string
	err := exchange(ctx, &call{}, func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.rest+"/user", nil)
		if err != nil {
			return err
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return err
		}
		scopes = strings.Split(resp.Header.Get("X-Oauth-Scopes"), ", ")
		return resp.Body.Close()
	})
	if slices.Contains(scopes, "read:project") && !slices.Contains(scopes, "project") {
		return c.transport.missingScope("['project']")
	}
	return err
}
