package schedule

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"hb/internal/config"
)

var update = flag.Bool("update", false, "write the example workflow again")

func TestExampleWorkflow(t *testing.T) {
	const path = "../../../../examples/actions/hb.yml"
	cfg, err := config.Load(config.Source{FS: os.DirFS("../../../../examples/configs/minimal")})
	if err != nil {
		t.Fatal(err)
	}
	want, err := Pool{Runners: 3}.Workflow(cfg)
	if err == nil && *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is not what hb writes; run `go test ./cmd/hb/internal/schedule -update`", path)
	}
	if tools := os.Getenv("HB_TEST_TOOLS"); tools != "" {
		if out, err := exec.Command(filepath.Join(tools, "bin", "actionlint"), path).CombinedOutput(); err != nil {
			t.Errorf("actionlint: %v\n%s", err, out)
		}
	}
}
