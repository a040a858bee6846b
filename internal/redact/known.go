package redact

import "slices"

// Secret is a value to mask, and where hb learnt it.
type Secret struct {
	Value  string
	Name   string // of its variable or field, if it has one
	Source string // such as "hb's environment"
	Copied bool   // it comes from a copied file, where it may be a stand-in that the repository has too
}

// String describes the secret without its value.
func (s Secret) String() string {
	if s.Name == "" {
		return s.Source
	}
	return "`" + s.Name + "` from " + s.Source
}

func unnamed(values []string) []Secret {
	var secrets []Secret
	for _, value := range values {
		secrets = append(secrets, Secret{Value: value, Source: "a token or a key"})
	}
	return secrets
}

// Add makes secrets known from now on, also to the Writers that are open. A
// secret is never forgotten, and keeps the name under which it was first added, but see Follow.
func (r *Redactor) Add(secrets ...Secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(secrets)
}

// Follow adds what source returns, now and before each use of r. Calls of source
// never overlap. It must be quick, and must not use r. What it returns is never Copied,
// even if a copied file has the same value.
func (r *Redactor) Follow(source func() []Secret) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources = append(r.sources, source)
	r.follow(source)
}

// Following is New for secrets and for a list that changes, such as tokens that are renewed.
func Following(more func() []string, secrets ...string) *Redactor {
	r := New(secrets...)
	r.Follow(func() []Secret { return unnamed(more()) })
	return r
}

// Without returns a Redactor for the secrets that r knows now, less one.
func (r *Redactor) Without(secret Secret) *Redactor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return &Redactor{secrets: slices.DeleteFunc(slices.Clone(r.secrets), func(known Secret) bool { return known.Value == secret.Value })}
}

// follow needs r.mu to be held.
func (r *Redactor) follow(source func() []Secret) {
	for _, secret := range source() {
		r.secrets = slices.DeleteFunc(r.secrets, func(known Secret) bool { return known.Copied && known.Value == secret.Value })
		r.add([]Secret{secret})
	}
}

// add needs r.mu to be held.
func (r *Redactor) add(secrets []Secret) {
	for _, secret := range secrets {
		if !slices.ContainsFunc(r.secrets, func(known Secret) bool { return known.Value == secret.Value }) {
			r.secrets = append(r.secrets, secret)
			r.built = nil
		}
	}
}

// matchers are what a Redactor looks for at one moment.
type matchers struct{ known, all *matcher }

func newMatchers(secrets []Secret) *matchers {
	var known []pattern
	for _, secret := range secrets {
		known = append(known, secretPatterns(secret)...)
	}
	return &matchers{known: newMatcher(known), all: newMatcher(append(formatPatterns(), known...))}
}

// current builds the matchers on first use, and again when a secret has been added.
func (r *Redactor) current() *matchers {
	if r == nil {
		return formatsOnly()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, source := range r.sources {
		r.follow(source)
	}
	if len(r.secrets) == 0 {
		return formatsOnly()
	}
	if r.built == nil {
		r.built = newMatchers(r.secrets)
	}
	return r.built
}
