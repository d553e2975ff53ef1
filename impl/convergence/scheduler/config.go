package scheduler

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
)

// Limits on a node's configuration.
const (
	MaxShards   = 1024
	MaxNameSize = 100 // of a node or a table, in bytes
)

// Config describes a node.
type Config struct {
	Name string
	// Address is where others can reach this node. It is only passed on.
	Address string
	// Members, by name and address, are members for this run, and are stored once
	// they have answered. One that has left stays out until it comes back by itself.
	Members map[string]string
	// Clustered is false for a node that is known to be alone.
	Clustered bool

	// All members must have the same numbers of shards.
	Shards, RegistryShards int
	// Replica applies to every shard, but its Retention only to the registry's.
	Replica replica.Config

	// SyncInterval is how often anti-entropy starts rounds with the next members (rule S12).
	SyncInterval time.Duration
	// Fanout is the number of members that each interval syncs with.
	Fanout int
	// MaxConcurrency limits the rounds with any one member, so that a dead member cannot take another's
	// turn. It also limits the snapshots being fetched.
	MaxConcurrency int
	// CompactionInterval is how often every shard truncates its history and is checkpointed.
	CompactionInterval time.Duration
	// HoleAlarm is how long an operation may be held before an alarm names it.
	HoleAlarm time.Duration
	// SilenceAlarm is how long a member may be silent before an alarm names it.
	SilenceAlarm time.Duration
	// CatchUpTimeout is how long a shard that starts without its data waits for
	// members that do not answer. At zero it serves at once, as the specification
	// allows, which is for simulations of the protocol alone.
	CatchUpTimeout time.Duration
	// LogBacklog is how many bytes may wait for the log before writers do.
	LogBacklog int
}

// DefaultConfig returns the settings of a real node.
func DefaultConfig(name string) Config {
	return Config{
		Name:               name,
		Clustered:          true,
		Shards:             16,
		RegistryShards:     16,
		Replica:            replica.DefaultConfig(),
		SyncInterval:       500 * time.Millisecond,
		Fanout:             3,
		MaxConcurrency:     3,
		CompactionInterval: time.Second,
		HoleAlarm:          5 * time.Minute,
		SilenceAlarm:       30 * time.Second,
		CatchUpTimeout:     3 * time.Second,
		LogBacklog:         16 << 20,
	}
}

// Validate reports what is wrong with the configuration.
func (c *Config) Validate() error {
	errs := []error{validName("node", c.Name), c.Replica.Tree.Validate()}
	for name := range c.Members {
		errs = append(errs, validName("member", name))
	}
	if c.Shards < 1 || c.Shards > MaxShards || c.RegistryShards < 0 || c.RegistryShards > MaxShards {
		errs = append(errs, fmt.Errorf("a shard count must be from 1 to %d", MaxShards))
	}
	if !c.Clustered && len(c.Members) > 0 {
		errs = append(errs, errors.New("a node with clustering off can have no members"))
	}
	r := &c.Replica
	leastCount := min(c.Fanout, c.MaxConcurrency, c.LogBacklog, r.PageBudget, r.MessageBytes, r.OpsPerStep, r.UnsavedBytes)
	leastDuration := min(c.SyncInterval, c.CompactionInterval, c.HoleAlarm, c.SilenceAlarm,
		r.RoundTimeout, r.PinTTL, r.StrikeWindow, r.RetryMin, r.RetryMax)
	if leastCount <= 0 || leastDuration <= 0 {
		errs = append(errs, errors.New("intervals, budgets and limits must be positive"))
	}
	return errors.Join(errs...)
}

// ErrBadName refuses the name of a node or a table.
var ErrBadName = errors.New("bad name")

func validName(of, name string) error {
	if name == "" || len(name) > MaxNameSize || !utf8.ValidString(name) {
		return fmt.Errorf("%w: a %s's name must be 1 to %d bytes of UTF-8", ErrBadName, of, MaxNameSize)
	}
	return nil
}
