package job

import (
	"strings"
	"testing"
)

func FuzzUnmark(f *testing.F) {
	for _, body := range []string{Mark("run/part-1", "text"), "<!-- hb:a -->\r\ntext", " <!-- hb:a -->", "<!-- hb: -->", "<!-- hb:a b -->", "<!-- hb:a", ""} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		key, text := Unmark(body)
		if key == "" && text != body || key != "" && (!strings.HasPrefix(body, markerOpen+key+markerClose) || !strings.HasSuffix(body, text)) {
			t.Errorf("Unmark(%q) = %q, %q", body, key, text)
		}
		// Whatever a comment says, it cannot change the key before it.
		if key, text := Unmark(Mark("run", body)); key != "run" || text != body {
			t.Errorf("Unmark(Mark(%q)) = %q, %q", body, key, text)
		}
	})
}
