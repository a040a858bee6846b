package redact

import "strings"

// maxLead bounds how much of a token can come before the mark by which it is known.
const maxLead = 64

// hit is a range to mask. The zero hit is no match.
type hit struct{ from, to int }

// fromStart makes a hit of the first n bytes.
func fromStart(n int, undecided bool) (hit, bool) { return hit{0, n}, undecided }

// pattern is something to mask. match is given text that begins with one of
// starts, and also says whether more text could change its answer.
type pattern struct {
	starts []string // of two bytes each
	match  func(text []byte) (h hit, undecided bool)
	lead   run     // what must come just before, and is masked too; it is made of keyChars
	secret *Secret // nil for a format
}

// matcher finds the patterns that can start with two bytes in one look-up.
type matcher struct {
	index   [1 << 16]uint16 // into buckets, whose first is empty
	buckets [][]pattern
	starts  [256]bool
}

func pair(first, second byte) uint16 { return uint16(first)<<8 | uint16(second) }

func newMatcher(patterns []pattern) *matcher {
	m := &matcher{buckets: [][]pattern{nil}}
	for _, p := range patterns {
		for _, start := range p.starts {
			key := pair(start[0], start[1])
			if m.index[key] == 0 {
				m.index[key] = uint16(len(m.buckets))
				m.buckets = append(m.buckets, nil)
			}
			m.buckets[m.index[key]] = append(m.buckets[m.index[key]], p)
			m.starts[start[0]] = true
		}
	}
	return m
}

// prefix matches s at the start of text.
func prefix(text []byte, s string) (n int, undecided bool) {
	if len(text) < len(s) {
		return 0, strings.HasPrefix(s, string(text))
	}
	if string(text[:len(s)]) == s {
		return len(s), false
	}
	return 0, false
}
