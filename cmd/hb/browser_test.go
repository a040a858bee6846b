//go:build browser

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/rogpeppe/go-internal/testscript"
)

// cmdBrowser drives headless Chromium, and needs [tools]:
//
//	browser open FILE             go to the address in the file
//	browser click SELECTOR
//	browser press KEYS            or Escape
//	browser submit SELECTOR|ctrl  click or press Ctrl-Enter, wait for the next page, and print its status
//	browser eval EXPRESSION       print the string that it gives
//	browser scripts off
//	browser shot NAME WIDTH HEIGHT light|dark  check that the page fits the width; with $HB_SCREENSHOTS, save a picture there
func cmdBrowser(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(scriptKey{}).(*script)
	if s.browser == nil {
		s.browser = startBrowser(ts)
	}
	ctx, cancel := context.WithTimeout(s.browser, 2*time.Minute)
	defer cancel()
	switch verb, arg := args[0], args[1]; verb {
	case "open":
		ts.Check(chromedp.Do(ctx, chromedp.Navigate(strings.TrimSpace(ts.ReadFile(arg)))))
	case "click":
		ts.Check(chromedp.Do(ctx, chromedp.Click(chromedp.CSS(arg))))
	case "press":
		if arg == "Escape" {
			ts.Check(chromedp.Do(ctx, chromedp.KeyEvent("\x1b")))
			return
		}
		for _, key := range strings.Split(arg, "") { // KeyEvent would also type a key that the page has taken
			_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
			ts.Check(err)
		}
	case "submit":
		action := chromedp.Click(chromedp.CSS(arg))
		if arg == "ctrl" {
			action = chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl))
		}
		response, err := chromedp.RunResponse(ctx, action)
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), response.Status)
	case "eval":
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string](arg))
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), text)
	case "scripts":
		_, err := chromedp.Call(ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		ts.Check(err)
	case "shot":
		width, _ := strconv.ParseInt(args[2], 10, 64)
		height, _ := strconv.ParseInt(args[3], 10, 64)
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: args[4]}}})
		ts.Check(err)
		ts.Check(chromedp.Do(ctx, chromedp.EmulateViewport(width, height)))
		if dir := os.Getenv("HB_SCREENSHOTS"); dir != "" {
			png, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
			ts.Check(err)
			ts.Check(os.WriteFile(filepath.Join(dir, arg+".png"), png, 0o644))
		}
		needed, err := chromedp.Run(ctx, chromedp.Evaluate[int64]("document.documentElement.scrollWidth"))
		ts.Check(err)
		if needed > width {
			ts.Fatalf("the page is %d pixels wide", needed)
		}
	default:
		ts.Fatalf("unknown verb %q", verb)
	}
}

func startBrowser(ts *testscript.TestScript) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(filepath.Join(os.Getenv("HB_TEST_TOOLS"), "bin/chromium")), chromedp.Env("HOME="+ts.Getenv("HOME")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ts.Defer(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	ts.Defer(closeTab)
	ts.Check(chromedp.Do(ctx))
	return ctx
}
