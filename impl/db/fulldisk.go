package db

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// When its disk fills, a node deletes its reserve file and goes on as a "full node". It accepts no
// new operations, which would use that room up, but it serves its members, stores leaves, and
// compacts. It takes writes again once somebody has made room, or its own history has shrunk. The
// reserve is enough only if the next checkpoint fits in it. So as free space runs out, writers wait
// for checkpoints more and more often.

const (
	roomCheckInterval = 250 * time.Millisecond
	// roomPerLogged is how many bytes of disk one logged byte may need until its checkpoint is done:
	// once in the log, and then in both the cells and the tree, whose pages may be half empty.
	roomPerLogged = 6
	// reopenTimeout is how long Leave waits for a node whose disk has just filled up to free its
	// reserve and reopen its storage.
	reopenTimeout = 3 * maxReopenDelay
)

// room holds the signals between the log's goroutine and runReserve.
type room struct {
	checkDue signal      // wakes runReserve
	rotate   atomic.Bool // the log is to start a new segment

	// These are values of Traffic.LogBytes, guarded by the database's lock.
	checkAt uint64 // from here on the room is checked at once, without waiting for the timer
	stopAt  uint64 // and from here on writers wait for that check, however late it is
}

func (d *DB) noteLogged() {
	if d.traffic.LogBytes >= d.room.checkAt {
		d.room.checkDue.raise()
	}
	// A start may log what the smallest reserve covers before its first check.
	if d.traffic.LogBytes > cmp.Or(d.room.stopAt, minReserve/roomPerLogged) {
		d.scheduler.RefuseHistory(true)
	}
}

// fullDisk is the state of a full node.
type fullDisk struct {
	cause   error // what writes are refused with
	freed   int64 // the size that the reserve had
	history int   // the most operations that the node has retained since it became full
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
	d.scheduler.RefuseHistory(true)
}

// diskRefusal returns why the disk takes no writes just now, or nil.
func (d *DB) diskRefusal() error {
	if d.disk.failure == nil && d.disk.full != nil {
		return d.disk.full.cause
	}
	return d.disk.failure
}

// runReserve keeps the reserve and the checkpoints in step with the room that
// is left, and ends the state of a full node.
func (d *DB) runReserve(ctx context.Context) {
	ticker := time.NewTicker(roomCheckInterval)
	defer ticker.Stop()
	var flushed uint64 // Traffic.LogBytes at the last flush
	for {
		d.mu.Lock()
		full, logged := d.disk.full, d.traffic.LogBytes
		d.mu.Unlock()
		switch {
		case full != nil && d.hasRoomAgain(ctx, full):
			d.logger.Info("the disk has room again")
			d.acceptHistory()
		case full == nil:
			allowance := uint64(d.topUpReserve(ctx, logged) / roomPerLogged)
			if logged-flushed > allowance {
				flushed = logged
				_ = d.checkpointWholeLog(ctx) // a failure ends this goroutine
			}
			d.allowLogging(logged, allowance)
		}
		select {
		case <-ticker.C:
		case <-d.room.checkDue:
		case <-ctx.Done():
			return
		}
	}
}

// allowLogging lets writers go on after a check of the room, which began when so many bytes had been logged.
func (d *DB) allowLogging(logged, allowance uint64) {
	d.lock()
	defer d.unlock()
	d.room.checkAt, d.room.stopAt = logged+min(allowance/4, maxUnsaved/16), logged+allowance/2
	if d.scheduler.RefusesHistory() {
		d.scheduler.RefuseHistory(false)
		d.noteLogged() // what was logged during the check may call for another
		d.announceProgress()
	}
}

// checkpointWholeLog stops accepting new operations, and waits until the state file holds all that
// the log does.
func (d *DB) checkpointWholeLog(ctx context.Context) error {
	d.lock()
	d.scheduler.RefuseHistory(true)
	d.unlock()
	d.room.rotate.Store(true)
	d.disk.logDue.raise()
	if err := d.checkpoint(ctx); err != nil {
		return err
	}
	return d.until(ctx, func() (bool, error) { return !d.disk.saving, d.disk.failure })
}

// acceptHistory ends the refusal that a full disk began.
func (d *DB) acceptHistory() {
	d.lock()
	d.disk.full = nil
	d.scheduler.RefuseHistory(false)
	d.announceProgress()
	d.unlock()
}

// topUpReserve grows the reserve, and returns the room that is left beside it. The reserve
// takes at most a quarter of the free room, so that it gives way on a disk that the data barely fits.
func (d *DB) topUpReserve(ctx context.Context, logged uint64) (available int64) {
	available, err := d.reserve.fs.Available(d.reserve.dir)
	if err != nil {
		return vfs.Unlimited // the log and the checkpoints report a failing disk
	}
	held := d.reserve.size()
	if size := min(d.reserve.wanted(logged), (held+available)/4); size >= held+minReserve {
		_ = d.reserve.growTo(ctx, size) // the next check tries again
		available -= size - held
	}
	return available
}

// hasRoomAgain reports whether a full node may take writes: its reserve fits again, or half of its history has gone.
func (d *DB) hasRoomAgain(ctx context.Context, full *fullDisk) bool {
	d.lock()
	history := 0
	for _, id := range d.mainShards() {
		history += d.scheduler.Shard(id).Status().Retained
	}
	full.history = max(full.history, history)
	d.unlock()
	if d.checkpointWholeLog(ctx) != nil { // it also stores what compaction has freed
		return false
	}
	available, err := d.reserve.fs.Available(d.reserve.dir)
	switch {
	case err != nil:
		return true // the free space is unknown, so let a write find out
	case available >= full.freed+minReserve:
		if d.reserve.growTo(ctx, full.freed) == nil {
			return true
		}
		d.reserve.free() // the reserve could not be written, so a quota allows less than the disk reports
	}
	// The state file never shrinks, but it reuses the pages of the history that has gone.
	return history <= full.history/2 && available >= minReserve
}

// awaitReopening waits while the node is between running out of space and going
// on as a full node. It reports whether the scheduler runs.
func (d *DB) awaitReopening(ctx context.Context) (running bool) {
	ctx, cancel := context.WithTimeout(ctx, reopenTimeout)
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
