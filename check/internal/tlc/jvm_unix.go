//go:build unix

package tlc

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// endWithUs arranges that the JVM is killed, and its directory removed, if this process dies before
// it calls release. A shell waits on a pipe that only this process holds open, and which closes
// however it dies. The shell has a process group of its own, so that a signal to this process's
// group does not end it first.
func endWithUs(jvm *os.Process, dir string) (release func(), err error) {
	const script = `read -r line; kill -9 "$1"; command -p sleep 1; command -p rm -rf "$2"`
	watchdog := exec.Command("/bin/sh", "-c", script, "tidemark-watchdog", strconv.Itoa(jvm.Pid), dir)
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watchdog.Process.Kill()
		_ = watchdog.Wait() // it reports the kill
	}, nil
}
