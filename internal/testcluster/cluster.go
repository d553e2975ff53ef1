// Package testcluster runs real nodes as processes on loopback, for the demo, the
// tests and the benchmarks. [Convergence] and [Synchro] share a directory layout and
// the starting and stopping of processes, and each adds its protocol's flags and client.
package testcluster

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// anyPort makes a node listen on a free port of loopback.
const anyPort = "127.0.0.1:0"

// Options describe a cluster of either protocol.
type Options struct {
	Binary   string   // the tidemark command
	Dir      string   // gets the nodes' data, logs and traces
	Settings []string // KEY=VALUE, for every node's --set
	Trace    bool     // each node writes a trace
}

// cluster is a set of named nodes with one key and one token.
// Only one goroutine may start and end nodes.
type cluster struct {
	options   Options
	token     string
	beforeEnd func(name string) // if set, it runs before a node is signalled

	mu     sync.Mutex
	latest map[string]*Process // each node's latest process, which may have ended
}

func newCluster(options Options) (*cluster, error) {
	c := &cluster{options: options, latest: map[string]*Process{}}
	var err error
	c.token, err = httpapi.EnsureToken(c.TokenFile())
	return c, errors.Join(err, transport.GenerateKeyFile(c.keyFile()))
}

func (c *cluster) path(name string) string      { return filepath.Join(c.options.Dir, name) }
func (c *cluster) keyFile() string              { return c.path("cluster.key") }
func (c *cluster) traceFile(name string) string { return c.path(name + ".trace") }

// TokenFile holds the token of all the nodes.
func (c *cluster) TokenFile() string { return c.path(api.TokenFile) }

// DataDir is a node's data directory.
func (c *cluster) DataDir(name string) string { return c.path(name + ".data") }

func (c *cluster) names() []string { return slices.Sorted(maps.Keys(c.latest)) }

// Traces lists the trace file of every node that has run.
func (c *cluster) Traces() (paths []string) {
	for _, name := range c.names() {
		paths = append(paths, c.traceFile(name))
	}
	return paths
}

// commonFlags are those that a node of either protocol takes, but for --trace.
func (c *cluster) commonFlags(name, dir, listen string) []string {
	flags := []string{
		"--json", "--name", name, "--data", dir, "--listen", listen, "--http", anyPort,
		"--cluster-key", c.keyFile(), "--token-file", c.TokenFile(),
	}
	for _, setting := range c.options.Settings {
		flags = append(flags, "--set", setting)
	}
	return flags
}

// start runs a node's command line, and returns once the node serves.
func (c *cluster) start(ctx context.Context, name string, args []string) (*Process, error) {
	if c.options.Trace {
		args = append(args, "--trace", c.traceFile(name))
	}
	p, err := startNode(ctx, c.options.Binary, args, c.path(name+".log"))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latest[name] = p
	return p, nil
}

// process returns a node's latest process, or nil if it has never run. Any goroutine may call it.
func (c *cluster) process(name string) *Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest[name]
}

// Kill is kill -9. It fails if the node had ended by itself.
func (c *cluster) Kill(name string) error { return c.end(name, os.Kill) }

// Stop shuts a node down, and fails unless that goes well.
func (c *cluster) Stop(name string) error { return c.end(name, syscall.SIGTERM) }

func (c *cluster) end(name string, signal os.Signal) error {
	p := c.process(name)
	if p == nil || p.ended {
		return nil
	}
	if c.beforeEnd != nil {
		c.beforeEnd(name)
	}
	return p.End(signal)
}

// Close stops every node that is up. It leaves the files.
func (c *cluster) Close() (err error) {
	for _, name := range c.names() {
		err = errors.Join(err, c.Stop(name))
	}
	return err
}
