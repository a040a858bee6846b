package config

import "testing"

func TestHostPattern(t *testing.T) {
	// An empty result stands for a refusal.
	for text, want := range map[string]string{
		"API.example.com": "api.example.com", "example.com.": "example.com", "example.com:8443": "example.com",
		"https://example.com/v1": "example.com", "*.example.com": "*.example.com", ".example.com": "*.example.com",
		"*": "*", "192.0.2.1": "192.0.2.1", "2001:db8::1": "2001:db8::1", "[2001:db8::1]:443": "2001:db8::1",
		"": "", "two words": "", "a.test,b.test": "", "api.*.com": "", "*example.com": "", "https://*": "", "https://me:pw@example.com": "",
	} {
		got, ok := hostPattern(text)
		if ok != (want != "") || ok && got != want {
			t.Errorf("%q: got %q and %t, want %q", text, got, ok, want)
		}
	}
}
