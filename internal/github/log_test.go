package github

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/rs/zerolog"
)

func TestEachRequestIsLogged(t *testing.T) {
	blobs := serve(t, fine)
	for _, c := range []struct {
		name    string
		send    func(context.Context, *Client) error
		answers []answer
		want    string // without quotation marks and times
	}{
		{
			"points", func(ctx context.Context, c *Client) error {
				return errors.Join(readViewer(ctx, c), readViewer(ctx, c), readViewer(ctx, c))
			},
			[]answer{{200, fine.body, quotaHeader("4990", "1")}, {200, fine.body, quotaHeader("4987", "1")}, {200, fine.body, quotaHeader("4000", "2")}}, `
{level:debug,operation:query viewer{login},status:200,points_left:4990,message:request}
{level:debug,operation:query viewer{login},status:200,points_left:4987,points:3,message:request}
{level:debug,operation:query viewer{login},status:200,points_left:4000,message:request}`,
		},
		{"a retry", readREST, []answer{{status: 502}, fine}, `
{level:warn,operation:GET /user,status:502,error:GitHub did not answer: 502 Bad Gateway,kind:unanswered,message:request}
{level:debug,operation:GET /user,attempt:2,status:200,message:request}`},
		{"no reply", writeComment, []answer{{}}, `
{level:warn,operation:mutation addComment,error:GitHub did not answer: EOF,kind:unanswered,message:request}`},
		{"every error", writeComment, []answer{{status: 200, body: `{"errors": [{"type": "NOT_FOUND", "message": "Gone", "path": ["a", 0]}, {"message": "No"}]}`}}, `
{level:warn,operation:mutation addComment,status:200,error:GitHub: No,kind:refused,errors:[NOT_FOUND at [a 0]: Gone,untyped: No],message:request}`},
		{"a signed URL", readREST, []answer{{302, "", map[string]string{"Location": blobs.URL + "/blob?sig=abc"}}}, `
{level:debug,operation:GET /user,status:302,message:request}
{level:debug,operation:GET ` + blobs.Listener.Addr().String() + ` (redirected),status:200,message:request}`},
		{
			"a secret in the path", func(ctx context.Context, c *Client) error {
				return c.restJSON(ctx, &call{shownPath: "/CODE"}, http.MethodPost, "/sesame", new(struct{}))
			},
			[]answer{fine}, `
{level:debug,operation:POST /CODE,status:200,message:request}`,
		},
		{"a reply that does not decode", readREST, []answer{{status: 200, body: "<html>"}}, `
{level:debug,operation:GET /user,status:200,message:request}
{level:warn,error:invalid character '<' looking for beginning of value,message:the reply cannot be used}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var log strings.Builder
			_ = c.send(zerolog.New(&log).WithContext(t.Context()), serve(t, c.answers...).client())
			got := regexp.MustCompile(`"ms":\d+,|"`).ReplaceAllString(log.String(), "")
			if strings.TrimSpace(got) != strings.TrimSpace(c.want) {
				t.Errorf("got\n%swant%s", got, c.want)
			}
		})
	}
}

func TestOutline(t *testing.T) {
	for query, want := range map[string]string{
		`{viewer{login}}`: "viewer{login}",
		`query($a:Int!$b:ID!){r0: repository(a: $a, b: $b){l0: label(x: 1){id},l1: label(x: 2){id},name},viewer{id}}`: "repository{label,name},viewer{id}",
		`{node(id: $id){... on Issue{title,comments{nodes{id}}},... on PullRequest{title}}}`:                          "node{title,comments}",
		`{search(query: "a) \" {b,c", by: {field: X, to: Y}){count}}`:                                                 "search{count}",
		``: "",
	} {
		_, set := cutSelection(query)
		if got := strings.Join(outline(set, 2), ","); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
