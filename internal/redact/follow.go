package redact

import (
	"slices"
	"sync"
)

// Following is New for secrets and for a list that grows, such as tokens that
// are renewed. A Writer keeps to the secrets that were known when it was made.
func Following(more func() []string, secrets ...string) *Redactor {
	var (
		mu      sync.Mutex
		current *Redactor
		seen    int
	)
	return &Redactor{current: func() *Redactor {
		mu.Lock()
		defer mu.Unlock()
		if list := more(); current == nil || len(list) != seen {
			current, seen = New(slices.Concat(secrets, list)...), len(list)
		}
		return current
	}}
}
