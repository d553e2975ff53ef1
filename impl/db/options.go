package db

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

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
	wantsNetwork := o.Listen != "" || len(o.Members) > 0
	if wantsNetwork && o.config().Clustered && o.Key == (Key{}) {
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
	c, config := o.config(), scheduler.DefaultConfig(o.Name)
	config.Members = maps.Clone(o.Members)
	config.Clustered = c.Clustered && o.Key != Key{}
	config.Shards, config.RegistryShards = c.Shards, c.RegistryShards
	config.SyncInterval, config.Fanout, config.MaxConcurrency = c.SyncInterval, c.Fanout, c.MaxConcurrency
	config.CompactionInterval, config.HoleAlarm = c.CompactionInterval, c.HoleAlarm
	r := &config.Replica
	r.PageBudget, r.PinTTL, r.StrikeWindow = c.MaxPagesInFlight, c.PinTTL, c.StrikeWindow
	r.LivePush, r.GuidedPull = c.LivePush, c.GuidedPull
	r.Retention = replica.Retention{MaxAge: c.RetentionMaxAge, MaxEvents: c.RetentionMaxEvents}
	return config
}
