// Package pause keeps the reasons for which this machine starts no session.
package pause

import (
	"cmp"
	"context"
	"slices"
	"time"

	"hb/internal/job"
	"hb/internal/retry"
	"hb/internal/state"
)

// Scope is what a pause applies to.
type Scope string

// The scopes that stop a beat before its first request.
const (
	Operator Scope = "operator" // hb pause
	GitHub   Scope = "github"   // a rate limit, or the quota's reserve
)

// Quiet is the scope of the quiet hours. They follow from the config, and are never stored.
const Quiet Scope = "quiet"

// Harness is the scope of one harness's sessions.
func Harness(name string) Scope { return Scope("harness " + name) }

// Repo is the scope of one repository's sessions.
func Repo(repo job.Repo) Scope { return Scope("repository " + repo.Key()) }

// Pause is one reason. Its times are by this machine's clock.
type Pause struct {
	Scope Scope     `json:"scope"`
	Why   string    `json:"why"`
	Until time.Time `json:"until,omitzero"` // zero: until hb unpause
	// Strikes counts the pauses of this scope since it last worked.
	Strikes int `json:"strikes,omitempty"`
}

// ByOperator is a person's pause. With no length it lasts until it is lifted.
func ByOperator(why string, length time.Duration) Pause {
	p := Pause{Scope: Operator, Why: cmp.Or(why, "a person asked for it")}
	if length > 0 {
		p.Until = time.Now().Add(length).Truncate(time.Second)
	}
	return p
}

func (p Pause) String() string {
	if p.Scope == Quiet {
		return p.Why + " (until " + p.Until.Format("Mon 15:04 MST") + ")"
	}
	if p.Until.IsZero() {
		return p.Why + " (paused until `hb unpause`)"
	}
	return p.Why + " (paused until " + p.Until.Local().Format("Mon 15:04") + ", or `hb unpause`)"
}

// File is where one config's pauses are stored.
type File string

// Active lists the pauses in force.
func (f File) Active() ([]Pause, error) {
	pauses, err := state.Load[[]Pause](string(f))
	return slices.DeleteFunc(pauses, func(p Pause) bool { return !p.Until.IsZero() && time.Now().After(p.Until) }), err
}

// Find returns the first pause of one of the scopes.
func Find(pauses []Pause, scopes ...Scope) (Pause, bool) {
	i := slices.IndexFunc(pauses, func(p Pause) bool { return slices.Contains(scopes, p.Scope) })
	if i < 0 {
		return Pause{}, false
	}
	return pauses[i], true
}

// Set pauses a scope. If backoff is given and p has no end, it lasts that long,
// doubled with each strike up to twelve times as long.
func (f File) Set(ctx context.Context, p Pause, backoff time.Duration) (Pause, error) {
	err := state.Change(ctx, string(f), func(pauses *[]Pause) {
		earlier, _ := Find(*pauses, p.Scope)
		p.Strikes = earlier.Strikes + 1
		if backoff > 0 && !p.Until.After(time.Now()) {
			p.Until = time.Now().Add(retry.Backoff(p.Strikes, backoff, 12*backoff))
		}
		*pauses = append(without(*pauses, p.Scope), p)
	})
	return p, err
}

// Forgive forgets the strikes of scopes that have worked again.
func (f File) Forgive(ctx context.Context, scopes ...Scope) error {
	pauses, err := state.Load[[]Pause](string(f))
	if _, found := Find(pauses, scopes...); !found {
		return err
	}
	return state.Change(ctx, string(f), func(pauses *[]Pause) { *pauses = without(*pauses, scopes...) })
}

// Lift ends every pause.
func (f File) Lift() error { return state.Remove(string(f)) }

func without(pauses []Pause, scopes ...Scope) []Pause {
	return slices.DeleteFunc(pauses, func(p Pause) bool { return slices.Contains(scopes, p.Scope) })
}
