package hub

import (
	"net/http"
)

type restUser struct {
	Login  string `json:"login"`
	ID     int    `json:"id"`
	NodeID string `json:"node_id"`
	Type   string `json:"type"`
}

func (a *account) rest() restUser { return restUser{a.login, a.serial, a.id, a.kind} }

func (c *restCall) viewer() reply {
	if c.by.kind == "Bot" {
		return messageReply(http.StatusForbidden, "Resource not accessible by integration")
	}
	return jsonReply(http.StatusOK, c.by.rest())
}

func (c *restCall) permission() reply {
	r, login := c.in, c.params[0]
	if r.levelOf(c.by) < write {
		return messageReply(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	user := c.knownAccount(login)
	if user == nil {
		return messageReply(http.StatusNotFound, login+" is not a user")
	}
	role := r.levelOf(user)
	legacy := [...]level{none, read, read, write, write, admin}[role]
	return jsonReply(http.StatusOK, struct {
		Permission string   `json:"permission"`
		RoleName   string   `json:"role_name"`
		User       restUser `json:"user"`
	}{levelNames[legacy], levelNames[role], user.rest()})
}
