package transport

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"
	"unicode/utf8"
)

// MaxName is the longest node name, in bytes.
const MaxName = 255

const (
	defaultMaxMessage = 64 << 20
	defaultQueueBytes = 64 << 20
	defaultTimeout    = 5 * time.Second

	maxMessageLimit = 1 << 30
)

// Config describes the local node. Name, Key and Protocol are required.
type Config struct {
	Name string
	Key  Key
	// Addr is where to listen; by default a free port on loopback.
	Addr string
	// Advertise is the address told to peers; by default the one listened on.
	Advertise string

	// A peer with another Protocol or Version is refused.
	Protocol string
	Version  int
	// Settings, if set, is called for each hello. A peer is refused if it has
	// another value for one of these keys; a key that one side lacks is fine.
	Settings func() map[string]string
	// Admit, if set, may refuse a peer for a further reason, which both log.
	Admit func(peer Hello) error

	// OnConnect is called once Send can reach a peer, before any message
	// from it is handled, and again whenever Send moves to another connection:
	// what was queued on the old one is lost. Calls run one at a time, may use
	// Send and SetPeers, and must not block.
	OnConnect func(peer Hello)
	// OnTwin, if set, is called once with an ErrTwin if this process learns that
	// an older one runs under its name. The transport has stopped by then. It
	// must not call Close.
	OnTwin func(error)

	// MaxMessage is the largest message, in bytes; by default 64 MiB.
	MaxMessage int
	// QueueBytes bounds what waits for one peer, besides the batch being
	// written; by default 64 MiB. An empty queue takes any one message.
	QueueBytes int
	// Timeout bounds a handshake, and the silence after which a connection is
	// dead; by default 5 s.
	Timeout time.Duration
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

func (c Config) withDefaults() (Config, error) {
	c.Addr = cmp.Or(c.Addr, "127.0.0.1:0")
	c.MaxMessage = cmp.Or(c.MaxMessage, defaultMaxMessage)
	c.QueueBytes = cmp.Or(c.QueueBytes, defaultQueueBytes)
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	switch {
	case c.Key == Key{}:
		return c, errors.New("no cluster key was given")
	case c.Protocol == "":
		return c, errors.New("no protocol name was given")
	case c.MaxMessage < 0 || c.MaxMessage > maxMessageLimit:
		return c, fmt.Errorf("the message limit must be from 1 to %d bytes", maxMessageLimit)
	case c.QueueBytes < 0 || c.Timeout < 0:
		return c, errors.New("the queue size and the timeout must be positive")
	}
	return c, checkName(c.Name)
}

func checkName(name string) error {
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) {
		return fmt.Errorf("a node's name must be 1 to %d bytes of UTF-8", MaxName)
	}
	return nil
}
