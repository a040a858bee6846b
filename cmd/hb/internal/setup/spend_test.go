package setup

import "testing"

// typist answers each question with its next line.
type typist struct {
	Unattended
	lines []string
}

func (t *typist) Input(_, _ string) (string, error) {
	line := t.lines[0]
	t.lines = t.lines[1:]
	return line, nil
}

func TestAsksForTheDayLimit(t *testing.T) {
	for want, lines := range map[string][]string{"": {"100"}, "2.5": {"$2.50"}, "7": {"lots", "0", "NaN", "7"}} {
		r := &run{ask: &typist{lines: lines}}
		if got, err := r.chooseDayLimit(t.Context(), Answers{Harness: "command"}); got != want || err != nil {
			t.Errorf("%q: got %q, %v", lines, got, err)
		}
	}
}
