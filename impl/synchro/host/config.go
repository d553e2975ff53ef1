package host

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/settings"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// Limits on what clients may give.
const (
	MaxKey   = 4 << 10
	MaxValue = 1 << 20
)

// Config describes a node.
type Config struct {
	Name, Dir string
	Key       transport.Key
	Listen    string // for members; by default a free port on loopback
	Advertise string // by default the address listened on
	Join      string // any member's address, for a node that has yet to fetch its data
	Trace     string // a file to append every step to
	Settings  Settings
	Logger    *slog.Logger
}

// Settings tune a node. The zero value stands for DefaultSettings.
type Settings struct {
	Heartbeat       time.Duration
	LinkTimeout     time.Duration
	SynchroTimeout  time.Duration
	PromotionLag    int
	CheckpointBytes int
}

// DefaultSettings suit a local network.
func DefaultSettings() Settings {
	d := scheduler.DefaultConfig()
	return Settings{
		Heartbeat: d.Heartbeat, LinkTimeout: d.LinkTimeout, SynchroTimeout: d.SynchroTimeout,
		PromotionLag: d.Lag, CheckpointBytes: 32 << 20,
	}
}

// The limits of the settings.
const (
	minDuration = time.Millisecond
	maxDuration = time.Hour
	maxLag      = 1 << 30
)

// Set changes the setting that docs/synchro.md lists under key.
func (s *Settings) Set(key, text string) error {
	return settings.Fields{
		"replication.heartbeat":       settings.Duration(&s.Heartbeat, minDuration, maxDuration),
		"replication.link_timeout":    settings.Duration(&s.LinkTimeout, minDuration, maxDuration),
		"replication.synchro_timeout": settings.Duration(&s.SynchroTimeout, minDuration, maxDuration),
		"replication.promotion_lag":   settings.Number(&s.PromotionLag, 0, maxLag),
		"checkpoint.bytes":            settings.Number(&s.CheckpointBytes, 1, math.MaxInt),
	}.Set("setting", key, text)
}

// check covers the settings that a program has filled in without Set, and how two of them relate.
func (s *Settings) check() error {
	switch {
	case s.Heartbeat < minDuration || s.LinkTimeout/2 < s.Heartbeat || s.LinkTimeout > maxDuration:
		return errors.New("replication.heartbeat must be at least 1ms, and replication.link_timeout from twice that to 1h")
	case s.SynchroTimeout < minDuration || s.SynchroTimeout > maxDuration:
		return errors.New("replication.synchro_timeout must be from 1ms to 1h")
	case s.PromotionLag < 0 || s.PromotionLag > maxLag:
		return errors.New("replication.promotion_lag must be from 0 to 2^30")
	case s.CheckpointBytes <= 0:
		return errors.New("checkpoint.bytes must be positive")
	}
	return nil
}

func (c *Config) check() error {
	if err := datadir.CheckNameAndPath(c.Name, c.Dir); err != nil {
		return err
	}
	if _, _, err := net.SplitHostPort(c.Join); c.Join != "" && err != nil {
		return fmt.Errorf("the address to join must be HOST:PORT: %w", err)
	}
	// The address is stored and replicated, and a failover depends on it.
	if addr := cmp.Or(c.Advertise, c.Listen); addr != "" {
		if host, _, err := net.SplitHostPort(addr); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
			return fmt.Errorf("other members cannot dial %s: give this node's own address with --advertise", addr)
		}
	}
	return c.Settings.check()
}
