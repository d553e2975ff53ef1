package transport

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	minBackoff = 20 * time.Millisecond
	maxBackoff = time.Second
	// A former peer that has been away for goneAfter is dialled only once every goneBackoff.
	goneAfter   = 10 * time.Minute
	goneBackoff = 30 * time.Second
)

type dialer struct {
	addr   string
	former bool
	tried  chan struct{} // closed when the first attempt has ended, either way
	cancel context.CancelFunc
}

// SetPeers replaces the peers, by name and address, that this node keeps
// dialling. Its own name and empty addresses are skipped. Failures to reach the
// peers named as former are not logged, and after a while those are dialled seldom.
// Nodes that are not listed may still dial in; Config.Admit decides on those.
func (t *Transport) SetPeers(addrs map[string]string, former ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	for name, d := range t.dialers {
		if addrs[name] != d.addr {
			d.cancel()
			delete(t.dialers, name)
		}
	}
	for name, addr := range addrs {
		if name == t.config.Name || addr == "" {
			continue
		}
		if t.dialers[name] == nil {
			ctx, cancel := context.WithCancel(t.ctx)
			d := &dialer{addr: addr, tried: make(chan struct{}), cancel: cancel}
			t.dialers[name] = d
			t.running.Go(func() { t.redial(ctx, name, d) })
		}
		t.dialers[name].former = slices.Contains(former, name)
	}
}

func (t *Transport) redial(ctx context.Context, name string, d *dialer) {
	tried := sync.OnceFunc(func() { close(d.tried) })
	defer tried()
	awaySince := time.Now()
	for backoff := minBackoff; ctx.Err() == nil; backoff = min(2*backoff, maxBackoff) {
		c, err := t.connect(ctx, d.addr, name)
		tried()
		if err == nil {
			start := time.Now()
			t.attach(c)
			t.serve(ctx, c)
			awaySince = time.Now()
			if time.Since(start) > maxBackoff {
				backoff = minBackoff
			}
		} else if !t.isFormer(d) {
			t.logFailure(ctx, "cannot connect to peer", name+" at "+d.addr, err)
		}
		sleep(ctx, backoff/2+rand.N(backoff/2))
		if time.Since(awaySince) > goneAfter && t.isFormer(d) {
			sleep(ctx, goneBackoff)
		}
	}
}

func (t *Transport) isFormer(d *dialer) bool {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return d.former
}

// Dial connects once to a node whose name is not known yet, and returns its
// hello. Send then reaches it by name; SetPeers makes the link outlast a failure.
func (t *Transport) Dial(ctx context.Context, addr string) (Hello, error) {
	t.mu.Lock()
	if t.ctx.Err() != nil {
		t.mu.Unlock()
		return Hello{}, ErrClosed
	}
	t.running.Add(1)
	t.mu.Unlock()
	defer t.running.Done()

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	c, err := t.connect(ctx, addr, "")
	if err != nil {
		return Hello{}, err
	}
	t.attach(c)
	t.running.Go(func() { t.serve(t.ctx, c) })
	return c.peer, nil
}

func (t *Transport) connect(ctx context.Context, addr, name string) (*conn, error) {
	raw, err := (&net.Dialer{Timeout: t.config.Timeout}).DialContext(ctx, "tcp", addr)
	if err != nil {
		return nil, err
	}
	return t.handshake(ctx, raw, tls.Client(raw, t.tls), name)
}
