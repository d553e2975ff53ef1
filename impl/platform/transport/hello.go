package transport

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"time"
)

const maxHello = 1 << 20

// Hello is what a node says of itself when it connects.
type Hello struct {
	Name     string            `json:"name"`
	Addr     string            `json:"addr"`
	Protocol string            `json:"protocol"`
	Version  int               `json:"version"`
	Settings map[string]string `json:"settings,omitempty"`
	// Incarnation differs at every start of the node.
	Incarnation string `json:"incarnation"`
	// Uptime is the time since that start.
	Uptime     time.Duration `json:"uptime_ns"`
	MaxMessage int           `json:"max_message"`
	TimeoutMS  uint32        `json:"timeout_ms"`
}

// verdict is each end's answer to the other's hello.
type verdict struct {
	Refused bool   `json:"refused"`
	Reason  string `json:"reason,omitempty"`
	// Twin tells the other end to stop: an older process runs under its name.
	Twin bool `json:"twin,omitempty"`
}

// RefusedError says that two holders of the same key will not talk.
type RefusedError struct {
	By, Peer, Reason string

	self bool // this process has dialled itself
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("node %q refused node %q: %s", e.By, e.Peer, e.Reason)
}

// handshake authenticates raw and exchanges hellos, and closes it on failure.
// want, if not empty, is the name that the other end must have.
func (t *Transport) handshake(ctx context.Context, raw net.Conn, secure *tls.Conn, want string) (*conn, error) {
	ctx, cancel := context.WithTimeout(ctx, t.config.Timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	peer, err := t.greet(secure, want)
	if !stop() {
		err = fmt.Errorf("handshake: %w", ctx.Err())
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return newConn(raw, secure, peer, &t.config, t.started), nil
}

func (t *Transport) greet(c *tls.Conn, want string) (peer Hello, err error) {
	if err := c.Handshake(); err != nil {
		if isKeyMismatch(err) {
			err = fmt.Errorf("%w (%w)", ErrWrongKey, err)
		}
		return peer, err
	}
	own := t.hello()
	if err := exchange(c, own, &peer); err != nil {
		return peer, err
	}
	var ours, theirs verdict
	if err := t.checkPeer(own, peer, want); err != nil {
		_, twin := errors.AsType[twinError](err)
		ours = verdict{Refused: true, Reason: err.Error(), Twin: twin}
	}
	err = exchange(c, ours, &theirs)
	switch {
	case theirs.Twin:
		refusal := &RefusedError{By: peer.Name, Peer: own.Name, Reason: theirs.Reason}
		t.stopAsTwin(refusal)
		err = refusal
	case ours.Refused:
		err = &RefusedError{By: own.Name, Peer: peer.Name, Reason: ours.Reason, self: peer.Incarnation == own.Incarnation}
	case theirs.Refused:
		err = &RefusedError{By: peer.Name, Peer: own.Name, Reason: theirs.Reason}
	}
	return peer, err
}

// isKeyMismatch recognises a rejected certificate at either end. crypto/tls
// reports the other end's alert as a net.OpError with this Op.
func isKeyMismatch(err error) bool {
	_, rejected := errors.AsType[*tls.CertificateVerificationError](err)
	op, ok := errors.AsType[*net.OpError](err)
	return rejected || (ok && op.Op == "remote error")
}

func (t *Transport) hello() Hello {
	c := &t.config
	h := Hello{
		Name: c.Name, Addr: c.Advertise, Protocol: c.Protocol, Version: c.Version,
		Incarnation: t.incarnation, Uptime: time.Since(t.started),
		MaxMessage: c.MaxMessage, TimeoutMS: uint32(c.Timeout.Milliseconds()),
	}
	if c.Settings != nil {
		h.Settings = c.Settings()
	}
	return h
}

func (t *Transport) checkPeer(own, peer Hello, want string) error {
	if err := checkName(peer.Name); err != nil {
		return err
	}
	switch {
	case want != "" && peer.Name != want && peer.Name != own.Name:
		return fmt.Errorf("the address of %q leads to %q", want, peer.Name)
	case peer.Protocol != own.Protocol || peer.Version != own.Version:
		return fmt.Errorf("%q speaks protocol %s version %d, but %q speaks %s version %d",
			own.Name, own.Protocol, own.Version, peer.Name, peer.Protocol, peer.Version)
	}
	for _, key := range slices.Sorted(maps.Keys(own.Settings)) {
		if value, ok := peer.Settings[key]; ok && value != own.Settings[key] {
			return fmt.Errorf("%s is %s at %q, but %s at %q", key, own.Settings[key], own.Name, value, peer.Name)
		}
	}
	// This comes after the checks above: only a node of the same cluster can be a twin.
	if peer.Name == own.Name {
		return checkSameName(own, peer)
	}
	if t.config.Admit != nil {
		if err := t.config.Admit(peer); err != nil {
			return err
		}
	}
	return t.checkNewIncarnation(peer)
}

// exchange sends ours while it reads theirs, so that neither end waits for
// room in the other's buffer.
func exchange[T Hello | verdict](c io.ReadWriter, ours T, theirs *T) error {
	out, err := json.Marshal(ours)
	if err != nil {
		return err
	}
	sent := make(chan error, 1)
	go func() {
		_, err := c.Write(appendFrame(nil, out))
		sent <- err
	}()
	in, err := readFrame(c, maxHello, func(control) {})
	if err == nil {
		err = json.Unmarshal(in, theirs)
	}
	if err != nil {
		return fmt.Errorf("hello: %w", err)
	}
	return <-sent
}
