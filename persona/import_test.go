package persona

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func readImport(t *testing.T, texts files) (*Import, error) {
	t.Helper()
	dir, fsys := filepath.Join(t.TempDir(), "dev"), fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	return ReadImport(dir)
}

func subagent(keys string) files {
	return files{"a.md": "---\nname: a\ndescription: b\n" + keys + "\n---\nWork."}
}

func TestImportAsPeopleWrite(t *testing.T) {
	clip := func(text string) files { return files{"SOUL.md": "Work.", "config.yaml": text} }
	for _, c := range []struct {
		files files
		want  string
	}{
		{subagent("permissionMode: Plan"), "access: read"},
		{subagent("disallowedTools: write, edit"), "access: read"},
		{clip("role: Strategist."), "access: read"},
		{clip("role: ｓｔｒａｔｅｇｉｓｔ"), "access: read"},
		{clip("label: cafe\u0301"), "caf\u00e9"},
		{clip("is_default: yes"), "default: true"},
		{clip("base: &b {max_turns: 7}\nruntime: *b"), "max_turns: 7"},
		{clip("base: &b {max_turns: 7}\nruntime: {<<: *b}"), "max_turns: 7"},
	} {
		im, err := readImport(t, c.files)
		if err != nil {
			t.Fatal(err)
		}
		if got := im.found[0].render(); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s", c.files, got)
		}
	}
}

func TestImportRefusals(t *testing.T) {
	crowd := files{}
	for i := range maxImportFiles + 1 {
		crowd[fmt.Sprint(i)] = ""
	}
	for want, texts := range map[string]files{
		"more than 2000 files": crowd,
		"sets tools again":     subagent("tools: Read\ntools: Write"),
		"larger than 1 MiB":    subagent("hooks: &a {b: *a}"),
		"larger than 64 KiB":   subagent(strings.Repeat("#", 64<<10)),
	} {
		if _, err := readImport(t, texts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTeamSize(t *testing.T) {
	more := files{}
	for i := range maxPersonas - 3 {
		more[fmt.Sprintf("p%d/SOUL.md", i)] = "Work."
	}
	if team, err := load(more); len(team) != maxPersonas {
		t.Errorf("got %d personas, %v", len(team), err)
	}
	more["last/SOUL.md"] = "Work."
	if _, err := load(more); err == nil || !strings.Contains(err.Error(), "at most 200 personas") {
		t.Errorf("got %v", err)
	}
}
