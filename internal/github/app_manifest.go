package github

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Manifest describes an App that a person is about to register.
type Manifest struct {
	Host, Owner, Name string
	Personal          bool   // Owner is a user, not an organization
	Webhook           string // "" for none
}

// Form returns where the browser must post, and the value of the field "manifest".
// GitHub then sends the browser to redirect, with a code and state.
func (m Manifest) Form(redirect, state string) (action, manifest string) {
	type hook struct {
		URL string `json:"url"`
	}
	web, _, _ := endpoints(m.Host)
	doc := struct {
		Name        string            `json:"name"`
		URL         string            `json:"url"`
		Redirect    string            `json:"redirect_url"`
		Public      bool              `json:"public"`
		Permissions map[string]string `json:"default_permissions"`
		Hook        *hook             `json:"hook_attributes,omitempty"`
		Events      []string          `json:"default_events,omitempty"`
	}{Name: m.Name, URL: web + "/" + m.Owner, Redirect: redirect, Permissions: map[string]string{
		"contents": "write", "issues": "write", "pull_requests": "write",
		"metadata": "read", "checks": "read", "statuses": "read", "actions": "read",
	}}
	events := []string{"issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "check_run"}
	if !m.Personal {
		web += "/organizations/" + m.Owner
		doc.Permissions["organization_projects"], events = "write", append(events, "projects_v2_item")
	}
	if m.Webhook != "" {
		doc.Hook, doc.Events = &hook{m.Webhook}, events
	}
	data, _ := json.Marshal(doc) // strings always encode
	return web + "/settings/apps/new?state=" + url.QueryEscape(state), string(data)
}

// Registered is a new App. GitHub tells its secrets only once.
type Registered struct {
	ID            int64  `json:"id"`
	Slug          string `json:"slug"`
	URL           string `json:"html_url"`
	Key           string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
}

// Convert exchanges the code that the browser brought back. It needs no token.
func (m Manifest) Convert(ctx context.Context, code string) (app Registered, err error) {
	c := newIdentities(m.Host).client(func(context.Context) (string, error) { return "", nil })
	kind := &call{write: true, shownPath: "/app-manifests/CODE/conversions"}
	err = c.restJSON(ctx, kind, http.MethodPost, "/app-manifests/"+url.PathEscape(code)+"/conversions", &app)
	if err == nil && app.Key == "" {
		err = unanswered("its reply held no key")
	}
	return app, err
}
