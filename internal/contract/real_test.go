//go:build realgithub

package contract

import (
	"os"
	"testing"
)

func init() { target = scratch }

func scratch(t *testing.T) settings {
	s, err := readSettings(os.Getenv)
	if err != nil {
		t.Fatalf("refusing to run: %v (see docs/contract.md)", err)
	}
	return s
}
