package examples

import (
	"os"
	"strings"
	"testing"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDockerfileHasTheModulesGo(t *testing.T) {
	_, version, _ := strings.Cut(read(t, "../go.mod"), "\ngo ")
	from := "FROM golang:" + strings.Join(strings.Split(strings.Fields(version)[0], ".")[:2], ".") + " "
	if !strings.Contains(read(t, "../Dockerfile"), from) {
		t.Errorf("the Dockerfile lacks %q", from)
	}
}
