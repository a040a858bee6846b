package redact

import (
	"strings"
)

// scanner masks a stream. It tries every position, also inside a match, so
// secrets that overlap are masked whole, and how the stream is cut into writes
// cannot change the result.
type scanner struct {
	*matcher
	held    []byte // input whose first byte is still undecided
	covered int    // how much of held lies within a match already masked
	found   bool
	out     []byte
}

// feed returns the output that p settles. It is valid until the next call.
func (s *scanner) feed(p []byte, final bool) []byte {
	s.held = append(s.held, p...)
	in, out := s.held, s.out[:0]
	i, done := 0, s.covered // in[:done] is copied or masked
	for ; i < len(in); i++ {
		if i+1 < len(in) && !s.mayStart(in[i], in[i+1]) {
			continue
		}
		n, undecided := s.longest(in[i:])
		if undecided && !final {
			break
		}
		if n > 0 {
			if i >= done {
				out = append(append(out, in[done:i]...), mask...)
			}
			done, s.found = max(done, i+n), true
		}
	}
	if done < i {
		out = append(out, in[done:i]...)
	}
	s.held, s.covered, s.out = in[:copy(in, in[i:])], max(0, done-i), out
	return out
}

// pattern is something to mask. match returns the length of the match at the
// start of text, or 0, and whether more text could change that answer.
type pattern struct {
	start string // its first two bytes
	match func(text []byte) (n int, undecided bool)
}

type matcher struct {
	byFirst [256][]pattern
	pairs   [256][4]uint64 // a bit for each two bytes that can start a match
}

func newMatcher(patterns []pattern) *matcher {
	m := new(matcher)
	for _, p := range patterns {
		first := p.start[0]
		m.byFirst[first] = append(m.byFirst[first], p)
		for _, second := range []byte{p.start[1], '\r', '\n', '\\'} { // base64 may wrap anywhere
			m.pairs[first][second/64] |= 1 << (second % 64)
		}
	}
	return m
}

func (m *matcher) mayStart(first, second byte) bool {
	return m.pairs[first][second/64]&(1<<(second%64)) != 0
}

func (m *matcher) longest(text []byte) (longest int, undecided bool) {
	for _, p := range m.byFirst[text[0]] {
		n, more := p.match(text)
		longest, undecided = max(longest, n), undecided || more
	}
	return longest, undecided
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
