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
	goals := map[wire.ShardID]frontier.Vector{}
	err := d.untilOpen(ctx, d.mainShards(), func(id wire.ShardID) { goals[id] = slices.Clone(d.scheduler.Shard(id).Heads()) })
	if err != nil {
		return err
	}
	return d.untilStored(ctx, func() (bool, error) {
		for id, goal := range goals {
			if slices.ContainsFunc(goal, func(dot frontier.Dot) bool { return !d.scheduler.Shard(id).Durable().Covers(dot) }) {
				return false, d.scheduler.Checkpoint()
			}
		}
		return true, nil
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

// untilOpen calls visit once for each shard, under the lock, as soon as that shard is open.
func (d *DB) untilOpen(ctx context.Context, shards []wire.ShardID, visit func(wire.ShardID)) error {
	return d.until(ctx, func() (bool, error) {
		shards = slices.DeleteFunc(shards, func(id wire.ShardID) bool {
			open := d.scheduler.Shard(id).Open()
			if open {
				visit(id)
			}
			return open
		})
		return len(shards) == 0, d.disk.failure
	})
}
