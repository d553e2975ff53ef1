//go:build tlc

package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

// launcherSockets adds to found the addresses on which each of this process's
// distributed JVMs listens, under its role and process id.
func launcherSockets(found map[string]map[netip.AddrPort]bool) {
	read := func(path string) string {
		text, _ := os.ReadFile(path) // the process may just have ended
		return string(text)
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if !strings.Contains(read(process+"/status"), fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())) {
			continue
		}
		_, args, isLauncher := strings.Cut(read(process+"/cmdline"), "Distributed.java\x00")
		if !isLauncher {
			continue
		}
		role, _, _ := strings.Cut(args, "\x00")
		name := role + " " + filepath.Base(process)
		open := map[string]bool{}
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			open[target] = true
		}
		const local, state, inode, listening = 1, 3, 9, "0A"
		for line := range strings.Lines(read("/proc/net/tcp") + read("/proc/net/tcp6")) {
			if row := strings.Fields(line); len(row) > inode && row[state] == listening && open["socket:["+row[inode]+"]"] {
				if found[name] == nil {
					found[name] = map[netip.AddrPort]bool{}
				}
				found[name][procAddress(row[local])] = true
			}
		}
	}
}

// procAddress reads an address as /proc writes it: 32-bit words in hexadecimal, and a port.
func procAddress(text string) netip.AddrPort {
	host, port, _ := strings.Cut(text, ":")
	words, _ := hex.DecodeString(host)
	var raw []byte
	for word := range slices.Chunk(words, 4) {
		raw = binary.NativeEndian.AppendUint32(raw, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	number, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(address, uint16(number))
}

func TestTwoWorkersFindTheRecordedCountAndListenOnlyWhereTold(t *testing.T) {
	const name = "slow-disk"
	entry, err := catalogue.ReadEntry(tla.Files, name)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().String()
	require.NoError(t, listener.Close())

	var commands sync.WaitGroup
	for range 2 {
		commands.Go(func() {
			got := invoke(t, "worker", address, "--workers", "1", "--wait", "5m")
			assert.Equal(t, cli.ExitHeld, got.status, got.stderr)
		})
	}
	sockets, sampling, stop := map[string]map[netip.AddrPort]bool{}, sync.WaitGroup{}, make(chan struct{})
	sampling.Go(func() {
		for {
			launcherSockets(sockets)
			select {
			case <-stop:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	got := invoke(t, "check", name, "--json", "--engine", "tlc", "--serve", address, "--min-workers", "2", "--timeout", "10m")
	commands.Wait()
	close(stop)
	sampling.Wait()

	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	assert.Equal(t, entry.Record.Distinct, jsonLines[modelReport](t, got)[0].Distinct)
	require.Len(t, sockets, 3, "a server and two workers")
	for process, addresses := range sockets {
		require.Len(t, addresses, 1, process)
		for bound := range addresses {
			assert.Equal(t, "127.0.0.1", bound.Addr().String(), process)
			assert.Equal(t, strings.HasPrefix(process, "server"), bound.String() == address, process)
		}
	}
}
