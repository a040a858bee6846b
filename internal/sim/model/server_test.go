package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestParseRefusesMistakes(t *testing.T) {
	for _, line := range []string{"shel ls", "shell", "fail badly", "fail 400", "fail 200 fine", "mcp server", "stall now"} {
		if _, err := Parse("# a comment\r\n\r\n" + line); err == nil || !strings.HasPrefix(err.Error(), "line 3") {
			t.Errorf("%q: got %v", line, err)
		}
	}
}

func TestOneScriptServesEveryProtocol(t *testing.T) {
	for path, shell := range map[string]string{"/v1/messages": "Bash", "/v1/responses": "exec_command"} {
		script, err := Parse("say hello\r\n  loop make test\nresult {\"outcome\":\"done\"}\nfail login\nsay never")
		if err != nil {
			t.Fatal(err)
		}
		var s Server
		s.Play(script...)
		for i, c := range []struct {
			tool, reply string
			status      int
		}{
			{shell, "hello", http.StatusOK},
			{shell, "make test", http.StatusOK},
			{shell, "make test", http.StatusOK},
			{"other", `\"outcome\"`, http.StatusOK},
			{shell, "Invalid credentials", http.StatusUnauthorized},
			{shell, "Invalid credentials", http.StatusUnauthorized},
		} {
			w := httptest.NewRecorder()
			s.ServeHTTP(w, httptest.NewRequest(http.MethodPost, path, strings.NewReader(`{"model":"m","input":["a \"b\""],"tools":[{"name":"`+c.tool+`"}]}`)))
			if w.Code != c.status || !strings.Contains(w.Body.String(), c.reply) {
				t.Errorf("%s, request %d: got %d %s", path, i+1, w.Code, w.Body)
			}
		}
		if got := s.Requests(); len(got) != 6 || got[0].Model != "m" || !got[0].Has(`a "b"`) || got[0].Has("c d") {
			t.Errorf("%s: recorded %v", path, got)
		}
	}
}
