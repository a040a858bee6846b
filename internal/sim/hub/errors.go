package hub

import (
	"errors"
	"fmt"
)

// apiError is one entry of a GraphQL reply's errors. Like GitHub's, those
// about the form of a query have a code in Extensions and no Type.
type apiError struct {
	Type       string      `json:"type,omitempty"`
	Code       string      `json:"code,omitempty"`
	Path       []any       `json:"path,omitempty"`
	Extensions *extensions `json:"extensions,omitempty"`
	Message    string      `json:"message"`
}

type extensions struct {
	Code         string `json:"code"`
	Name         string `json:"name,omitempty"`
	ArgumentName string `json:"argumentName,omitempty"`
}

func (e *apiError) Error() string { return e.Message }

func asAPIError(err error) apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return *e
	}
	return apiError{Type: "INTERNAL", Message: err.Error()}
}

func failure(kind, format string, a ...any) error {
	return &apiError{Type: kind, Message: fmt.Sprintf(format, a...)}
}

func notFound(format string, a ...any) error {
	return failure("NOT_FOUND", "Could not resolve to "+format, a...)
}

func unprocessable(format string, a ...any) error { return failure("UNPROCESSABLE", format, a...) }

func malformed(code, format string, a ...any) error {
	return &apiError{Extensions: &extensions{Code: code}, Message: fmt.Sprintf(format, a...)}
}

func (c *call) forbidden(action string) error {
	if c.by.kind == "Bot" {
		return failure("FORBIDDEN", "Resource not accessible by integration")
	}
	return failure("FORBIDDEN", "%s does not have the correct permissions to execute `%s`", c.by.login, action)
}

func (c *call) need(r *repo, l level, action string) error {
	if r.levelOf(c.by) < l {
		return c.forbidden(action)
	}
	return nil
}

// needOrOwn lets authors do to their own posts what others need a level for.
func (c *call) needOrOwn(p *post, l level, action string) error {
	if p.author == c.by {
		return nil
	}
	return c.need(p.repo, l, action)
}
