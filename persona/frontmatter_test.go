package persona

import (
	"strings"
	"testing"
)

func TestFrontMatterIsRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"---\naccess: read\n---\nReview.":                    true,
		"\uFEFF---\r\naccess: read\r\n---\r\nReview.":        true,
		"\n \n--- \nname: a\n...\nReview.":                   true,
		"+++\naccess = \"read\"\n+++\nReview.":               true,
		"+++\n[persona]\nmodel = \"opus\"\n+++\nReview.":     true,
		"---\n# Settings\n\ntools: Read\n---\nReview.":       true,
		"---\nName: A\nTools:\n  - Read\n---\nReview.":       true,
		"---\nAccess:read\n\nReview.":                        true,
		"---\ndescription: a: b\nReview.":                    true,
		"---json\n{\n  \"tools\": \"Read\"\n}\n---\nReview.": true,
		"---\nReview.": false,
		"---\n\n# Reviewer\n\nYou review.\n\n---\n\nBe brief.": false,
		"---\nNote: be brief.\n\nYou review.\n---\nMore.":      false,
		"---\n# Reviewer\n\nRules:\n- Be brief.\n\n---\nMore.": false,
		"---\nhttps://example.com has the rules.\n---":         false,
		"--- a/file\n+++ b/file":                               false,
		"You review.\n\n---\nname: an example\n---":            false,
		"---": false,
	} {
		for _, file := range []string{"dev/SOUL.md", "dev/TOOLS.md"} {
			_, err := load(files{file: text})
			if (err != nil) != refused {
				t.Errorf("%s with %q: got %v", file, text, err)
			}
			for _, want := range []string{file, "config.yaml", "hb persona import"} {
				if err != nil && !strings.Contains(err.Error(), want) {
					t.Errorf("%q does not name %s", err, want)
				}
			}
		}
	}
}

func TestImportLiftsFrontMatter(t *testing.T) {
	for _, texts := range []files{
		{"SOUL.md": "\uFEFF---\r\naccess: read\r\n---\r\nWork."},
		{"SOUL.md": "+++\naccess = 'read'\n+++\nWork."},
		{"SOUL.md": "---\nAccess: readonly\n---\nWork."},
		{"SOUL.md": "---\ntools: Read, Grep\n---\nWork."},
		{"SOUL.md": "---\naccess: write\n---\nWork.", "config.yaml": "access: read"},
		{"SOUL.md": "Work.", "TOOLS.md": "---\naccess: read\n---\n"},
		{"SOUL.md": "---\naccess: read\n---\n", "AGENTS.md": "Work."},
		{"AGENTS.md": "---\naccess: read\n---\nWork."},
		subagent("access: read"),
	} {
		im, err := readImport(t, texts)
		if err != nil {
			t.Fatalf("%q: %v", texts, err)
		}
		if got := im.found[0].folder(); got.Soul != "Work.\n" || got.Tools != "" || !strings.Contains(got.Config, "access: read") {
			t.Errorf("%q: got %+v", texts, got)
		}
	}
	for _, soul := range []string{"---\naccess: read\nWork.", "+++\naccess: read\n+++\nWork."} {
		if _, err := readImport(t, files{"SOUL.md": soul}); err == nil || !strings.Contains(err.Error(), "SOUL.md has front matter") {
			t.Errorf("%q: got %v", soul, err)
		}
	}
}
