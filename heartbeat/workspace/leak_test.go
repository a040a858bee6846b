package workspace

import (
	"strings"
	"testing"

	"hb/internal/redact"
)

func TestLeakIsNamed(t *testing.T) {
	const value = "made-up-password"
	for name, c := range map[string]struct{ script, want string }{
		"among files": {`c a 1; echo 1 >k; echo ` + value + ` >'l m'; echo 1 >z`, "`l m`"},
		"quoted name": {`c 'é"x' ` + value, "`é\"x`"},
		"look-alike":  {`printf 'diff --git z z\ncommit 1\n` + value + `' >n`, "`n`"},
		"message":     {`git commit --allow-empty -m ` + value + `; c a 1`, "the message or header"},
		"name":        {`touch ` + value, "`[redacted]`"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.site.Secrets.Add(redact.Secret{Value: value, Name: "DB_PASSWORD", Source: "hb's environment"})
			w.begin()
			w.agent(commit + c.script)
			refused := w.collect().Refused
			contains(t, refused, "`DB_PASSWORD` from hb's environment is in "+c.want+" of commit ")
			equal(t, "shows the value", strings.Contains(refused, value), false)
		})
	}
}
