package host

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Limits on what clients and operators may give.
const (
	MaxKey   = 4 << 10
	MaxValue = 1 << 20
	MaxName  = 64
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
	d := replica.DefaultSettings()
	return Settings{d.Heartbeat, d.LinkTimeout, d.SynchroTimeout, d.Lag, 32 << 20}
}

// Set changes the setting that docs/synchro.md lists under key.
func (s *Settings) Set(key, text string) error {
	durations := map[string]*time.Duration{
		"replication.heartbeat":       &s.Heartbeat,
		"replication.link_timeout":    &s.LinkTimeout,
		"replication.synchro_timeout": &s.SynchroTimeout,
	}
	numbers := map[string]*int{
		"replication.promotion_lag": &s.PromotionLag,
		"checkpoint.bytes":          &s.CheckpointBytes,
	}
	var err error
	switch {
	case durations[key] != nil:
		if *durations[key], err = time.ParseDuration(text); err != nil {
			return fmt.Errorf("%s: %q is not a duration such as 250ms", key, text)
		}
	case numbers[key] != nil:
		if *numbers[key], err = strconv.Atoi(text); err != nil {
			return fmt.Errorf("%s: %q is not a whole number", key, text)
		}
	default:
		return fmt.Errorf("unknown setting %q; the settings are replication.heartbeat, replication.link_timeout, "+
			"replication.synchro_timeout, replication.promotion_lag and checkpoint.bytes", key)
	}
	return nil
}

func (s *Settings) check() error {
	switch {
	case s.Heartbeat < time.Millisecond || s.LinkTimeout/2 < s.Heartbeat || s.LinkTimeout > time.Hour:
		return errors.New("replication.heartbeat must be at least 1ms, and replication.link_timeout from twice that to 1h")
	case s.SynchroTimeout < time.Millisecond || s.SynchroTimeout > time.Hour:
		return errors.New("replication.synchro_timeout must be from 1ms to 1h")
	case s.PromotionLag < 0 || s.PromotionLag > 1<<30:
		return errors.New("replication.promotion_lag must be from 0 to 2^30")
	case s.CheckpointBytes <= 0:
		return errors.New("checkpoint.bytes must be positive")
	}
	return nil
}

func checkNameAndDir(name, dir string) error {
	if name == "" || len(name) > MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a node's name must be text of 1 to %d bytes, without control characters", MaxName)
	}
	if dir == "" {
		return errors.New("a node needs a data directory")
	}
	return nil
}

func (c *Config) check() error {
	if err := checkNameAndDir(c.Name, c.Dir); err != nil {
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
