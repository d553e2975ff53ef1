package replica

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/mst"
)

// Config tunes a replica. No setting can make it lose data.
type Config struct {
	Tree       mst.Options
	Standalone bool // clustering is off, so an empty member list is the truth
	Retention  Retention

	LivePush   bool
	GuidedPull bool
	PageBudget int // pages that a round pulls before it is capped

	RoundTimeout time.Duration // without an answer
	PinTTL       time.Duration
	StrikeWindow time.Duration
	RetryMin     time.Duration // between requests for a snapshot, doubling
	RetryMax     time.Duration

	// MessageBytes is where a guided push, a page answer or a snapshot chunk is cut.
	MessageBytes int
	// OpsPerStep bounds one call of Work, in operations, so that no shard hogs its driver.
	OpsPerStep int
	// UnsavedBytes is how much may wait in memory before a checkpoint is urgent.
	UnsavedBytes int
	// CacheBytes is how much of the stored tree stays in memory.
	CacheBytes int
}

// DefaultConfig returns the settings of a real node.
func DefaultConfig() Config {
	return Config{
		LivePush:     true,
		GuidedPull:   true,
		PageBudget:   2048,
		RoundTimeout: 5 * time.Second,
		PinTTL:       2 * time.Minute,
		StrikeWindow: 2 * time.Minute,
		RetryMin:     500 * time.Millisecond,
		RetryMax:     30 * time.Second,
		MessageBytes: 1 << 20,
		OpsPerStep:   1024,
		UnsavedBytes: 4 << 20,
		CacheBytes:   2 << 20,
	}
}
