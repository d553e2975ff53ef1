package testcluster

import "syscall"

// No node outlives the program that started it, even if that is killed.
func init() { detached.Pdeathsig = syscall.SIGKILL }
