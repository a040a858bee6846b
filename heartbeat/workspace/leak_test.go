package workspace

import (
	"strings"
	"testing"

	"hb/internal/config"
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

func TestValueOnTheBase(t *testing.T) {
	const standIn, other = "shop-signing-words", "made-up-password"
	const key = "the-line-that-every-key-of-this-kind-starts-with\nits own line"
	for name, c := range map[string]struct {
		value        string
		copied       bool
		base, script string
		refused      string
	}{
		"repeated":          {standIn, true, "A=" + standIn, `c README.md A=` + standIn, ""},
		"no final newline":  {standIn, true, "A=" + standIn, `printf '\nB=1\n' >>.env.example`, ""},
		"escaped in a URL":  {"shop@words", true, "db://a:shop%40words@b", `c README.md shop%40words`, ""},
		"several lines":     {key, true, key, `cp .env.example again`, ""},
		"one line of many":  {key, true, strings.Split(key, "\n")[0], `printf %s '` + key + `' >key`, "`A` from"},
		"not on the base":   {standIn, true, "A=", `c README.md ` + standIn, "put it on the base branch"},
		"before a real one": {standIn, true, "A=" + standIn, `c README.md '` + standIn + ` ` + other + `'`, "`B` from"},
		"not copied":        {standIn, false, "A=" + standIn, `c README.md ` + standIn, "`A` from"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.site.Secrets.Add(redact.Secret{Value: c.value, Name: "A", Copied: c.copied}, redact.Secret{Value: other, Name: "B", Copied: true})
			w.teammate("main", `printf %s '`+c.base+`' >.env.example`)
			w.begin()
			w.agent(commit + c.script)
			work := w.collect()
			contains(t, work.Refused, c.refused)
			equal(t, "pushed", work.Target != "", c.refused == "")
			equal(t, "masked", w.site.Secrets.String(c.value), "[redacted]")
		})
	}
}

func TestProtectedNamesItsSetting(t *testing.T) {
	s := Site{Config: &config.Config{ProtectedPaths: []string{".github/workflows", ".hb", "deploy", ".hb/personas"}}}
	for file, want := range map[string]string{
		".hb/x":                "protects by default. To allow such changes, add `.hb` to `unprotected_paths`",
		".GitHub/workflows/ci": "add `.github/workflows` to `unprotected_paths`",
		".github":              "add `.github/workflows` to `unprotected_paths`",
		"deploy/x":             "which `protected_paths` covers",
		".hb/personas/x":       "which `protected_paths` covers",
	} {
		contains(t, s.protected([]string{"a", file}).barred, want)
	}
}
