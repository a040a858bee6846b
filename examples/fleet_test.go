package examples

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hb/heartbeat/config"
	"hb/internal/schedule"
)

var update = flag.Bool("update", false, "write the example workflow again")

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestWorkflow(t *testing.T) {
	const path = "actions/hb.yml"
	cfg, err := config.Load(checkout(t, "configs/minimal"))
	if err != nil {
		t.Fatal(err)
	}
	want, err := schedule.Pool{Runners: 3}.Workflow(cfg)
	if err == nil && *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if read(t, path) != want {
		t.Errorf("%s is not what hb writes; run `go test ./examples -update`", path)
	}
	if tools := os.Getenv("HB_TEST_TOOLS"); tools != "" {
		if out, err := exec.Command(filepath.Join(tools, "bin", "actionlint"), path).CombinedOutput(); err != nil {
			t.Errorf("actionlint: %v\n%s", err, out)
		}
	}
}

func TestDockerfileHasTheModulesGo(t *testing.T) {
	_, version, _ := strings.Cut(read(t, "../go.mod"), "\ngo ")
	from := "FROM golang:" + strings.Join(strings.Split(strings.Fields(version)[0], ".")[:2], ".") + " "
	if !strings.Contains(read(t, "../Dockerfile"), from) {
		t.Errorf("the Dockerfile lacks %q", from)
	}
}
