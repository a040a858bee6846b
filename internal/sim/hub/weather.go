package hub

import (
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// weather is what goes wrong between a client and GitHub.
type weather struct {
	latency      time.Duration
	down         bool
	largestPush  int64         // in bytes, 0 for any
	dropsWork    bool          // a push to a branch ends without an answer
	logsDown     bool          // the storage of jobs' logs fails, while the API answers
	refusesPulls string        // why no pull request can be opened
	hang         chan struct{} // closed when the hang ends
	dice         *rand.Rand
	rate         float64
	faults       []string
}

var faultKinds = [...]string{"502", "reset", "unanswered", "primary", "secondary"}

// weathered serves a request, unless the weather has it otherwise. limit
// makes the reply for the faults primary and secondary.
func (h *Hub) weathered(r *http.Request, limit func(fault string) reply, serve func() reply) reply {
	var now weather
	var fault string
	h.locked(func() {
		now = h.weather
		if now.rate > 0 && now.dice.Float64() < now.rate {
			fault = now.faults[now.dice.IntN(len(now.faults))]
		}
	})
	time.Sleep(now.latency)
	switch {
	case now.hang != nil:
		select {
		case <-now.hang:
		case <-r.Context().Done():
		}
		return reply{}
	case now.down:
		return messageReply(http.StatusServiceUnavailable, "No server is currently available to service your request.")
	case now.largestPush > 0 && r.ContentLength > now.largestPush:
		return messageReply(http.StatusRequestEntityTooLarge, "The request is too large.")
	case fault == "":
		return serve()
	case fault == "502":
		return messageReply(http.StatusBadGateway, "We couldn't respond to your request in time.")
	case fault == "unanswered":
		serve()
		return reply{}
	case fault == "reset":
		return reply{}
	}
	return limit(fault)
}

func tooManyRequests(string) reply {
	answer := textReply(http.StatusTooManyRequests, "Too many requests\n")
	answer.header.Set("Retry-After", "1")
	return answer
}

const hourlyLimit = 5000

// budget is an hourly rate limit. All users draw on the same one.
type budget struct {
	remaining int
	resetAt   time.Time
}

func (b *budget) current(now time.Time) *budget {
	if !now.Before(b.resetAt) {
		*b = budget{hourlyLimit, now.Add(time.Hour)}
	}
	return b
}

func (b *budget) spend(now time.Time, points int) bool {
	if b.current(now).remaining < points {
		return false
	}
	b.remaining -= points
	return true
}

func (b *budget) used() int { return max(0, hourlyLimit-b.remaining) }

func (b *budget) describe(header http.Header, resource string) {
	header.Set("X-Ratelimit-Limit", strconv.Itoa(hourlyLimit))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(b.remaining))
	header.Set("X-Ratelimit-Used", strconv.Itoa(b.used()))
	header.Set("X-Ratelimit-Reset", strconv.FormatInt(b.resetAt.Unix(), 10))
	header.Set("X-Ratelimit-Resource", resource)
}
