package db

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// loggedSoFar returns a condition, for until, that holds once the records issued so far are durable.
// It fails if a storage failure may have lost them. The caller holds the lock.
func (d *DB) loggedSoFar() func() (bool, error) {
	issued, _ := d.scheduler.Logged()
	failure, failures := d.disk.failure, d.traffic.StorageFailures
	return func() (bool, error) {
		if failure != nil || d.traffic.StorageFailures != failures {
			return true, cmp.Or(failure, d.disk.failure, ErrStorage)
		}
		_, persisted := d.scheduler.Logged()
		return persisted >= issued, nil
	}
}

// checkpoint waits until the state file holds all that is applied now.
func (d *DB) checkpoint(ctx context.Context) error {
	return d.untilCovered(ctx, d.mainShards(), func(id wire.ShardID, applied frontier.Vector) bool {
		if d.scheduler.Shard(id).Durable().CoversAll(applied) {
			return true
		}
		d.advance(d.scheduler.Checkpoint())
		return false
	})
}

// checkpointRoster waits until the state file has the present members and tables.
func (d *DB) checkpointRoster(ctx context.Context) error {
	d.lock()
	issued, _ := d.scheduler.Logged()
	d.unlock()
	return d.untilStored(ctx, func() (bool, error) { return d.scheduler.CheckpointAfter(issued) })
}

// storeFinalCheckpoint ends the scheduler's run, once the state file holds all that the log does.
func (d *DB) storeFinalCheckpoint(ctx context.Context) error {
	return d.untilStored(ctx, func() (flushed bool, err error) {
		d.quiescing = true
		flushed, err = d.scheduler.FinalCheckpoint()
		d.closed = flushed
		return flushed, err
	})
}

// untilStored repeats call, which may start a checkpoint, until call reports that no checkpoint is needed.
func (d *DB) untilStored(ctx context.Context, call func() (bool, error)) error {
	return d.until(ctx, func() (bool, error) {
		if d.disk.failure != nil {
			return true, d.disk.failure
		}
		stored, err := call()
		if !stored {
			d.advance(err)
		}
		return stored, d.disk.failure
	})
}

// untilCovered waits for each shard to open, notes its frontier at that moment, and then waits
// until covered returns true for that frontier.
func (d *DB) untilCovered(ctx context.Context, shards []wire.ShardID, covered func(wire.ShardID, frontier.Vector) bool) error {
	goals := map[wire.ShardID]frontier.Vector{}
	return d.until(ctx, func() (bool, error) {
		for _, id := range shards {
			if _, noted := goals[id]; !noted && d.scheduler.Shard(id).Open() {
				goals[id] = slices.Clone(d.scheduler.Shard(id).Frontier())
			}
		}
		for len(shards) > 0 && d.disk.failure == nil {
			if goal, noted := goals[shards[0]]; !noted || !covered(shards[0], goal) {
				break
			}
			shards = shards[1:]
		}
		return len(shards) == 0, d.disk.failure
	})
}
