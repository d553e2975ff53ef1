package testcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// patience bounds every wait for a node, generously, for a machine that is busy.
const patience = 2 * time.Minute

// Child is the operating system's process for a node of either protocol.
type Child struct {
	Started api.Started

	cmd *exec.Cmd
	log string
}

// Launch runs a node that was given --json, and returns once it serves. Its
// standard error is appended to the file log.
func Launch(ctx context.Context, binary string, args []string, log string) (*Child, error) {
	c := &Child{cmd: exec.Command(binary, args...), log: log}
	stderr, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	c.cmd.Stderr, c.cmd.SysProcAttr = stderr, detached
	stdout, err := c.cmd.StdoutPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err := errors.Join(err, stderr.Close()); err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(starting, c.kill)()
	if err = json.NewDecoder(stdout).Decode(&c.Started); err != nil {
		c.kill()
		return nil, errors.Join(ctx.Err(), c.Failure("did not start", c.cmd.Wait()))
	}
	return c, nil
}

func (c *Child) kill() { _ = c.cmd.Process.Kill() } // it may have ended

// End signals the process, calls hangUp to drop the connections that it would
// wait for, and waits. It fails unless os.Kill killed it or it exited with 0.
func (c *Child) End(signal os.Signal, hangUp func()) error {
	_ = c.cmd.Process.Signal(signal) // if it has ended, Wait says how
	hangUp()
	defer time.AfterFunc(patience, c.kill).Stop()
	err := c.cmd.Wait()
	if exited := c.cmd.ProcessState.Exited(); signal == os.Kill && !exited || signal != os.Kill && err == nil {
		return nil
	}
	return c.Failure("ended badly", err)
}

// Failure is an error that says what the node did, and quotes the end of its log.
func (c *Child) Failure(what string, cause error) error {
	const tail = 2000
	log, _ := os.ReadFile(c.log) // without it, the message is only shorter
	return errors.Join(fmt.Errorf("a node %s; %s ends with:\n%s", what, c.log, log[max(len(log)-tail, 0):]), cause)
}

// Process is one run of a node of a Cluster.
type Process struct {
	*client.Client
	// Life ends with the process. Calls made under it cannot reach a later one.
	Life context.Context

	endLife context.CancelFunc
	child   *Child
	listen  string
	token   string
}

func startProcess(ctx context.Context, binary string, args []string, log, token string) (*Process, error) {
	child, err := Launch(ctx, binary, args, log)
	if err != nil {
		return nil, err
	}
	p := &Process{child: child, listen: child.Started.Listen, token: token}
	if p.Client, err = p.NewClient(); err != nil {
		return nil, errors.Join(err, child.End(os.Kill, func() {}))
	}
	p.Life, p.endLife = context.WithCancel(ctx)
	return p, nil
}

// NewClient returns a client of its own. The writes of one client never overlap at the node.
func (p *Process) NewClient() (*client.Client, error) {
	return client.New(p.child.Started.HTTP, p.token, nil)
}

// AwaitHealthy waits until GET /healthz answers 200.
func (p *Process) AwaitHealthy() error {
	ctx, cancel := context.WithTimeout(p.Life, patience)
	defer cancel()
	for ; ; time.Sleep(10 * time.Millisecond) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.child.Started.HTTP+"/healthz", nil)
		if err != nil {
			return err
		}
		request.Close = true // an idle connection would outlive the process
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return p.child.Failure("did not become healthy", err)
		}
		if err := response.Body.Close(); err != nil || response.StatusCode == http.StatusOK {
			return err
		}
	}
}

func (p *Process) end(signal os.Signal) error {
	return p.child.End(signal, func() {
		p.endLife()
		p.Close()
	})
}
