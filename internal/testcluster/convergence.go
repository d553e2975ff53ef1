// Package testcluster runs three real nodes as processes on loopback, with a proxy on
// every link, for the demo and the soak test.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/internal/proxy"
)

// ErrBroken says that the nodes broke a promise, as opposed to the lab failing to run them.
var ErrBroken = errors.New("the cluster broke a promise")

// Names are those of the nodes.
var Names = []string{"a", "b", "c"}

// The tables of every node.
const (
	Sets      = "groups"
	Registers = "config"
	Counters  = "hits"
	// Sessions holds registers in the registry, if Options.Registry is set.
	Sessions = "sessions"
)

// nowhere is the target of a link whose node is down. Nothing can listen on port 0.
const nowhere = "127.0.0.1:0"

// Options describe a cluster.
type Options struct {
	Binary   string // tidemark
	Dir      string // empty; it gets the nodes' data, logs and traces
	Settings []string
	Trace    bool
	Registry bool
}

// Cluster is three nodes. Node is safe for concurrent use; the other methods
// are for one goroutine.
type Cluster struct {
	// Links are named as in "a-b", through which a dials b.
	Links proxy.Board

	options Options
	token   string
	mu      sync.Mutex
	running map[string]*Process
}

// Start starts the nodes, and returns once they are healthy.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	c := &Cluster{Links: proxy.Board{}, options: options, running: map[string]*Process{}}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if err := transport.GenerateKeyFile(c.keyFile()); err != nil {
		return err
	}
	if c.token, err = httpapi.EnsureToken(c.TokenFile()); err != nil {
		return err
	}
	for _, from := range Names {
		for _, to := range others(from) {
			if err := c.Links.Add(from + "-" + to + "=127.0.0.1:0," + nowhere); err != nil {
				return err
			}
		}
	}
	for _, name := range Names {
		if err := c.Restart(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range Names {
		if err := c.Node(name).AwaitHealthy(); err != nil {
			return err
		}
	}
	return nil
}

func others(name string) (names []string) {
	for _, other := range Names {
		if other != name {
			names = append(names, other)
		}
	}
	return names
}

func (c *Cluster) path(name string) string { return filepath.Join(c.options.Dir, name) }
func (c *Cluster) keyFile() string         { return c.path("cluster.key") }

// TokenFile holds the token of all three nodes.
func (c *Cluster) TokenFile() string { return c.path(api.TokenFile) }

// DataDir is a node's data directory.
func (c *Cluster) DataDir(name string) string { return c.path(name + ".data") }

func (c *Cluster) traceFile(name string) string { return c.path(name + ".trace") }

// Traces lists the nodes' trace files.
func (c *Cluster) Traces() (paths []string) {
	for _, name := range Names {
		paths = append(paths, c.traceFile(name))
	}
	return paths
}

// Restart starts a node that is down, on whatever its directory holds.
func (c *Cluster) Restart(ctx context.Context, name string) error {
	args := c.arguments(name, c.DataDir(name))
	if c.options.Trace {
		args = append(args, "--trace", c.traceFile(name))
	}
	p, err := startProcess(ctx, c.options.Binary, args, c.path(name+".log"), c.token)
	if err == nil {
		c.route(name, p, p.listen)
	}
	return err
}

// StartTwin starts a second process with the name and flags of a running node, on
// a backup of it. It returns an ErrBroken unless that exits, saying why, before it serves.
func (c *Cluster) StartTwin(ctx context.Context, name string) error {
	dir, err := os.MkdirTemp(c.options.Dir, name+".twin-")
	if err != nil {
		return err
	}
	if err := c.Node(name).Backup(ctx, func(r io.Reader) error { return db.SaveBackup(dir, r) }); err != nil {
		return err
	}
	twin, err := Launch(ctx, c.options.Binary, c.arguments(name, dir), dir+".log")
	if err == nil {
		return errors.Join(fmt.Errorf("%w: a twin of %s serves", ErrBroken, name), twin.End(os.Kill, func() {}))
	}
	if !strings.Contains(err.Error(), db.ErrTwin.Error()) {
		return fmt.Errorf("%w: a twin of %s does not say why it exits: %w", ErrBroken, name, err)
	}
	return nil
}

func (c *Cluster) arguments(name, dir string) []string {
	args := []string{
		"node", "--json", "--name", name, "--data", dir, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0",
		"--cluster-key", c.keyFile(), "--token-file", c.TokenFile(),
		"--table", Sets + "=set", "--table", Registers + "=register", "--table", Counters + "=counter",
	}
	for _, other := range others(name) {
		args = append(args, "--member", other+"="+c.Links[name+"-"+other].Addr())
	}
	for _, setting := range c.options.Settings {
		args = append(args, "--set", setting)
	}
	if c.options.Registry {
		args = append(args, "--table", Sessions+"=register:registry")
	}
	return args
}

func (c *Cluster) route(name string, p *Process, address string) {
	for _, other := range others(name) {
		c.Links[other+"-"+name].Retarget(address)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running[name] = p
}

// Node returns a node's process, or nil while it is down.
func (c *Cluster) Node(name string) *Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.running[name]
}

// Kill is kill -9. It fails if the node had ended by itself.
func (c *Cluster) Kill(name string) error { return c.end(name, os.Kill) }

// Stop shuts a node down, and fails unless that goes well.
func (c *Cluster) Stop(name string) error { return c.end(name, syscall.SIGTERM) }

func (c *Cluster) end(name string, signal os.Signal) error {
	p := c.Node(name)
	if p == nil {
		return nil
	}
	c.route(name, nil, nowhere)
	return p.end(signal)
}

func (c *Cluster) clients() (nodes []*client.Client) {
	for _, name := range Names {
		if p := c.Node(name); p != nil {
			nodes = append(nodes, p.Client)
		}
	}
	return nodes
}

// URLs lists the APIs of the nodes that are up.
func (c *Cluster) URLs() (urls []string) {
	for _, node := range c.clients() {
		urls = append(urls, node.URL())
	}
	return urls
}

// AwaitRest waits until the nodes have converged and truncated all their history.
func (c *Cluster) AwaitRest(ctx context.Context) (client.Survey, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		survey, err := client.TakeSurvey(ctx, c.clients())
		if err != nil || survey.Converged && !slices.ContainsFunc(survey.Nodes, func(n client.Node) bool { return n.Retained > 0 }) {
			return survey, err
		}
		if time.Now().After(deadline) {
			return survey, fmt.Errorf("%w: it is not at rest after %s: %+v", ErrBroken, patience, survey)
		}
	}
}

// Close stops the nodes and the links. It leaves the files.
func (c *Cluster) Close() (err error) {
	for _, name := range Names {
		err = errors.Join(err, c.Stop(name))
	}
	return errors.Join(err, c.Links.Close())
}
