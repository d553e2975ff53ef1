//go:build unix

package tlc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The test runs itself again, as the process that gets killed. A script stands
// in for Java. The script holds a named pipe open, so the pipe closes when the script ends.
func TestTheJVMEndsWhenWeAreKilled(t *testing.T) {
	const javaVariable = "TIDEMARK_TEST_JAVA"
	if java := os.Getenv(javaVariable); java != "" {
		running := job
		running.Printed = func(line string) { fmt.Println(line) }
		_, err := (&Tool{java: java}).Run(t.Context(), running)
		t.Fatal("the run ended: ", err)
	}
	dir := t.TempDir()
	java, alive := filepath.Join(dir, "java"), filepath.Join(dir, "alive")
	require.NoError(t, syscall.Mkfifo(alive, 0o600))
	require.NoError(t, os.WriteFile(java, []byte("#!/bin/sh\npwd\nexec sleep 300 >'"+alive+"'\n"), 0o700))

	us := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	us.Env = append(os.Environ(), javaVariable+"="+java)
	stdout, err := us.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, us.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	scratch := strings.TrimSpace(line)
	require.DirExists(t, scratch)
	pipe, err := os.Open(alive)
	require.NoError(t, err)
	defer func() { _ = pipe.Close() }()

	killed := time.Now()
	require.NoError(t, us.Process.Kill())
	require.Error(t, us.Wait())
	_, err = io.ReadAll(pipe)
	require.NoError(t, err)
	assert.Less(t, time.Since(killed), time.Minute)
	assert.Eventually(t, func() bool {
		_, err := os.Stat(scratch)
		return os.IsNotExist(err)
	}, time.Minute, 20*time.Millisecond)
}
