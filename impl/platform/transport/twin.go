package transport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// A twin is a second process under the name of one that is running, such as one started on a copy of
// its directory. The first process must answer a challenge to prove that it still runs: a connection that
// merely looks open may belong to a process that has died.

// ErrTwin says that this process is a twin, and must stop.
var ErrTwin = errors.New("a node with this name is already running")

const (
	// challengeTimeout is how long a peer's old connection has to prove itself alive,
	// and so the longest that a restarted peer waits to be admitted.
	challengeTimeout = 1500 * time.Millisecond
	// twinCheckTimeout bounds CheckForTwin, so that a silent address cannot keep a node from starting.
	twinCheckTimeout = 2500 * time.Millisecond
)

// twinError is a refusal that tells the peer to stop.
type twinError struct{ error }

// CheckForTwin gives a node that has just started the chance to learn that it is
// a twin, before it acts. It dials the addresses that its name has had, and waits
// for the first attempt to reach each peer of SetPeers. It returns an ErrTwin,
// or nil. If nobody could tell in time, Config.OnTwin may still be called later.
func (t *Transport) CheckForTwin(ctx context.Context, ownAddrs ...string) error {
	ctx, cancel := context.WithTimeout(ctx, twinCheckTimeout)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	var attempts sync.WaitGroup
	for _, addr := range ownAddrs {
		if addr != "" && addr != t.Addr() {
			// A node refuses its own name, so this connection only tells the younger one to stop.
			attempts.Go(func() { _, _ = t.connect(ctx, addr, t.config.Name) })
		}
	}
	t.mu.RLock()
	for _, d := range t.dialers {
		if !d.former {
			attempts.Go(func() {
				select {
				case <-d.tried:
				case <-ctx.Done():
				}
			})
		}
	}
	t.mu.RUnlock()
	attempts.Wait()
	if cause := context.Cause(t.ctx); errors.Is(cause, ErrTwin) {
		return cause
	}
	return nil
}

// checkSameName refuses a peer with this node's own name. Both ends compare the
// same two hellos, so exactly one of them is told to stop.
func checkSameName(own, peer Hello) error {
	err := fmt.Errorf("both ends are named %q", own.Name)
	if own.Incarnation == peer.Incarnation {
		return err // it has dialled itself
	}
	sameAge := own.Uptime == peer.Uptime
	if own.Uptime > peer.Uptime || (sameAge && own.Incarnation < peer.Incarnation) {
		return twinError{fmt.Errorf("%w, and the one at %s started first", err, own.Addr)}
	}
	return err
}

// checkNewIncarnation refuses a new incarnation of a connected peer, if the present
// one answers a challenge and is the older. Otherwise the new one takes over,
// and the present one, if it lives, is checked when it connects again.
func (t *Transport) checkNewIncarnation(peer Hello) error {
	present := t.sender(peer.Name)
	if present == nil || present.peer.Incarnation == peer.Incarnation {
		return nil
	}
	if uptime, alive := present.challenge(min(challengeTimeout, t.config.Timeout/2)); alive && uptime >= peer.Uptime {
		return twinError{fmt.Errorf("the node %q at %s started first, and has just answered", peer.Name, present.peer.Addr)}
	}
	return nil
}

// stopAsTwin ends all connections for good.
func (t *Transport) stopAsTwin(refusal *RefusedError) {
	err := fmt.Errorf("%w: %w", ErrTwin, refusal)
	if !t.stop(err) {
		return
	}
	t.config.Logger.Error("stopping", "error", err)
	if t.config.OnTwin != nil {
		t.config.OnTwin(err)
	}
}

// challenge asks the process at the other end how long it has run.
func (c *conn) challenge(timeout time.Duration) (uptime time.Duration, answered bool) {
	nonce, answer := rand.Uint64(), make(chan time.Duration, 1)
	c.challenges.Store(nonce, answer)
	defer c.challenges.Delete(nonce)
	c.sendControl(control{kind: challengeFrame, nonce: nonce})
	select {
	case uptime = <-answer:
		return uptime, true
	case <-c.done:
	case <-time.After(timeout):
	}
	return 0, false
}

func (c *conn) receiveControl(frame control) {
	if frame.kind == challengeFrame {
		c.sendControl(control{kind: answerFrame, nonce: frame.nonce, uptime: time.Since(c.started)})
	} else if answer, asked := c.challenges.LoadAndDelete(frame.nonce); asked {
		answer.(chan time.Duration) <- frame.uptime
	}
}

// sendControl queues a control frame ahead of the waiting messages, even if the queue is full.
func (c *conn) sendControl(frame control) {
	head := binary.BigEndian.AppendUint32(nil, frame.kind)
	head = binary.BigEndian.AppendUint64(head, frame.nonce)
	head = binary.BigEndian.AppendUint64(head, uint64(frame.uptime))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queue = append(head, c.queue...)
	c.wakeWriter()
}
