package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hb/internal/sim/hub"
)

// steady hides what differs from run to run: times and commit ids.
func steady(text string) string {
	return strings.TrimSpace(regexp.MustCompile(`\b(\d+m)?\d+s\b|\b[0-9a-f]{7}\b`).ReplaceAllString(text, "_"))
}

// playground starts `hb demo --serve`. It returns the simulator's address, and a shell in the checkout.
func playground(t *testing.T) (url string, shell func(string) string) {
	t.Helper()
	dir := t.TempDir()
	env, err := bareEnv(dir)
	if err != nil {
		t.Fatal(err)
	}
	demo := exec.Command(filepath.Join(binDir, "hb"), "demo", "--serve", "--json", "--dir", filepath.Join(dir, "play"))
	demo.Env, demo.Stderr = env, t.Output()
	out, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = demo.Process.Signal(os.Interrupt)
		_ = demo.Wait()
	})
	var at struct{ URL, Env, Checkout string }
	if err := json.NewDecoder(out).Decode(&at); err != nil {
		t.Fatal(err)
	}
	return at.URL, func(line string) string {
		cmd := exec.Command("sh", "-c", `. "$0" && `+line, at.Env)
		cmd.Env, cmd.Dir = env, at.Checkout
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		return string(out)
	}
}

func TestReadmeShowsWhatHbPrints(t *testing.T) {
	t.Parallel()
	prose, blocks := markdown(t, projectRoot+"/README.md")
	url, shell := playground(t)

	var run string
	for line := range strings.Lines(blocks["console"]) {
		if command, typed := strings.CutPrefix(line, "$ "); typed {
			run += line + shell(command)
		}
	}
	if run == "" || steady(run) != steady(blocks["console"]) {
		t.Errorf("the README's terminal run should be:\n%s", run)
	}

	response, err := http.Get(url + "/_state")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var state hub.State
	if err := json.NewDecoder(response.Body).Decode(&state); err != nil {
		t.Fatal(err)
	}
	var quoted, report string
	for _, line := range regexp.MustCompile(`(?m)^> ?(.*\n)`).FindAllStringSubmatch(prose, -1) {
		quoted += line[1]
	}
	for _, issue := range state.Issues {
		for _, comment := range issue.Comments {
			_, report, _ = strings.Cut(comment.Body, "-->\n")
		}
	}
	if report == "" || steady(report) != steady(quoted) {
		t.Errorf("the README's report should be:\n%s", report)
	}

	for line := range strings.Lines(blocks["sh"]) {
		if strings.HasPrefix(line, "hb ") {
			shell(line)
		} else if args, ok := strings.CutPrefix(line, "go run ./cmd/hb "); ok && os.Getenv("HB_TEST_TOOLS") != "" { // the whole tour is slow
			shell("hb " + args)
		}
	}
}
