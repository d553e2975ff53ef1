package testcluster

import "syscall"

// No node outlives a lab that is killed.
func init() { detached.Pdeathsig = syscall.SIGKILL }
