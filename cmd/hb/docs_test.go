package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const projectRoot = "../.."

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(projectRoot + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no docs: %v", err)
	}
	return append(pages, projectRoot+"/README.md", projectRoot+"/CHANGELOG.md")
}

// markdown splits a page into its prose and its fenced blocks, by language.
func markdown(t *testing.T, path string) (prose string, blocks map[string]string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	blocks = map[string]string{}
	for i, part := range strings.Split("\n"+string(text), "\n```") {
		if language, code, _ := strings.Cut(part, "\n"); i%2 == 1 {
			blocks[language] += code + "\n"
		} else {
			prose += part
		}
	}
	return prose, blocks
}

// anchors lists a page's headings as GitHub names them.
func anchors(t *testing.T, path string) (names []string) {
	t.Helper()
	prose, _ := markdown(t, path)
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestDocsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	readme, _ := markdown(t, projectRoot+"/README.md")
	for _, page := range manual(t) {
		if name := strings.TrimPrefix(page, projectRoot+"/"); name != "README.md" && !strings.Contains(readme, "]("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
		prose, _ := markdown(t, page)
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil || m[2] != "" && !slices.Contains(anchors(t, target), m[2]) {
				t.Errorf("%s: %s leads nowhere", page, m[0])
			}
		}
	}
}

func TestDocsCommandsParse(t *testing.T) {
	for _, page := range manual(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			_, blocks := markdown(t, page)
			for line := range strings.Lines(blocks["sh"]) {
				if regexp.MustCompile(`^(\w+=\S+ )*hb `).MatchString(line) {
					for _, args := range invocations(line) {
						parse(t, args)
					}
				}
			}
		})
	}
}

func TestDocsListEveryJSONOutput(t *testing.T) {
	prose, _ := markdown(t, projectRoot+"/docs/scripting.md")
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		onlyHelp := cmd.CommandPath() == "hb talk" || cmd.CommandPath() == "hb config"
		if name := strings.TrimPrefix(cmd.CommandPath(), "hb "); cmd.Flag("json") != nil && !onlyHelp && !strings.Contains(prose, "`"+name+"`") {
			t.Errorf("docs/scripting.md does not say what `hb %s --json` prints", name)
		}
		for _, sub := range cmd.Commands() {
			walk(sub)
		}
	}
	walk(newRootCommand(&app{}))
}
