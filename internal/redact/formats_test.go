package redact

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// madeUp returns the same n random bytes of set for the same seed.
func madeUp(seed uint64, set chars, n int) string {
	random := rand.New(rand.NewPCG(seed, 1))
	var text []byte
	for len(text) < n {
		if c := byte(random.UintN(128)); set.has(c) {
			text = append(text, c)
		}
	}
	return string(text)
}

// expectMasked checks String, and a Writer with writes of several sizes.
func expectMasked(t *testing.T, text, want string) {
	t.Helper()
	if got := New().String(text); got != want {
		t.Errorf("%q: got %q, want %q", text, got, want)
		return
	}
	for _, size := range []int{1, 2, 7, 50} {
		var out strings.Builder
		w := New().Writer(&out)
		for piece := range slices.Chunk([]byte(text), size) {
			_, _ = w.Write(piece)
		}
		if err := w.Close(); err != nil || out.String() != want {
			t.Errorf("%q in writes of %d: got %q, %v", text, size, out.String(), err)
		}
	}
}

func TestTokensAreMasked(t *testing.T) {
	mixed := func(n int) string { return madeUp(1, alnum, n) }
	hex := func(n int) string { return madeUp(2, digits|lowerHex, n) }
	for _, token := range []string{
		"npm" + "_" + mixed(36),
		"xox" + "b-1234567890-1234567890123-" + mixed(24),
		"xapp" + "-1-A0123456789-1234567890123-" + hex(64),
		"sk" + "_live_" + mixed(24),
		"glpat" + "-" + mixed(20),
		"glpat" + "-" + mixed(30) + ".01." + hex(9),
		"sk-or" + "-v1-" + hex(64),
		"pypi" + "-AgEIcHlwaS5vcmc" + mixed(150),
		"hf" + "_" + madeUp(3, letters, 34),
		"ya29" + ".c." + mixed(100),
		mixed(3) + "8Q" + "~" + mixed(34),
		mixed(52) + "JQQJ" + "99" + mixed(26),
		"dop" + "_v1_" + hex(64),
		"SG" + "." + mixed(22) + "." + mixed(43),
		"S" + "K" + hex(32),
		"shpat" + "_" + hex(32),
		"da" + "pi" + hex(32),
		"hvs" + "." + mixed(90),
		mixed(14) + ".atlas" + "v1." + mixed(67),
		"12345678:A" + "A" + mixed(33),
		hex(32) + "-us" + "14",
		"ey" + "J" + mixed(33) + ".eyJ" + mixed(3000) + "." + mixed(43),
	} {
		for _, around := range [][2]string{{"", ""}, {"It is ", ". Yes"}, {`"a\n`, `\n"`}, {"\x1b[31m", "\x1b[0m"}} {
			expectMasked(t, around[0]+token+around[1], around[0]+mask+around[1])
		}
		if found, err := New("another-secret").Find(strings.NewReader(token)); found != nil || err != nil {
			t.Errorf("%q would block a push: %v", token, err)
		}
	}
	for _, c := range [][3]string{
		{"https://hooks.slack" + ".com/services/", "T0123ABCD/B0123ABCD/" + mixed(24), " failed"},
		{"https://discord" + ".com/api/webhooks/", "123456789012345678/" + mixed(68), ""},
		{"postgres://app:", "hunter2", "@db:5432/app"},
		{"redis://:", "p@ss:" + mixed(8), "@cache"},
		{"aws_secret_access_key = ", madeUp(4, base64Chars, 40), "\n"},
		{"AccountName=a;AccountKey=", madeUp(5, base64Chars, 86) + "==", ";EndpointSuffix=b"},
		{"?sv=2024&sig=", mixed(40) + "%3D", "&se=1"},
		{`{\"apiKey\": \"`, hex(32), `\"}`},
		{"Authorization: Bearer ", mixed(30), "\r\n"},
		{"TWILIO_AUTH_TOKEN=", hex(32), ""},
	} {
		expectMasked(t, c[0]+c[1]+c[2], c[0]+mask+c[2])
	}
}

func TestEveryMarkIsMasked(t *testing.T) {
	for _, f := range prefixedFormats() {
		for mark := range strings.FieldsSeq(f.marks) {
			expectMasked(t, "("+mark+madeUp(6, f.body.chars&^dot, f.body.count)+")", "("+mask+")")
		}
	}
}

func TestOrdinaryTextIsNotMasked(t *testing.T) {
	id := madeUp(7, digits|lowerHex, 40)
	for _, text := range []string{
		"commit " + id, "cache key: " + id, "cache-key-" + id, "sha256:" + id, "build-" + id + "-user",
		"npm_config_registry npm_package_devDependencies_typescript",
		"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 hf_hub_download",
		"task-ant-colony-optimisation-results disk-admin-tools-for-the-long-running-migration-of-volumes",
		"MSG.SOME_VERY_LONG_CONSTANT_NAME_THAT_GOES_ON_AND_ON_FOR_MORE_THAN_SIXTY_LETTERS",
		"token := base64.StdEncoding.EncodeToString(b)", "secret = process.env.STRIPE_WEBHOOK_SECRET", "password: getPasswordByIdOrName",
		"token: /var/run/secrets/k8s.io/a1b2c3d4/token", "input_tokens: 1234567890123456", `token:\nfile1a2b3c4d5e6f7a8b9`,
		"postgres://postgres:postgres@localhost/app https://user:${TOKEN}@example.com ssh://git@example.com:22/a",
		"http://localhost:3000/@vite/client http://localhost:3000?to=a@example.com",
		"//# sourceMappingURL=data:application/json;base64,eyJ" + madeUp(8, alnum, 200),
		"123e4567-e89b-12d3-a456-426614174000",
	} {
		expectMasked(t, text, text)
	}
}

// Text that starts a token again and again must not be read once for each start.
func TestRepeatedMarksTakeLinearTime(t *testing.T) {
	for _, mark := range []string{"ghp_", "eyJ", "eyJa.", "glpat-", "token=", "token=a1b2c3", "://a:", "SK", "-----BEGIN ", "sk-ant-some-word-"} {
		start := time.Now()
		New().String(strings.Repeat(mark, 1<<20/len(mark)))
		took := time.Since(start)
		t.Log(mark, took)
		if took > 10*time.Second {
			t.Errorf("1 MiB of %q took %s", mark, took)
		}
	}
}

func TestAddReachesAnOpenWriter(t *testing.T) {
	r := New("first-login")
	var out strings.Builder
	w := r.Writer(&out)
	_, _ = io.WriteString(w, "first-login\n")
	r.Add(Secret{Value: "second-login"})
	_, _ = io.WriteString(w, "first-login second-login\n")
	if got := out.String(); got != "[redacted]\n[redacted] [redacted]\n" {
		t.Error(got)
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		New(secret, token).String("a line")
	}
}
