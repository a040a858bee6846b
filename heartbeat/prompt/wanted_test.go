package prompt

import (
	"fmt"
	"strings"
	"testing"

	"hb/internal/job"
)

func uuid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func shot(n int) string { return "![a](https://example.com/user-attachments/assets/" + uuid(n) + ")" }

func TestReferences(t *testing.T) {
	home := job.Repo{Host: "example.com", Owner: "acme", Name: "shop"}
	for text, want := range map[string]string{
		"#1, (#2) GH-3 a/b.js#4.": "[acme/shop#1 acme/shop#2 acme/shop#3 a/b.js#4]",
		"[x](https://example.com/a/b/pull/5/files) https://example.com/a/b/issues/6#issuecomment-7": "[a/b#5 a/b#6]",
		"`#1` <!-- #2 --> &#39; #12ab a#3 #0\n```\n#4\n```":                                         "[]",
		"https://example.org/a/b/issues/1 https://example.org/a/b#2":                                "[]",
	} {
		if got := fmt.Sprint(references(job.Post{Text: text}, home)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestOnlyTextThatIsShownPointsToAnything(t *testing.T) {
	f := facts()
	f.Issue.Body.Text = "#7 #1 " + shot(1) + " `" + shot(2) + "` <!-- " + shot(3) + " -->"
	f.Issue.Posts = []job.Post{{Author: "stranger", Text: "#4 " + shot(4)}, reported(1, "#5")}
	wanted := func() string {
		images, mentions := Wanted(f)
		var uuids []string
		for _, image := range images {
			uuids = append(uuids, image.UUID[35:])
		}
		return fmt.Sprint(uuids, mentions)
	}
	if got := wanted(); got != "[1] [acme/shop#1]" {
		t.Errorf("got %s", got)
	}
	f.Job.Kind = job.TriageJob
	if got := wanted(); got != "[1 4] [acme/shop#1 acme/shop#4]" {
		t.Errorf("in triage, got %s", got)
	}
}

func TestWhatIsNotFetchedLeavesAMark(t *testing.T) {
	f := facts()
	f.Folder, f.Issue.Body.Text = "/files", "![b](https://example.org/b.png)"
	for n := range 12 {
		f.Issue.Body.Text += fmt.Sprintf(" #%d %s", 100+n, shot(n))
	}
	images, mentions := Wanted(f)
	for i := range images {
		images[i].Extension = ".png"
	}
	images[1].Missing = "too large"
	f.Linked.Images = images
	for _, ref := range mentions {
		f.Linked.Mentions = append(f.Linked.Mentions, job.Topic{Ref: ref, Unreadable: true})
	}
	check(t, Job(f), []string{
		"`/files/" + uuid(0) + ".png`", "2 images (hb fetches at most 10", "1 image (too large)", "1 attachment",
		"acme/shop#109, which does not exist", "2 mentions",
	}, []string{uuid(1) + ".png"})
	if files := Files(f); len(files) != 10 || len(ImagePaths(f)) != 9 {
		t.Errorf("%d files", len(files))
	}
}

func TestEveryThreadIsInThePromptOrItsFile(t *testing.T) {
	for count, inPrompt := range map[int]bool{60: true, 300: false} {
		f := facts()
		f.Issue.Pull = &job.Pull{}
		words := func(n int) string { return fmt.Sprintf("point %d. %s", n, strings.Repeat("word ", 100)) }
		for n := range count {
			f.Issue.Pull.Threads = append(f.Issue.Pull.Threads, job.Thread{
				ID: fmt.Sprint("T", n), Path: "a.go", StartLine: 2, Line: 4, Hunk: strings.Repeat("+code\n", 400), Posts: []job.Post{said(n, words(n))}, Unread: 3,
			})
		}
		text := Job(f)
		check(t, text, []string{"a.go:2-4", "3 earlier comments", wholeFile}, nil)
		if !inPrompt {
			check(t, text, []string{"unresolved threads.", "before you start"}, nil)
			text = string(Files(f)[wholeFile])
		}
		for n := range count {
			if !strings.Contains(text, fmt.Sprintf("### Unresolved thread T%d (new)\n", n)) || !strings.Contains(text, words(n)) {
				t.Fatalf("thread %d of %d is missing", n, count)
			}
		}
	}
}
