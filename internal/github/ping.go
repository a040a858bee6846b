package github

import "context"

// Ping makes the smallest request, to tell an outage from the failure of one read.
func (c *Client) Ping(ctx context.Context) error {
	var q struct{ Viewer struct{ Login string } }
	return c.query(ctx, &q, nil)
}
