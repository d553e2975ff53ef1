//go:build unix

package child

import (
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

// Group makes the end of cmd's context kill whatever cmd has started, too.
func Group(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// EndWithUs arranges that the child is killed, with its group if it has one, and its directory
// removed, if this process dies before it calls release.
//
// A shell waits on a pipe that only this process holds open, and which closes
// however it dies. The shell has a process group of its own, so that a signal to this process's
// group does not end it first.
func EndWithUs(child *os.Process, dir string) (release func(), err error) {
	const script = `read -r line; kill -s KILL -- "-$1"; kill -s KILL "$1"; command -p sleep 1; command -p rm -rf "$2"`
	watchdog := exec.Command("/bin/sh", "-c", script, "tidemark-watchdog", strconv.Itoa(child.Pid), dir)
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

// HearHangups lets children be ended by SIGHUP even if this process was started to ignore it, as by nohup.
// A child inherits an ignored signal, but not a handled one. This process still does nothing about it.
func HearHangups() {
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
}
