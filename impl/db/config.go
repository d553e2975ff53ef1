package db

import (
	"io"
	"math"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
)

// Config tunes a database. Start from DefaultConfig. docs/configuration.md
// explains each field under its key, which is in the method keys below.
type Config struct {
	Clustered, AutomaticLeave bool
	Shards, RegistryShards    int

	SyncInterval                             time.Duration
	Fanout, MaxConcurrency, MaxPagesInFlight int
	LivePush, GuidedPull                     bool
	PinTTL, StrikeWindow                     time.Duration

	CompactionInterval, HoleAlarm time.Duration
	RetentionMaxAge               time.Duration
	RetentionMaxEvents            int
}

// DefaultConfig returns the settings that suit most clusters.
func DefaultConfig() Config {
	n := scheduler.DefaultConfig("")
	return Config{
		Clustered: n.Clustered, Shards: n.Shards, RegistryShards: n.RegistryShards,
		SyncInterval: n.SyncInterval, Fanout: n.Fanout, MaxConcurrency: n.MaxConcurrency,
		MaxPagesInFlight: n.Replica.PageBudget, LivePush: n.Replica.LivePush, GuidedPull: n.Replica.GuidedPull,
		PinTTL: n.Replica.PinTTL, StrikeWindow: n.Replica.StrikeWindow,
		CompactionInterval: n.CompactionInterval, HoleAlarm: n.HoleAlarm,
	}
}

// maxDuration keeps a timer's deadline from overflowing.
const maxDuration = 10 * 365 * 24 * time.Hour

func (c *Config) keys() settings.Fields {
	duration := func(field *time.Duration) settings.Field {
		return settings.Duration(field, time.Millisecond, maxDuration)
	}
	return settings.Fields{
		"cluster.enabled":                  settings.OnOff(&c.Clustered),
		"cluster.automatic_leave":          settings.OnOff(&c.AutomaticLeave),
		"db.main.shard_count":              settings.Number(&c.Shards, 1, scheduler.MaxShards),
		"db.registry.shard_count":          settings.Number(&c.RegistryShards, 1, scheduler.MaxShards),
		"db.aae.interval":                  duration(&c.SyncInterval),
		"db.aae.fanout":                    settings.Number(&c.Fanout, 1, math.MaxInt32),
		"db.aae.max_concurrency":           settings.Number(&c.MaxConcurrency, 1, math.MaxInt32),
		"db.aae.max_pages_in_flight":       settings.Number(&c.MaxPagesInFlight, 1, math.MaxInt32),
		"db.aae.live_push":                 settings.OnOff(&c.LivePush),
		"db.aae.guided_pull":               settings.OnOff(&c.GuidedPull),
		"db.aae.pin_ttl":                   duration(&c.PinTTL),
		"db.aae.strike_window":             duration(&c.StrikeWindow),
		"db.compaction.interval":           duration(&c.CompactionInterval),
		"db.frontier.hole_alarm":           duration(&c.HoleAlarm),
		"db.registry.retention.max_age_ms": settings.Milliseconds(&c.RetentionMaxAge, maxDuration),
		"db.registry.retention.max_events": settings.Number(&c.RetentionMaxEvents, 0, math.MaxInt32),
	}
}

// Set changes the field with a key such as "db.aae.interval".
func (c *Config) Set(key, value string) error { return c.keys().Set("config key", key, value) }

// Load reads lines of the form "key = value", in which "#" starts a comment. Errors refer to the
// file as name. After an error, the Config is unchanged.
func (c *Config) Load(name string, file io.Reader) error {
	loaded := *c
	if err := settings.Read(name, file, loaded.Set); err != nil {
		return err
	}
	*c = loaded
	return nil
}
