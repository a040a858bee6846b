// Meter runs a program and writes its start, wall time, CPU time and peak
// memory to a file: meter FILE PROGRAM [ARG...]. On Linux a child's peak starts
// at its parent's, so the parent must be small, which a test process is not.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
	wall, ended := time.Since(began), cmd.ProcessState
	peak := ended.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	figures := fmt.Appendf(nil, "%d %d %d %d", began.UnixNano(), wall, ended.UserTime()+ended.SystemTime(), peak)
	if err := os.WriteFile(os.Args[1], figures, 0o644); err != nil {
		log.Fatal(err)
	}
}
