// Package model is a scripted stand-in for a model provider, for real harnesses to run against.
// One script serves every protocol.
package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// What every reply claims to have used.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// A Server answers each request with the next step of its script. Past the
// end, it says that the script has ended. The zero value is ready to use.
type Server struct {
	mu       sync.Mutex
	script   []Step
	last     Step
	requests []Request
}

// A Request is what reached the model.
type Request struct {
	Key   string // the credential that came with it
	Model string
	Tools []string // the names of the tools on offer
	Body  string   // the JSON as it was sent, with the whole conversation
}

// Has reports whether the request holds text.
func (r Request) Has(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(r.Body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if s, ok := token.(string); ok && strings.Contains(s, text) {
			return true
		}
	}
}

// OffersShell reports whether the model could run a command.
func (r Request) OffersShell() bool { return r.shell() != "" }

func (r Request) shell() string {
	for _, name := range []string{"Bash", "bash", "exec", "exec_command", "run_shell_command"} {
		if slices.Contains(r.Tools, name) {
			return name
		}
	}
	return ""
}

// Play replaces what is left of the script.
func (s *Server) Play(script ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests lists every request so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// A protocol is one provider's API.
type protocol interface {
	// reminds reports whether the harness is only asking again for a result that it did not get.
	reminds(r Request) bool
	// answer sends a step that is no Stall or Fail. The id is new for each reply.
	answer(w http.ResponseWriter, r Request, step Step, id string)
	refuse(w http.ResponseWriter, failure string)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Header.Get("Upgrade") != "" { // Codex then does without a WebSocket
		w.WriteHeader(http.StatusUpgradeRequired)
		return
	}
	var p protocol
	named, isGoogle := googleModel(req.URL.Path)
	switch path := req.URL.Path; {
	case path == "/v1/messages":
		p = anthropic{}
	case path == "/v1/responses":
		p = openAI{}
	case isGoogle:
		p = google{}
	default:
		http.NotFound(w, req)
		return
	}
	r, err := readRequest(req.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Key = cmp.Or(strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer "), req.Header.Get("X-Api-Key"), req.Header.Get("X-Goog-Api-Key"))
	if isGoogle {
		r.Model, r.Tools = named, googleTools(r.Body)
	}
	switch step, n := s.next(r, p.reminds(r)); step.Verb {
	case Stall:
		<-req.Context().Done()
	case Fail:
		refuse(w, p, step)
	default:
		p.answer(w, r, step, fmt.Sprintf("%04d", n))
	}
}

func refuse(w http.ResponseWriter, p protocol, step Step) {
	status, message := step.refusal()
	if status == 0 {
		p.refuse(w, step.Arg)
		return
	}
	// The clients of all three protocols can read this shape.
	sendError(w, status, fmt.Sprintf(`{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, quote(message)))
}

func readRequest(body io.Reader) (Request, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return Request{}, err
	}
	var fields struct {
		Model string
		Tools []struct{ Name, Type string }
	}
	if err := json.Unmarshal(text, &fields); err != nil {
		return Request{}, err
	}
	r := Request{Model: fields.Model, Body: string(text)}
	for _, tool := range fields.Tools {
		r.Tools = append(r.Tools, cmp.Or(tool.Name, tool.Type))
	}
	return r, nil
}

// next records r, and returns the step that answers it and its number.
func (s *Server) next(r Request, reminder bool) (Step, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	n := len(s.requests)
	// Only some harnesses remind, so a reminder must not move the script on.
	if reminder && s.last.Verb == Say {
		return s.last, n
	}
	for len(s.script) > 0 && s.script[0].Verb == Loop && !r.OffersShell() {
		s.script = s.script[1:]
	}
	switch {
	case len(s.script) == 0:
		s.last = Step{Say, "The script has ended."}
	case s.script[0].Verb == Loop:
		// Some harnesses stop a model that repeats itself.
		s.last = Step{Shell, cmp.Or(s.script[0].Arg, fmt.Sprintf("sleep 0.2; echo round %d", n))}
	case s.script[0].Verb == Fail:
		s.last = s.script[0]
	default:
		s.last, s.script = s.script[0], s.script[1:]
	}
	return s.last, n
}

// send writes one server-sent event, whose JSON has the given type and fields.
func send(w http.ResponseWriter, kind, fields string, args ...any) {
	w.Header().Set("Content-Type", "text/event-stream")
	if fields != "" {
		fields = "," + fmt.Sprintf(fields, args...)
	}
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
}

func sendError(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
