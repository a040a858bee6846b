package redact

import (
	"cmp"
	"slices"
)

// scanner masks a stream. It looks for known secrets at every position, also
// inside a match, so secrets that overlap are masked whole, and how the stream
// is cut into writes cannot change the result. Its positions count from the start of held.
type scanner struct {
	*matcher
	held    []byte  // input that has not been passed on
	tried   int     // the first position at which no pattern has been tried
	covered int     // the end of the last match that was masked
	token   hit     // the last match of a format
	hits    []hit   // matches that are not masked yet
	found   *Secret // the first known secret that was matched
	out     []byte
}

// feed returns the output that p settles. It is valid until the next call.
func (s *scanner) feed(p []byte, final bool) []byte {
	s.held = append(s.held, p...)
	s.search(final)
	settled := s.tried
	if !final {
		// These may turn out to be the start of a token whose mark comes later.
		settled -= spanBack(s.held[:settled], keyChars, maxLead)
	}
	return s.release(settled)
}

// search notes the matches in held, up to the first one that more input could change.
func (s *scanner) search(final bool) {
	in, index, i := s.held, &s.index, s.tried
	for ; i+1 < len(in); i++ {
		if bucket := index[pair(in[i], in[i+1])]; bucket != 0 && !s.try(s.buckets[bucket], i, final) {
			s.tried = i
			return
		}
	}
	if i < len(in) && (final || !s.starts[in[i]]) {
		i++
	}
	s.tried = i
}

// try notes what the patterns match at one position. It reports false if one of them needs more input.
func (s *scanner) try(patterns []pattern, at int, final bool) bool {
	text, before, token := s.held[at:], len(s.hits), s.token
	// Looking for formats all through a long token would read it once for each of its bytes.
	insideToken := token.from <= at && at+maxLead < token.to
	for i := range patterns {
		p := &patterns[i]
		if p.secret == nil && insideToken {
			continue
		}
		h, undecided := p.match(text)
		if undecided && !final {
			s.hits = s.hits[:before]
			return false
		}
		if h.to == 0 || spanBack(s.held[:at], p.lead.chars, p.lead.count) < p.lead.count {
			continue
		}
		h = hit{at + h.from - p.lead.count, at + h.to}
		s.hits = append(s.hits, h)
		s.found = cmp.Or(s.found, p.secret)
		if p.secret == nil && h.to > token.to {
			token = h
		}
	}
	s.token = token
	return true
}

// release returns the first n bytes of held, masked, and forgets them.
func (s *scanner) release(n int) []byte {
	slices.SortFunc(s.hits, func(a, b hit) int { return cmp.Compare(a.from, b.from) })
	out, done, later := s.out[:0], s.covered, s.hits[:0]
	for _, h := range s.hits {
		if h.from >= n {
			later = append(later, hit{h.from - n, h.to - n})
			continue
		}
		if h.from >= done {
			out = append(out, s.held[done:h.from]...)
			out = append(out, mask...)
		}
		done = max(done, h.to)
	}
	if done < n {
		out = append(out, s.held[done:n]...)
	}
	s.held = slices.Delete(s.held, 0, n)
	s.tried -= n
	s.covered = max(0, done-n)
	s.token = hit{max(0, s.token.from-n), max(0, s.token.to-n)}
	s.hits, s.out = later, out
	return out
}
