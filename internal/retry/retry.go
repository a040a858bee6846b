// Package retry paces the attempts at something that may not answer.
package retry

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"
)

// Tries is how often one thing is attempted before it is left to the next beat.
const Tries = 6

// Attempts counts from 1 to Tries, with a growing pause in between: about
// three seconds in all. It ends early, but never before the first, with ctx.
func Attempts(ctx context.Context) iter.Seq[int] {
	return func(yield func(int) bool) {
		pause := 100 * time.Millisecond
		for n := 1; yield(n) && n < Tries && Sleep(ctx, pause/2+rand.N(pause)); n++ {
			pause *= 2
		}
	}
}

// Sleep waits for d and reports whether ctx outlasted it.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Backoff is the wait after the nth failure in a row: first, doubled each time, up to most.
func Backoff(n int, first, most time.Duration) time.Duration {
	return min(first<<min(max(n-1, 0), 16), most)
}
