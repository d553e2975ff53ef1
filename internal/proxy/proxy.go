// Package proxy forwards TCP connections over links that can be cut and
// healed, to partition a cluster that runs on one machine.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// State is what a link does with traffic.
type State string

// The states of a link.
const (
	Open    State = "open"    // forwards
	Cut     State = "cut"     // closes every connection
	Stalled State = "stalled" // keeps connections and forwards nothing, like a pulled cable
)

// Nowhere is the target for a link whose node is down. Nothing can listen on port 0.
const Nowhere = "127.0.0.1:0"

const acceptRetry = 20 * time.Millisecond

// Link forwards from a loopback address to a target. It is safe for concurrent use.
type Link struct {
	listener net.Listener
	running  sync.WaitGroup
	rate     atomic.Int64 // in bytes a second, or 0

	mu       sync.Mutex
	target   string
	state    State
	epoch    context.Context // ends at each Cut and Heal, which closes the connections made during it
	endEpoch context.CancelFunc
	closed   bool
}

// Listen starts an open link from addr, which must be on loopback, to target.
func Listen(addr, target string) (*Link, error) {
	local, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, err
	}
	if !local.IP.IsLoopback() {
		return nil, fmt.Errorf("the proxy listens on loopback only, not on %q", addr)
	}
	if _, _, err := net.SplitHostPort(target); err != nil {
		return nil, err
	}
	l := &Link{target: target, state: Open}
	l.listener, err = net.ListenTCP("tcp", local)
	if err != nil {
		return nil, err
	}
	l.epoch, l.endEpoch = context.WithCancel(context.Background())
	l.running.Go(l.acceptLoop)
	return l, nil
}

// Addr returns the address to dial in place of the target.
func (l *Link) Addr() string { return l.listener.Addr().String() }

// Target returns the address forwarded to.
func (l *Link) Target() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.target
}

// Retarget forwards new connections elsewhere, as when a node restarts on another port.
func (l *Link) Retarget(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.target = target
}

// State returns the link's state.
func (l *Link) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state
}

// Cut closes the link's connections, and closes each new one at once until Heal.
func (l *Link) Cut() { l.set(Cut) }

// Stall silently discards all traffic until Heal.
func (l *Link) Stall() { l.set(Stalled) }

// Heal forwards again. Stalled connections have lost bytes, so it closes them.
func (l *Link) Heal() { l.set(Open) }

// Throttle limits each direction of each connection to so many bytes a second. Zero lifts the limit.
func (l *Link) Throttle(bytesPerSecond int) { l.rate.Store(int64(bytesPerSecond)) }

func (l *Link) set(state State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed || state == l.state {
		return
	}
	l.state = state
	if state != Stalled {
		l.endEpoch()
		l.epoch, l.endEpoch = context.WithCancel(context.Background())
	}
}

// Close ends the link and its connections.
func (l *Link) Close() error {
	l.mu.Lock()
	l.closed, l.state = true, Cut
	l.endEpoch()
	l.mu.Unlock()
	err := l.listener.Close()
	l.running.Wait()
	return err
}

func (l *Link) acceptLoop() {
	for {
		client, err := l.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptRetry)
		default:
			l.running.Go(func() { l.forward(client) })
		}
	}
}

func (l *Link) forward(client net.Conn) {
	l.mu.Lock()
	epoch, state := l.epoch, l.state
	l.mu.Unlock()
	ctx, cancel := context.WithCancel(epoch)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	if state == Stalled {
		_, _ = io.Copy(io.Discard, client)
	}
	if state != Open {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", l.Target())
	if err != nil {
		return // the client sees its connection close
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	var both sync.WaitGroup
	both.Go(func() { l.pump(epoch, server, client) })
	l.pump(epoch, client, server)
	both.Wait()
}

// pump copies one direction of a connection, and then closes that direction.
// A stalled link holds the close back too.
func (l *Link) pump(epoch context.Context, to, from net.Conn) {
	_, _ = io.Copy(gate{l, epoch, to}, from)
	if l.State() == Stalled {
		<-epoch.Done()
	}
	_ = to.(*net.TCPConn).CloseWrite()
}

// gate passes bytes only if the link has been open ever since the connection was made.
type gate struct {
	link  *Link
	epoch context.Context
	to    io.Writer
}

func (g gate) Write(p []byte) (int, error) {
	if rate := g.link.rate.Load(); rate > 0 {
		select {
		case <-time.After(time.Duration(len(p)) * time.Second / time.Duration(rate)):
		case <-g.epoch.Done():
		}
	}
	if g.link.State() == Open && g.epoch.Err() == nil {
		return g.to.Write(p)
	}
	return len(p), nil
}
