package tlc

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// launcher starts TLC's server or its worker. Java compiles it on each run.
//
//go:embed Distributed.java
var launcher string

const (
	launcherName = "Distributed.java"
	// launcherSays starts the lines that the launcher prints for the user.
	launcherSays = "tidemark: "
)

// ErrServerLost means that a worker's server went away before the search was over.
var ErrServerLost = errors.New("the server went away before the search was over")

// Server describes the server of TLC's distributed mode. It keeps the queue and
// the fingerprints, and hands out states to the workers that join it.
//
// It checks no assumptions and no liveness, and does not read CHECK_DEADLOCK.
type Server struct {
	Address       netip.AddrPort // the only one on which it listens
	MinWorkers    int            // the search starts once this many have joined
	AllowDeadlock bool
	Log           func(event string) // optional
}

// Worker describes a worker of TLC's distributed mode.
type Worker struct {
	Server netip.AddrPort
	// Listen is the only address on which the worker takes the server's calls.
	// By default it is the one from which this machine reaches the server.
	Listen  netip.Addr
	Threads int                // 0 means one per core
	Wait    time.Duration      // for the server to come up
	Log     func(event string) // optional
}

// ResolveAddress reads HOST:PORT. It refuses a host that stands for every
// interface, because whoever can reach the port can take part in the search.
func ResolveAddress(address string) (netip.AddrPort, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("write HOST:PORT: %w", err)
	}
	host := resolved.AddrPort().Addr().Unmap()
	if !host.IsValid() || host.IsUnspecified() || resolved.Port == 0 {
		return netip.AddrPort{}, fmt.Errorf("%s must name one interface and a port, as in 127.0.0.1:10997: TLC has no authentication", address)
	}
	return netip.AddrPortFrom(host, resolved.AddrPort().Port()), nil
}

// launch adds the launcher to the files, and returns the arguments that start
// it in a role, listening on host alone.
func launch(files map[string]string, host netip.Addr, role string, args ...string) []string {
	// TLC looks up the machine's own name. Give Java the answer, so that it does not ask DNS.
	name, _ := os.Hostname()
	files["hosts"] = fmt.Sprintln(host, name, "localhost")
	files[launcherName] = launcher
	return append([]string{
		"-Djdk.net.hosts.file=hosts",
		"-Djava.rmi.server.hostname=" + host.String(),
		"-Djava.net.preferIPv4Stack=" + strconv.FormatBool(host.Is4()),
		"-Dtlc2.tool.distributed.TLCServer.report=2000",     // milliseconds
		"--add-exports=java.rmi/sun.rmi.server=ALL-UNNAMED", // a worker finds its port by reflection
		"--add-exports=java.rmi/sun.rmi.transport=ALL-UNNAMED",
		launcherName, role, host.String(),
	}, args...)
}

func (s *Server) command(files map[string]string) []string {
	args := launch(files, s.Address.Addr(), "server", fmt.Sprint(s.Address.Port()), strconv.Itoa(s.MinWorkers))
	if s.AllowDeadlock {
		args = append(args, "-deadlock")
	}
	return args
}

// Work serves one search, and returns nil once that is over, whatever it found.
func (t *Tool) Work(ctx context.Context, w Worker) error {
	listen, err := w.listenAddress()
	if err != nil {
		return err
	}
	threads := w.Threads
	if threads == 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	files := map[string]string{}
	args := launch(files, listen, "worker",
		w.Server.Addr().String(), fmt.Sprint(w.Server.Port()), strconv.Itoa(threads), fmt.Sprint(w.Wait.Milliseconds()))
	out := &output{log: w.Log, started: time.Now()}
	end, err := t.runJava(ctx, files, args, out)
	switch {
	case err != nil:
		return err
	case len(out.errors) > 0:
		return fmt.Errorf("TLC's worker: %s", out.errors[0].text)
	case end.interrupted:
		return context.Canceled
	case end.exit != nil:
		return out.unexplained(end)
	case !out.finished:
		return ErrServerLost
	}
	return nil
}

func (w Worker) listenAddress() (netip.Addr, error) {
	switch {
	case w.Listen.IsUnspecified():
		return netip.Addr{}, fmt.Errorf("a worker must listen on one interface, and %s is all of them: TLC has no authentication", w.Listen)
	case w.Listen.IsValid():
		return w.Listen, nil
	case w.Server.Addr().IsLoopback():
		return w.Server.Addr(), nil
	}
	// Connecting a UDP socket picks the route, and sends nothing.
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(w.Server))
	if err != nil {
		return netip.Addr{}, err
	}
	return route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), route.Close()
}

// logEvent reports whether the line is one of the launcher's.
func (o *output) logEvent(line string) bool {
	event, isEvent := strings.CutPrefix(line, launcherSays)
	if isEvent && o.log != nil {
		o.log(event)
	}
	return isEvent
}
