package github

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"hb/internal/job"
)

func TestImageLinksLeadOnlyToGitHub(t *testing.T) {
	c := newIdentities("github.com").user
	const signed = "https://private-user-images.githubusercontent.com/1/2-UUID.png?jwt=a"
	for source, want := range map[string]string{
		signed + "&amp;b": signed + "&b",
		strings.Replace(signed, "UUID", "other", 1):                              "",
		strings.Replace(signed, "https", "http", 1):                              "",
		strings.Replace(signed, ".com", ".com:8", 1):                             "",
		"https://private-user-images.githubusercontent.com.example.com/UUID.png": "",
		"https://camo.githubusercontent.com/UUID":                                "",
	} {
		if got := c.imageLink(`<a href="x"><img alt="a" src="`+source+`"></a>`, "UUID"); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
	if link, _ := url.Parse(signed); newIdentities("example.com").user.isImageHost(link) {
		t.Error("another host's images are at github.com")
	}
}

func TestDownload(t *testing.T) {
	const gif = "GIF89a"
	elsewhere := serve(t, answer{200, gif, nil})
	for want, a := range map[string]answer{
		".gif":              {200, gif, map[string]string{"Content-Type": "image/png"}},
		"not a PNG":         {200, "<svg/>", map[string]string{"Content-Type": "image/png"}},
		"larger than 5 MiB": {200, gif + strings.Repeat(".", largestImage), nil},
		"status 404":        {404, "", nil},
		"status 302":        {302, "", map[string]string{"Location": elsewhere.URL}},
		"download failed":   {},
	} {
		s := serve(t, a)
		var image job.Image
		err := s.client().download(t.Context(), s.URL+"?jwt=signature", &image)
		if got := fmt.Sprint(image.Extension, err); !strings.Contains(got, want) || strings.Contains(got, "signature") {
			t.Errorf("got %q, want %q", got, want)
		}
		if tokens, _ := s.received(); tokens[0] != "" {
			t.Errorf("it sent %q", tokens[0])
		}
	}
	if asked, _ := elsewhere.received(); len(asked) > 0 {
		t.Error("it followed a redirect to another host")
	}
}

func TestALongLogLosesItsMiddle(t *testing.T) {
	const line = "one line of a log\n"
	for _, size := range []int{keptEnd, 2*keptEnd - 100, 3*keptEnd + 5} {
		log := "first\n" + strings.Repeat(line, size/len(line)) + "last\n"
		got, err := readEnds(strings.NewReader(log))
		want := "first\nlast\n"
		if size > 2*keptEnd {
			kept := strings.Count(string(got), line) * len(line)
			want = fmt.Sprintf("first\n[hb left out %d bytes here]\nlast\n", len(log)-len(want)-kept)
		} else if len(got) != len(log) {
			t.Errorf("%d of %d bytes are left", len(got), len(log))
		}
		if rest := strings.ReplaceAll(string(got), line, ""); rest != want || err != nil {
			t.Errorf("got %.200q and %v, want %q", rest, err, want)
		}
	}
}
