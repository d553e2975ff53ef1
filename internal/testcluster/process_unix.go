//go:build unix

package testcluster

import "syscall"

// detached keeps a terminal's Ctrl-C from the nodes, so that the demo can stop them in order.
var detached = &syscall.SysProcAttr{Setpgid: true}
