//go:build !browser

package main

import "github.com/rogpeppe/go-internal/testscript"

// The browser's driver takes longer to compile than the quick tests take to run, so it is behind a tag.
func cmdBrowser(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Fatalf("the browser tests need -tags browser, which .ci/offline sets")
}
