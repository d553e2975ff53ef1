package testcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/tidemark-project/tidemark/impl/server/api"
)

// timeout bounds every wait for a node, generously, for a machine that is busy.
const timeout = 2 * time.Minute

// Process is one run of a server.
type Process struct {
	cmd        *exec.Cmd
	log        string      // the file that gets its standard error
	started    api.Started // a node's addresses, as it printed them
	disconnect func()      // if set, it drops the connections that a shutdown would wait for
	ended      bool
}

// StartProcess starts a server other than a node, such as one that a benchmark
// compares with. Its standard error is appended to the file log.
func StartProcess(program string, args []string, log string) (*Process, error) {
	return start(exec.Command(program, args...), log)
}

func start(cmd *exec.Cmd, log string) (*Process, error) {
	stderr, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	cmd.Stderr, cmd.SysProcAttr = stderr, detached
	if err := errors.Join(cmd.Start(), stderr.Close()); err != nil {
		return nil, err
	}
	return &Process{cmd: cmd, log: log}, nil
}

// startNode runs a node that was given --json, and returns once it has printed its addresses.
func startNode(ctx context.Context, binary string, args []string, log string) (*Process, error) {
	cmd := exec.Command(binary, args...)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p, err := start(cmd, log)
	if err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(starting, p.kill)()
	if err := json.NewDecoder(stdout).Decode(&p.started); err != nil {
		p.kill()
		return nil, errors.Join(ctx.Err(), p.failure("did not start", cmd.Wait()))
	}
	return p, nil
}

func (p *Process) kill() { _ = p.cmd.Process.Kill() } // it may have ended

// End signals the process and waits for it. After os.Kill it fails if the process
// had exited by itself, and after any other signal unless it exits with status 0.
func (p *Process) End(signal os.Signal) error {
	p.ended = true
	_ = p.cmd.Process.Signal(signal) // if it has ended, Wait says how
	if p.disconnect != nil {
		p.disconnect()
	}
	defer time.AfterFunc(timeout, p.kill).Stop()
	err := p.cmd.Wait()
	asExpected := err == nil
	if signal == os.Kill {
		asExpected = !p.cmd.ProcessState.Exited()
	}
	if !asExpected {
		return p.failure("ended badly", err)
	}
	return nil
}

// failure is an error that says what the node did, and quotes the end of its log.
func (p *Process) failure(what string, cause error) error {
	const tail = 2000
	log, _ := os.ReadFile(p.log) // without it, the message is only shorter
	return errors.Join(fmt.Errorf("a node %s; %s ends with:\n%s", what, p.log, log[max(len(log)-tail, 0):]), cause)
}

// FreeAddresses returns n distinct loopback addresses that nothing listens on,
// for servers that must know each other's before they start.
func FreeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", anyPort)
		if err != nil {
			return nil, err
		}
		defer listener.Close() //nolint:errcheck // it only held the port
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// Poll repeats try, with a pause in between, until it is done, it fails or ctx ends.
func Poll(ctx context.Context, pause time.Duration, try func() (done bool, err error)) error {
	for ctx.Err() == nil {
		if done, err := try(); done || err != nil {
			return err
		}
		time.Sleep(pause)
	}
	return ctx.Err()
}
