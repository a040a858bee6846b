package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hb/internal/retry"
)

const (
	requestTimeout = 30 * time.Second
	longestWait    = 70 * time.Second // a rate limit that lasts longer is left to a later beat
	largestReply   = 64 << 20
	keptEnd        = 8 << 20 // see readEnds
)

// Quota is the hourly allowance of GraphQL points, as of the last reply.
type Quota struct {
	Limit, Remaining int
	Reset            time.Time
}

func readQuota(header http.Header) (Quota, bool) {
	limit, err := strconv.Atoi(header.Get("X-Ratelimit-Limit"))
	remaining, _ := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	return Quota{limit, remaining, time.Unix(reset, 0)}, err == nil
}

// call travels with a request. The GraphQL library reduces errors to their
// text, so the transport leaves the typed one here.
type call struct {
	graphQL   bool
	write     bool
	plain     bool   // the caller decodes reply itself, and the library gets nothing
	expects   []int  // statuses from 400 up whose reply the caller reads itself
	sent      []byte // the body of a REST request
	reply     []byte
	failure   *Error
	tolerated []string // the errors in the reply that are about something optional
	noToken   error    // why nothing was sent

	shownPath string // stands in the log for a path that holds a secret
}

type callKey struct{}

// transport is the one place that authenticates, times out, retries and sorts failures.
type transport struct {
	*clock
	host  string
	token func(context.Context) (string, error)
	// refused, if set, is told of a bad token, and token then has another.
	refused func(ctx context.Context, token string)

	mu       sync.Mutex
	quota    Quota
	withheld []Withheld
}

// RoundTrip repeats a read until it is answered. It repeats a write only when
// a rate limit or a lapsed token kept it from being applied; otherwise the caller must look first.
func (t *transport) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	ctx := req.Context()
	c := ctx.Value(callKey{}).(*call)
	renewable := t.refused != nil
	for number := range retry.Attempts(ctx) {
		var token string
		token, c.noToken = t.token(ctx)
		if c.noToken != nil {
			c.failure = nil
			return nil, c.noToken
		}
		sent := attempt{number: number, began: time.Now()}
		resp, sent.points, c.failure = t.send(req, token, c) //nolint:bodyclose // it has been read into memory
		sent.log(req, c, resp)
		if c.failure == nil {
			break
		}
		if c.failure.Kind == BadToken && renewable {
			renewable = false
			t.refused(ctx, token)
			continue
		}
		wait := c.failure.RetryAt.Sub(t.now())
		again := c.failure.Kind == Unanswered && !c.write ||
			c.failure.Kind == RateLimited && wait <= longestWait && retry.Sleep(ctx, wait)
		if !again {
			break
		}
	}
	if resp == nil {
		return nil, c.failure
	}
	return resp, nil
}

func (t *transport) send(original *http.Request, token string, c *call) (_ *http.Response, points int, _ *Error) {
	ctx, cancel := context.WithTimeout(original.Context(), requestTimeout)
	defer cancel()
	req := original.Clone(ctx)
	if req.GetBody != nil {
		req.Body, _ = req.GetBody() // it is in memory
	}
	req.Header.Set("User-Agent", "hb")
	if token != "" && (req.Response == nil || req.Response.Request.URL.Host == req.URL.Host) { // the token follows no redirect to another host
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, 0, unanswered(err.Error())
	}
	defer resp.Body.Close()
	var body []byte
	if c.graphQL {
		body, err = io.ReadAll(io.LimitReader(resp.Body, largestReply))
	} else {
		body, err = readEnds(resp.Body)
	}
	if err != nil {
		return nil, 0, unanswered(err.Error())
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	if c.plain {
		c.reply, resp.Body = body, io.NopCloser(strings.NewReader("{}"))
	}
	points = t.observe(resp.Header, c.graphQL)
	return resp, points, t.classify(resp, body, c)
}

// readEnds reads a reply whole if it has up to twice keptEnd bytes. Only a log is
// longer, and loses its middle. The cuts fall between lines, since half a secret would not be masked.
func readEnds(r io.Reader) ([]byte, error) {
	head, err := io.ReadAll(io.LimitReader(r, keptEnd))
	if len(head) < keptEnd || err != nil {
		return head, err
	}
	var tail []byte
	lost := 0
	for {
		chunk, err := io.ReadAll(io.LimitReader(r, keptEnd))
		if err != nil {
			return nil, err
		}
		tail = append(tail, chunk...)
		extra := max(len(tail)-keptEnd, 0)
		tail, lost = tail[extra:], lost+extra
		if len(chunk) < keptEnd {
			break
		}
	}
	if lost == 0 {
		return append(head, tail...), nil
	}
	head = head[:bytes.LastIndexByte(head, '\n')+1]
	_, tail, _ = bytes.Cut(tail, []byte("\n"))
	lost += 2*keptEnd - len(head) - len(tail)
	return append(fmt.Appendf(head, "[hb left out %d bytes here]\n", lost), tail...), nil
}

// observe notes a reply's time and quota. It returns the points spent since the last
// reply, also by others who use the token, or 0 if this is the first of its hour.
func (t *transport) observe(header http.Header, graphQL bool) (points int) {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		t.set(date)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if quota, ok := readQuota(header); ok && graphQL {
		if quota.Reset.Equal(t.quota.Reset) {
			points = max(t.quota.Remaining-quota.Remaining, 0)
		}
		t.quota = quota
	}
	return points
}

// clock follows GitHub's.
type clock struct{ skew atomic.Int64 }

func (c *clock) set(date time.Time) {
	// The header counts whole seconds, so following it closely would make time run backwards.
	if skew := time.Until(date); (skew - time.Duration(c.skew.Load())).Abs() >= 2*time.Second {
		c.skew.Store(int64(skew))
	}
}

// now is wall-clock time, which unlike Go's monotonic time runs on while a laptop sleeps.
func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())).UTC().Round(0) }
