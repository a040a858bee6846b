package prompt

import (
	"strings"
	"testing"
)

func TestSaysFailure(t *testing.T) {
	for _, line := range []string{"--- FAIL: TestTotal", "a.c:3: error: no", "TypeError: x", "npm ERR! code 1", "panic: nil", "not ok 3", " ✕ adds", "2 failed, 0 errors", "java.io.IOException"} {
		if !saysFailure(line) {
			t.Errorf("%q is a failure", line)
		}
	}
	for _, line := range []string{"ok  shop/errors 0.1s", "0 failed", "Failures: 0, Errors: 0", "cc -Werror a.c", "--- PASS: TestErrorPage", "set -o pipefail", "curl --fail"} {
		if saysFailure(line) {
			t.Errorf("%q is no failure", line)
		}
	}
}

func TestALogIsCutAroundItsErrors(t *testing.T) {
	many := func(line string) string { return strings.Repeat(line+"\n", 2000) }
	var raw strings.Builder
	for line := range strings.Lines("##[group]Run make deps\nerror: a harmless one\n" + many("fetching") +
		"##[group]Run make test\n" + many("passing") + "the lead-up\n\x1b[31m--- FAIL: TestTotal\x1b[0m\n  got 3, want 4\n" + many("passing") +
		"the summary\n##[error]Process completed with exit code 1.\nPost job cleanup.\n" + many("cleaning")) {
		raw.WriteString("2026-01-01T00:00:00.1234567Z " + strings.Replace(line, "\n", "\r\n", 1))
	}
	log := CleanLog("\ufeff" + raw.String())
	check(t, aroundErrors(log, maxOutput),
		[]string{"[hb left out lines 1-2002]\n##[group]Run make test\n", "the lead-up\n--- FAIL: TestTotal\n  got 3, want 4", "the summary\n##[error]", "[hb left out lines"},
		[]string{"2026", "harmless", "cleaning", "\x1b"})

	for name, log := range map[string]string{
		"only errors":   many("##[error]no"),
		"only failures": many("FAIL a\n" + strings.Repeat("ok\n", 20)),
		"one line":      strings.Repeat("error é", 9000),
		"no sign":       many("words") + "Post job cleanup.\n" + many("cleaning"),
	} {
		if got := aroundErrors(log, maxOutput); len(got) > maxOutput || len(got) < longestLine || strings.Contains(got, "cleaning") {
			t.Errorf("%s: %d bytes: %.300s", name, len(got), got)
		}
	}
}
