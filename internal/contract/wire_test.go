package contract

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

// wire is the network under hb's client. It keeps writes apart, as GitHub asks.
type wire struct {
	next http.RoundTripper
	pace time.Duration

	mu        sync.Mutex
	lastWrite time.Time
	graphQL   string            // the address that hb's client uses
	paths     []string          // of the REST requests
	rewrite   *strings.Replacer // applied to GraphQL replies, if set
}

func (w *wire) wait() {
	time.Sleep(time.Until(w.lastWrite.Add(w.pace)))
	w.lastWrite = time.Now()
}

func (w *wire) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !strings.HasSuffix(req.URL.Path, "/graphql") {
		w.paths = append(w.paths, req.URL.Path)
		return w.next.RoundTrip(req)
	}
	w.graphQL = req.URL.String()
	var sent struct{ Query string }
	body, err := req.GetBody()
	if err != nil {
		return nil, err
	}
	if json.NewDecoder(body).Decode(&sent) == nil && strings.HasPrefix(sent.Query, "mutation") {
		w.wait()
	}
	resp, err := w.next.RoundTrip(req)
	if err != nil || w.rewrite == nil {
		return resp, err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(strings.NewReader(w.rewrite.Replace(string(reply))))
	return resp, nil
}

// byHand sends a mutation that hb never does, as a person would. It is sent after an interrupt too, for the clean-up.
func (w *wire) byHand(token, mutation string, input map[string]string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	query := fmt.Sprintf("mutation($input: %s%sInput!) { %s(input: $input) { clientMutationId } }", strings.ToUpper(mutation[:1]), mutation[1:], mutation)
	body, _ := json.Marshal(map[string]any{"query": query, "variables": map[string]any{"input": input}}) // strings always encode
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.graphQL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := w.RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var reply struct{ Errors []struct{ Message string } }
	if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil || resp.StatusCode != http.StatusOK || len(reply.Errors) > 0 {
		return fmt.Errorf("%s: %s %v", mutation, resp.Status, reply.Errors)
	}
	return nil
}
