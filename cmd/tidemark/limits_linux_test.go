//go:build !race

// The race detector reserves more address space than these limits allow.

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tidemark-project/tidemark/check/cli"
)

const standalone = "--set=cluster.enabled=off"

// inOwnProcess runs the body of a test in a child, because it sets limits that
// a process cannot lift again.
func inOwnProcess(t *testing.T, body func()) {
	const marker = "TIDEMARK_TEST_CHILD"
	if os.Getenv(marker) == t.Name() {
		body()
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"="+t.Name())
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}

// failSystemCall makes one system call of this process fail from now on. It
// stands in for file systems that only root could mount.
func failSystemCall(t *testing.T, number uint32, errno unix.Errno) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // load the system call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	_, _, failure := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	require.Zero(t, failure)
}

func TestNodeRunsInEightGigabytesOfAddressSpace(t *testing.T) {
	inOwnProcess(t, func() {
		const limit = 8_000_000 << 10 // ulimit -v 8000000
		require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}))
		a := startMember(t, "a", t.TempDir(), standalone, "--table=groups=set")
		a.says("add", "groups", "k", "x")
		a.says("backup", filepath.Join(t.TempDir(), "backup"))
		assert.Equal(t, "x\n", a.says("get", "groups", "k"))
	})
}

func TestKeygenAndFirstStartNeedNoHardLinks(t *testing.T) {
	inOwnProcess(t, func() {
		failSystemCall(t, unix.SYS_LINKAT, unix.EPERM)
		key := filepath.Join(t.TempDir(), "cluster.key")
		got := invoke(t, "keygen", key)
		require.Equal(t, cli.ExitHeld, got.status, got.stderr)
		require.ErrorIs(t, os.Link(key, key+".link"), unix.EPERM)
		startMember(t, "a", t.TempDir(), "--cluster-key", key, "--table=groups=set").says("add", "groups", "k", "x")
	})
}

func TestNodeOpensAndReadsWhereEvenAnOverwriteNeedsRoom(t *testing.T) {
	inOwnProcess(t, func() {
		dir := t.TempDir()
		a := startMember(t, "a", dir, standalone, "--table=groups=set")
		a.says("add", "groups", "k", "x")
		a.stop()

		failSystemCall(t, unix.SYS_PWRITE64, unix.ENOSPC)
		a = startMember(t, "a", dir, standalone)
		assert.Equal(t, "x\n", a.says("get", "groups", "k"))
		assert.Contains(t, a.invoke("add", "groups", "k", "y").stderr, "no space left")
	})
}
