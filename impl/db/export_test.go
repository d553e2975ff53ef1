package db

import (
	"context"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// OpenOn is Open with the log on another file system.
func OpenOn(fsys vfs.FS, dir string, options Options) (*DB, error) {
	return openDir(fsys, dir, options)
}

// Waits counts the waits for operations that are under way.
func Waits(d *DB) int {
	d.lock()
	defer d.unlock()
	return len(d.waits)
}

// WaitApplied waits until a write, which may be another member's, is applied at d.
func WaitApplied(ctx context.Context, d *DB, write Receipt) error {
	op := write.internal()
	return d.waitApplied(ctx, op.Shard, []frontier.Dot{op.Dot})
}

// Views counts the reads of large cells that are under way.
func Views(d *DB) int {
	d.lock()
	defer d.unlock()
	return len(d.views)
}

// Dialled counts the nodes that a member keeps dialling.
func Dialled(d *DB) int {
	d.lock()
	defer d.unlock()
	return len(d.scheduler.Addresses()) + len(d.scheduler.FormerAddresses())
}

// HasSwept reports whether the first shard has finished a sweep since its boot, and is in no other.
func HasSwept(d *DB) bool {
	d.lock()
	defer d.unlock()
	steps, underWay := d.scheduler.Shard(d.mainShards()[0]).Sweeps()
	return steps > 0 && !underWay
}

// Logged waits until the log has all that has been issued.
func Logged(ctx context.Context, d *DB) error {
	d.lock()
	logged := d.loggedSoFar()
	d.unlock()
	return d.until(ctx, logged)
}

// Compact does what the timer does, a cycle of compaction and a checkpoint, and waits for the end of that.
func Compact(ctx context.Context, d *DB) error {
	d.step(d.scheduler.Compact)
	return d.until(ctx, func() (bool, error) { return !d.disk.saving, d.disk.failure })
}

// Counts returns the traffic, and the first shard's complete rounds. Unlike Status, it reads no archive.
func Counts(d *DB) (traffic Traffic, rounds uint64) {
	d.lock()
	defer d.unlock()
	return d.traffic, d.scheduler.Shard(wire.ShardID{}).Status().Counters.CompleteRounds
}
