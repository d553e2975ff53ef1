package testcluster

import "syscall"

// detached only lets the command build: no node runs on Windows.
var detached *syscall.SysProcAttr
