// Package lab runs "tidemark synchro node" as real processes on loopback, for
// the history check, the benchmark and the tests of operators' mistakes.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/impl/synchro/host"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// patience bounds Retry, generously, for a machine that is busy.
const patience = 2 * time.Minute

const keyFile = "cluster.key"

// Options describe a cluster.
type Options struct {
	Binary    string // tidemark
	Dir       string // gets the nodes' data, logs and traces
	Settings  []string
	Trace     bool
	Advertise map[string]string // by name, for nodes that are reached through a proxy
}

// Cluster is a set of named nodes. Client is safe for concurrent use; the other
// methods are for one goroutine.
type Cluster struct {
	options Options
	token   string

	mu    sync.Mutex
	nodes map[string]*process
}

// process is a node's latest run.
type process struct {
	*testcluster.Child
	down  bool
	moved bool // its next run listens elsewhere
}

// New makes a cluster's key and token, and starts no node.
func New(options Options) (*Cluster, error) {
	c := &Cluster{options: options, nodes: map[string]*process{}}
	var err error
	c.token, err = httpapi.EnsureToken(c.path(api.TokenFile))
	return c, errors.Join(err, transport.GenerateKeyFile(c.path(keyFile)))
}

func (c *Cluster) path(name string) string { return filepath.Join(c.options.Dir, name) }

// DataDir is a node's data directory.
func (c *Cluster) DataDir(name string) string { return c.path(name + ".data") }

func (c *Cluster) traceFile(name string) string { return c.path(name + ".ndjson") }

// Traces lists the trace of every node that has run.
func (c *Cluster) Traces() (paths []string) {
	for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
		paths = append(paths, c.traceFile(name))
	}
	return paths
}

// Client returns a client of the node's latest process.
func (c *Cluster) Client(name string) Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Client{c.nodes[name].Started.HTTP, c.token}
}

// Start runs a node on whatever its directory holds, and returns once it serves.
// It joins through the named member, if one is named. The first node founds the cluster.
func (c *Cluster) Start(name, through string) error {
	if _, err := os.Stat(c.DataDir(name)); len(c.nodes) == 0 && errors.Is(err, fs.ErrNotExist) {
		if err := host.Init(c.DataDir(name), name); err != nil {
			return err
		}
	}
	listen := "127.0.0.1:0"
	if old := c.nodes[name]; old != nil && !old.moved {
		listen = old.Started.Listen
	}
	args := []string{
		"synchro", "node", "--json", "--name", name, "--data", c.DataDir(name), "--listen", listen,
		"--http", "127.0.0.1:0", "--cluster-key", c.path(keyFile), "--token-file", c.path(api.TokenFile),
	}
	if through != "" {
		args = append(args, "--join", cmp.Or(c.options.Advertise[through], c.nodes[through].Started.Listen))
	}
	if addr := c.options.Advertise[name]; addr != "" {
		args = append(args, "--advertise", addr)
	}
	if c.options.Trace {
		args = append(args, "--trace", c.traceFile(name))
	}
	for _, setting := range c.options.Settings {
		args = append(args, "--set", setting)
	}
	child, err := testcluster.Launch(context.Background(), c.options.Binary, args, c.path(name+".log"))
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.nodes[name] = &process{Child: child}
	return nil
}

// Move gives a node a new address from its next start on.
func (c *Cluster) Move(name string) { c.nodes[name].moved = true }

// Kill is kill -9. It fails if the node had ended by itself.
func (c *Cluster) Kill(name string) error { return c.end(name, os.Kill) }

// Stop shuts a node down, and fails unless that goes well.
func (c *Cluster) Stop(name string) error { return c.end(name, os.Interrupt) }

// Close stops every node that is up. It leaves the files.
func (c *Cluster) Close() (err error) {
	for name := range c.nodes {
		err = errors.Join(err, c.Stop(name))
	}
	return err
}

func (c *Cluster) end(name string, signal os.Signal) error {
	p := c.nodes[name]
	if p.down {
		return nil
	}
	p.down = true
	return p.End(signal, web.CloseIdleConnections)
}

// Retry repeats a call on a node until it succeeds.
func (c *Cluster) Retry(ctx context.Context, name string, call func(context.Context, Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := call(ctx, c.Client(name))
		if err == nil {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return c.nodes[name].Failure("did not get there", errors.Join(err, ctx.Err()))
		}
	}
}

// AwaitVoter waits until a node knows itself a voter, and knows who leads.
func (c *Cluster) AwaitVoter(ctx context.Context, name string) error {
	return c.Retry(ctx, name, func(ctx context.Context, client Client) error {
		s, err := client.Status(ctx)
		if err == nil && (s.Leader == "" || (s.Role != "voter" && s.Role != "leader")) {
			err = fmt.Errorf("its status is %+v", s)
		}
		return err
	})
}
