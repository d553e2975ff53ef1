package db

import (
	"context"
	"time"

	"github.com/tidemark-project/tidemark/impl/store/vfs"
)

// A node whose disk fills frees its reserve, and goes on as a full node: it
// takes no new history, which would use that room up, but serves its members,
// stores leaves, and compacts. It takes writes again once somebody has made
// room, or its own history has shrunk.

const (
	roomCheckInterval = 50 * time.Millisecond
	// reopenPatience is how long a leave waits for a full node to free its reserve.
	reopenPatience = 3 * maxReopenDelay
)

// fullDisk is the state of a full node.
type fullDisk struct {
	cause   error // what writes are refused with
	freed   int64 // the size that the reserve had
	history int   // the most operations that it has retained since
}

// spendReserve makes the node full, if its storage has failed for lack of space.
func (d *DB) spendReserve() {
	d.lock()
	cause := d.disk.failure
	d.unlock()
	if !vfs.IsFull(cause) {
		return
	}
	freed := d.reserve.free()
	d.lock()
	defer d.unlock()
	if d.disk.full == nil {
		d.disk.full = &fullDisk{cause: cause}
	}
	d.disk.full.freed += freed
	d.node.RefuseHistory(true)
}

// diskRefusal returns why the disk takes no writes just now, or nil.
func (d *DB) diskRefusal() error {
	if d.disk.failure == nil && d.disk.full != nil {
		return d.disk.full.cause
	}
	return d.disk.failure
}

// runReserve keeps the reserve in step with the database, and ends the state of a full node.
func (d *DB) runReserve(ctx context.Context) {
	ticker := time.NewTicker(roomCheckInterval)
	defer ticker.Stop()
	for {
		d.mu.Lock()
		full, logged := d.disk.full, d.traffic.LogBytes
		d.mu.Unlock()
		if full == nil {
			d.topUpReserve(ctx, logged)
		} else if d.hasRoomAgain(ctx, full) {
			d.step(func() error {
				d.logger.Info("the disk has room again")
				d.disk.full = nil
				d.node.RefuseHistory(false)
				return nil
			})
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// topUpReserve never takes more than half of the room that there is, so that
// the reserve gives way on a disk that the data barely fits.
func (d *DB) topUpReserve(ctx context.Context, logged uint64) {
	wanted, held := d.reserve.wanted(logged), d.reserve.size()
	if wanted < held+minReserve {
		return
	}
	if available, err := d.reserve.fs.Available(d.reserve.dir); err == nil {
		_ = d.reserve.growTo(ctx, min(wanted, (held+available)/2)) // the log and the checkpoints report a failing disk
	}
}

func (d *DB) hasRoomAgain(ctx context.Context, full *fullDisk) bool {
	d.lock()
	history := 0
	for _, id := range d.mainShards() {
		history += d.node.Shard(id).Status().Retained
	}
	full.history = max(full.history, history)
	d.unlock()
	// What the log holds, and then what compaction has freed, must be stored first.
	if d.checkpoint(ctx) != nil || d.until(ctx, func() (bool, error) { return !d.disk.saving, d.disk.failure }) != nil {
		return false
	}
	available, err := d.reserve.fs.Available(d.reserve.dir)
	switch {
	case err != nil:
		return true // only a write can tell
	case available >= full.freed+minReserve:
		if d.reserve.growTo(ctx, full.freed) == nil {
			return true
		}
		d.reserve.free() // a quota allows less than the disk
	}
	// The state file never shrinks, but it reuses the pages of the history that has gone.
	return history <= full.history/2 && available >= minReserve
}

// awaitReopening waits while the node is between running out of space and going
// on as a full node. It reports whether the machine runs.
func (d *DB) awaitReopening(ctx context.Context) (running bool) {
	ctx, cancel := context.WithTimeout(ctx, reopenPatience)
	defer cancel()
	_ = d.until(ctx, func() (bool, error) { // the caller meets the failure itself
		running = d.disk.failure == nil
		return !vfs.IsFull(d.disk.failure), nil
	})
	return running
}

// untilLeaveIsLogged waits for logged. If that very record finds the disk full,
// it waits for the roster that the node logs as it reopens, which has the leave too.
func (d *DB) untilLeaveIsLogged(ctx context.Context, logged func() (bool, error)) error {
	err := d.until(ctx, logged)
	if !vfs.IsFull(err) || !d.awaitReopening(ctx) {
		return err
	}
	d.lock()
	logged = d.loggedSoFar()
	d.unlock()
	return d.until(ctx, logged)
}
