package sim

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
)

// clusterSettings are the options of a script's first line.
type clusterSettings struct {
	config scheduler.Config // of every node, but for its name and members
	seed   int
	memory bool // the default tables are in the registry
	// checkReadiness makes the simulator check that a node which starts without its data catches up
	// before it serves.
	checkReadiness bool
	overlap        bool          // a command does not wait for the one before it
	disk           time.Duration // the longest sync of the log
	lag            time.Duration // the longest wait for Work
}

// defaultSettings are a real node's, scaled down so that a run of a dozen
// writes has trees of several pages and sees its timers fire.
func defaultSettings() clusterSettings {
	config := scheduler.DefaultConfig("")
	config.Shards, config.RegistryShards = 1, 0
	config.CompactionInterval, config.HoleAlarm = config.SyncInterval, 3*time.Second
	config.CatchUpTimeout = 0 // the protocol must be safe without it
	r := &config.Replica
	r.Tree.Fanout, r.CacheBytes = 2, 0
	r.RoundTimeout, r.RetryMax = time.Second, 2*time.Second
	return clusterSettings{config: config}
}

func (s *clusterSettings) fields() settings.Fields {
	r := &s.config.Replica
	return settings.Fields{
		"seed":      settings.Number(&s.seed, 0, math.MaxInt),
		"memory":    settings.OnOff(&s.memory),
		"ready":     settings.OneOf(s.setReadiness, "on", "off", "pretend"),
		"overlap":   settings.OnOff(&s.overlap),
		"disk":      settings.Duration(&s.disk, 0, time.Second),
		"lag":       settings.Duration(&s.lag, 0, time.Second),
		"shards":    settings.Number(&s.config.Shards, 1, 16),
		"peers":     settings.Number(&s.config.Fanout, 1, MaxNodes),
		"slots":     settings.Number(&s.config.MaxConcurrency, 1, 16),
		"push":      settings.OnOff(&r.LivePush),
		"guided":    settings.OnOff(&r.GuidedPull),
		"fanout":    settings.Number(&r.Tree.Fanout, 2, 64),
		"budget":    settings.Number(&r.PageBudget, 1, 1<<20),
		"message":   settings.Number(&r.MessageBytes, 1, 1<<20),
		"slice":     settings.Number(&r.OpsPerStep, 1, 1<<20),
		"unsaved":   settings.Number(&r.UnsavedBytes, 1, 1<<30),
		"archive":   settings.OneOf(s.setArchive, "real", "small"),
		"pin":       settings.Duration(&r.PinTTL, time.Second, time.Hour),
		"window":    settings.Duration(&r.StrikeWindow, time.Second, time.Hour),
		"retention": settings.Number(&r.Retention.MaxEvents, 0, 1<<20),
		"max-age":   settings.Duration(&r.Retention.MaxAge, 0, time.Hour),
	}
}

// setOptions sets the fields that a command takes from the options that it was given.
func setOptions(given map[string]string, fields settings.Fields) error {
	return fields.SetAll("option", given)
}

func listOf[T any](names map[string]T) string {
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

func (s *clusterSettings) setArchive(size string) {
	if size == "small" {
		s.config.Replica.Archive = frontier.SmallestTuning()
	}
}

// setReadiness reads the option "ready". With "pretend" the check is on and the
// nodes do not wait, which shows that the check can fail.
func (s *clusterSettings) setReadiness(text string) {
	s.checkReadiness = text != "off"
	if text == "on" {
		s.config.CatchUpTimeout = scheduler.DefaultConfig("").CatchUpTimeout
	}
}
