package db

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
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

// setter parses a value into a field. Its error says what it takes.
type setter func(value string) error

func (c *Config) keys() map[string]setter {
	return map[string]setter{
		"cluster.enabled":                  onOff(&c.Clustered),
		"cluster.automatic_leave":          onOff(&c.AutomaticLeave),
		"db.main.shard_count":              number(&c.Shards, 1, scheduler.MaxShards),
		"db.registry.shard_count":          number(&c.RegistryShards, 1, scheduler.MaxShards),
		"db.aae.interval":                  duration(&c.SyncInterval),
		"db.aae.fanout":                    number(&c.Fanout, 1, math.MaxInt32),
		"db.aae.max_concurrency":           number(&c.MaxConcurrency, 1, math.MaxInt32),
		"db.aae.max_pages_in_flight":       number(&c.MaxPagesInFlight, 1, math.MaxInt32),
		"db.aae.live_push":                 onOff(&c.LivePush),
		"db.aae.guided_pull":               onOff(&c.GuidedPull),
		"db.aae.pin_ttl":                   duration(&c.PinTTL),
		"db.aae.strike_window":             duration(&c.StrikeWindow),
		"db.compaction.interval":           duration(&c.CompactionInterval),
		"db.frontier.hole_alarm":           duration(&c.HoleAlarm),
		"db.registry.retention.max_age_ms": milliseconds(&c.RetentionMaxAge),
		"db.registry.retention.max_events": number(&c.RetentionMaxEvents, 0, math.MaxInt32),
	}
}

// Set changes the field with a key such as "db.aae.interval".
func (c *Config) Set(key, value string) error {
	keys := c.keys()
	set := keys[key]
	if set == nil {
		return fmt.Errorf("unknown config key %.80q; the keys are %s", key, strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
	}
	if err := set(value); err != nil {
		return fmt.Errorf("%s must be %w, not %.80q", key, err, value)
	}
	return nil
}

// Load reads lines of the form "key = value", in which "#" starts a comment.
// name is for errors. After one, the Config is as it was.
func (c *Config) Load(name string, file io.Reader) error {
	loaded, setAt := *c, map[string]int{}
	lines, at := bufio.NewScanner(file), 1
	for ; lines.Scan(); at++ {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		setting, _, _ := strings.Cut(line, "#")
		key, value, complete := strings.Cut(setting, "=")
		var err error
		switch key = strings.TrimSpace(key); {
		case strings.Contains(line, "\r"): // or a comment would swallow the file
			err = errors.New("lines must end in LF or CRLF, not in CR alone")
		case key == "" && !complete:
		case !complete:
			err = fmt.Errorf("expected KEY = VALUE in UTF-8, found %.80q", key)
		case setAt[key] > 0:
			err = fmt.Errorf("%s is already set on line %d", key, setAt[key])
		default:
			setAt[key], err = at, loaded.Set(key, strings.Trim(strings.TrimSpace(value), `"`))
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, at, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s:%d: %w", name, at, err)
	}
	*c = loaded
	return nil
}

func onOff(field *bool) setter {
	return func(value string) error {
		switch strings.ToLower(value) {
		case "on", "true":
			*field = true
		case "off", "false":
			*field = false
		default:
			return errors.New("on or off")
		}
		return nil
	}
}

func number[N int | int64](field *N, least, most N) setter {
	return func(value string) error {
		n, err := strconv.ParseInt(value, 10, 64)
		if err != nil || n < int64(least) || n > int64(most) {
			return fmt.Errorf("a whole number from %d to %d", least, most)
		}
		*field = N(n)
		return nil
	}
}

// maxDuration keeps a timer's deadline from overflowing.
const maxDuration = 10 * 365 * 24 * time.Hour

func milliseconds(field *time.Duration) setter {
	return func(value string) error {
		n := field.Milliseconds()
		err := number(&n, 0, maxDuration.Milliseconds())(value)
		*field = time.Duration(n) * time.Millisecond
		return err
	}
}

func duration(field *time.Duration) setter {
	return func(value string) error {
		d, err := time.ParseDuration(value)
		if err != nil || d < time.Millisecond || d > maxDuration {
			return errors.New("a duration from 1ms to ten years, such as 500ms or 2m")
		}
		*field = d
		return nil
	}
}
