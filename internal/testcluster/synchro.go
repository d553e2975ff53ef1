package testcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
)

// Synchro is a set of nodes that grows and shrinks. Client is safe for concurrent
// use; the other methods are for one goroutine.
type Synchro struct {
	*cluster
	// Advertise gives the address of each node that is reached through a proxy.
	Advertise map[string]string

	listen map[string]string // the address that a node keeps across restarts
}

// NewSynchro makes a cluster's key and token, and starts no node.
func NewSynchro(options Options) (*Synchro, error) {
	base, err := newCluster(options)
	return &Synchro{cluster: base, Advertise: map[string]string{}, listen: map[string]string{}}, err
}

// Client returns a client of the node's latest process.
func (c *Synchro) Client(name string) SynchroClient {
	return SynchroClient{c.process(name).started.HTTP, c.token}
}

// Address is where the node's latest process listens for members.
func (c *Synchro) Address(name string) string { return c.process(name).started.Listen }

// Start runs a node on whatever its directory holds, and returns once it serves.
// It joins through the named member, if one is named. The first node founds the cluster.
func (c *Synchro) Start(name, through string) error {
	if _, err := os.Stat(c.DataDir(name)); len(c.latest) == 0 && errors.Is(err, fs.ErrNotExist) {
		if err := datadir.Init(c.DataDir(name), name); err != nil {
			return err
		}
	}
	args := append([]string{"synchro", "node"}, c.commonFlags(name, c.DataDir(name), cmp.Or(c.listen[name], anyPort))...)
	if through != "" {
		args = append(args, "--join", cmp.Or(c.Advertise[through], c.Address(through)))
	}
	if address := c.Advertise[name]; address != "" {
		args = append(args, "--advertise", address)
	}
	p, err := c.start(context.Background(), name, args)
	if err != nil {
		return err
	}
	p.disconnect = synchroHTTP.CloseIdleConnections
	c.listen[name] = p.started.Listen
	return nil
}

// Move gives a node a new address from its next start on.
func (c *Synchro) Move(name string) { delete(c.listen, name) }

// Retry repeats a call on a node until it succeeds.
func (c *Synchro) Retry(ctx context.Context, name string, call func(context.Context, SynchroClient) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var last error
	err := Poll(ctx, 10*time.Millisecond, func() (bool, error) {
		last = call(ctx, c.Client(name))
		return last == nil, nil
	})
	if err != nil {
		return c.process(name).failure("kept failing a call", errors.Join(last, err))
	}
	return nil
}

// AwaitVoter waits until a node knows itself a voter, and knows who leads.
func (c *Synchro) AwaitVoter(ctx context.Context, name string) error {
	return c.Retry(ctx, name, func(ctx context.Context, client SynchroClient) error {
		s, err := client.Status(ctx)
		if err == nil && (s.Leader == "" || (s.Role != "voter" && s.Role != "leader")) {
			err = fmt.Errorf("its status is %+v", s)
		}
		return err
	})
}
