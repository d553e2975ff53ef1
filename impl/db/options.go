package db

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

// Key is the secret that the members of a cluster share.
type Key = transport.Key

// NewKey returns a random key.
func NewKey() Key { return transport.NewKey() }

// LoadKey reads a file that "tidemark keygen" wrote.
func LoadKey(path string) (Key, error) { return transport.LoadKey(path) }

// Options say who a database is. Only Name is required.
type Options struct {
	// Name is unique in the cluster. A directory keeps its name for life.
	Name string

	// Key makes the database a member of a cluster. Without one it is on its
	// own and opens no port, but may be given a key at a later start.
	Key Key
	// Listen is where the members connect; by default a free port on loopback.
	Listen string
	// Advertise is the address passed on to members that list none for this
	// one; by default the one listened on.
	Advertise string
	// Members, by name and address, are added to the stored membership once they
	// have answered. One is enough to join a cluster.
	Members map[string]string

	// Config defaults to DefaultConfig().
	Config *Config
	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// Trace names a file that every step is appended to, for "tidemark trace check".
	Trace string
	// Observe is told of every Event, in order. It runs under the database's
	// lock, so it must be quick and must not call the database.
	Observe func(Event)
}

func (o *Options) config() Config {
	if o.Config == nil {
		return DefaultConfig()
	}
	return *o.Config
}

func (o *Options) validate() error {
	if o.Key == (Key{}) && o.config().Clustered && (o.Listen != "" || len(o.Members) > 0) {
		return errors.New("a database that listens or has members needs a cluster key")
	}
	if _, _, err := net.SplitHostPort(o.Advertise); err != nil && o.Advertise != "" {
		return fmt.Errorf("the advertised address: %w", err)
	}
	for name, address := range o.Members {
		if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
			return fmt.Errorf("member %q: %w", name, err)
		}
	}
	config := o.schedulerConfig()
	return config.Validate()
}

func (o *Options) schedulerConfig() scheduler.Config {
	c, n := o.config(), scheduler.DefaultConfig(o.Name)
	n.Members, n.Clustered = maps.Clone(o.Members), c.Clustered && o.Key != Key{}
	n.Shards, n.RegistryShards = c.Shards, c.RegistryShards
	n.SyncInterval, n.Fanout, n.MaxConcurrency = c.SyncInterval, c.Fanout, c.MaxConcurrency
	n.CompactionInterval, n.HoleAlarm = c.CompactionInterval, c.HoleAlarm
	r := &n.Replica
	r.PageBudget, r.PinTTL, r.StrikeWindow = c.MaxPagesInFlight, c.PinTTL, c.StrikeWindow
	r.LivePush, r.GuidedPull = c.LivePush, c.GuidedPull
	r.Retention = replica.Retention{MaxAge: c.RetentionMaxAge, MaxEvents: c.RetentionMaxEvents}
	return n
}
