package sim

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// settings are the options of a script's first line.
type settings struct {
	node   scheduler.Config
	seed   int
	memory bool // the default tables are in the registry
	// checkReadiness holds a node that starts without its data to catching up before it serves.
	checkReadiness bool
	overlap        bool          // a command does not wait for the one before it
	disk           time.Duration // the longest sync of the log
	lag            time.Duration // the longest wait for Work
}

// defaultSettings are a real node's, scaled down so that a run of a dozen
// writes has trees of several pages and sees its timers fire.
func defaultSettings() settings {
	config := scheduler.DefaultConfig("")
	config.Shards, config.RegistryShards = 1, 0
	config.CompactionInterval, config.HoleAlarm = config.SyncInterval, 3*time.Second
	config.CatchUpTimeout = 0 // the protocol must be safe without it
	r := &config.Replica
	r.Tree.Fanout, r.CacheBytes = 2, 0
	r.RoundTimeout, r.RetryMax = time.Second, 2*time.Second
	return settings{node: config}
}

func (s *settings) options() options {
	r := &s.node.Replica
	return options{
		"seed":      number(&s.seed, 0, math.MaxInt),
		"memory":    toggle(&s.memory),
		"ready":     s.setReadiness,
		"overlap":   toggle(&s.overlap),
		"disk":      duration(&s.disk, 0, time.Second),
		"lag":       duration(&s.lag, 0, time.Second),
		"shards":    number(&s.node.Shards, 1, 16),
		"peers":     number(&s.node.Fanout, 1, MaxNodes),
		"slots":     number(&s.node.MaxConcurrency, 1, 16),
		"push":      toggle(&r.LivePush),
		"guided":    toggle(&r.GuidedPull),
		"fanout":    number(&r.Tree.Fanout, 2, 64),
		"budget":    number(&r.PageBudget, 1, 1<<20),
		"message":   number(&r.MessageBytes, 1, 1<<20),
		"slice":     number(&r.OpsPerStep, 1, 1<<20),
		"unsaved":   number(&r.UnsavedBytes, 1, 1<<30),
		"pin":       duration(&r.PinTTL, time.Second, time.Hour),
		"window":    duration(&r.StrikeWindow, time.Second, time.Hour),
		"retention": number(&r.Retention.MaxEvents, 0, 1<<20),
		"max-age":   duration(&r.Retention.MaxAge, 0, time.Hour),
	}
}

// options maps the names that a command takes to their parsers.
type options map[string]func(string) error

func (o options) parse(given map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		parse, known := o[name]
		if !known {
			return fmt.Errorf("unknown option %q; this command takes: %s", name, listOf(o))
		}
		if err := parse(given[name]); err != nil {
			return fmt.Errorf("option %s: %w", name, err)
		}
	}
	return nil
}

func listOf[T any](names map[string]T) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

func number(into *int, low, high int) func(string) error {
	return func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < low || *into > high {
			return fmt.Errorf("%q is not a number from %d to %d", text, low, high)
		}
		return nil
	}
}

func duration(into *time.Duration, low, high time.Duration) func(string) error {
	return func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err != nil || *into < low || *into > high {
			return fmt.Errorf("%q is not a duration from %s to %s", text, low, high)
		}
		return nil
	}
}

func toggle(into *bool) func(string) error {
	return func(text string) error {
		if *into = text == "on"; !*into && text != "off" {
			return errors.New(`it is either "on" or "off"`)
		}
		return nil
	}
}

func word(into *string) func(string) error {
	return func(text string) error {
		*into = text
		return nil
	}
}
