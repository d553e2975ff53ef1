package db

import (
	"cmp"
	"context"
	"errors"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// Ready returns nil if it is safe to send this member traffic and to restart the
// next one. Otherwise it returns an ErrNotReady that says why, or what Err does.
func (d *DB) Ready() error {
	d.lock()
	defer d.unlock()
	return d.ready()
}

func (d *DB) ready() error { return cmp.Or(d.refusesChanges(), asDamage(d.scheduler.Ready())) }

// WaitReady waits until Ready returns nil, or an error other than ErrNotReady.
// If ctx ends first, the error also says what the member was waiting for.
func (d *DB) WaitReady(ctx context.Context) error {
	var reason error
	err := d.until(ctx, func() (bool, error) {
		reason = d.ready()
		if errors.Is(reason, ErrNotReady) {
			return false, nil
		}
		return true, reason
	})
	if err != nil && errors.Is(reason, ErrNotReady) {
		return errors.Join(err, reason)
	}
	return err
}

// untilServing waits until the shards take reads.
func (d *DB) untilServing(ctx context.Context, shards []wire.ShardID) error {
	return d.until(ctx, func() (bool, error) {
		for _, id := range shards {
			if !d.scheduler.Serves(id) {
				return false, cmp.Or(d.disk.failure, asDamage(d.scheduler.CellsLost(id)))
			}
		}
		return true, d.disk.failure
	})
}

// storeReadiness runs after Close's checkpoint. It logs that the node has caught up, so that the
// next start need not do so again.
func (d *DB) storeReadiness(ctx context.Context) {
	d.lock()
	if d.halted() == nil {
		d.scheduler.StoreReadiness()
		d.advance(nil)
	}
	logged := d.loggedSoFar()
	d.unlock()
	_ = d.until(ctx, logged) // after a failure the next start only catches up again
}
