package db

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

const (
	minReopenDelay = 100 * time.Millisecond
	maxReopenDelay = 5 * time.Second
)

// disk is the work that waits for the storage goroutines, and their health.
type disk struct {
	records    [][]byte
	releasable uint64 // log records below this index are in a checkpoint
	logDue     signal

	checkpoint    *scheduler.Checkpoint
	checkpointDue signal
	saving        bool // a checkpoint is waiting or being written

	failure    error // halts the machine until the storage has been reopened
	unreadable bool  // and its cells cannot be trusted either
	failed     signal

	full *fullDisk // set while it runs on its reserve
}

func newDisk() disk {
	return disk{logDue: newSignal(), checkpointDue: newSignal(), failed: newSignal()}
}

func (d *DB) queueForDisk(records [][]byte, checkpoint *scheduler.Checkpoint) {
	if len(records) > 0 {
		d.disk.records = append(d.disk.records, records...)
		d.disk.logDue.raise()
	}
	if checkpoint != nil {
		d.disk.checkpoint, d.disk.saving = checkpoint, true
		d.disk.checkpointDue.raise()
	}
}

// runStorage runs the log and the checkpoints side by side, so that a
// checkpoint delays no write, and starts them again after a failure.
func (d *DB) runStorage() {
	delay := minReopenDelay
	for {
		ctx, cancel := context.WithCancel(d.life)
		var writers sync.WaitGroup
		writers.Go(func() { d.runLog(ctx) })
		writers.Go(func() { d.runCheckpoints(ctx) })
		writers.Go(func() { d.runReserve(ctx) })
		since := time.Now()
		d.disk.failed.wait(d.life)
		cancel()
		writers.Wait()
		if time.Since(since) > maxReopenDelay {
			delay = minReopenDelay
		}
		for recovered := false; !recovered; delay = min(2*delay, maxReopenDelay) {
			select {
			case <-time.After(delay):
				d.spendReserve()
				recovered = d.reboot()
			case <-d.life.Done():
				return
			}
		}
	}
}

// runLog is the group commit: what arrives during one sync shares the next.
func (d *DB) runLog(ctx context.Context) {
	var records [][]byte
	for log := d.dir.Log; d.disk.logDue.wait(ctx); clear(records) {
		d.mu.Lock()
		records, d.disk.records = d.disk.records, records[:0]
		releasable := d.disk.releasable
		d.mu.Unlock()

		size, err := appendAndSync(log, records)
		if err == nil && len(records) > 0 {
			d.step(func() error {
				d.traffic.LogBytes, d.traffic.LogSyncs = d.traffic.LogBytes+size, d.traffic.LogSyncs+1
				d.noteLogged()
				return d.scheduler.LogPersisted(log.Synced())
			})
		}
		if err == nil {
			err = log.Release(releasable)
		}
		if err == nil && d.room.rotate.Swap(false) {
			err = log.Rotate()
		}
		if err != nil {
			d.storageFailed(err)
			return
		}
	}
}

func appendAndSync(log *wal.Log, records [][]byte) (size uint64, err error) {
	for _, record := range records {
		if _, err := log.Append(record); err != nil {
			return 0, err
		}
		size += uint64(len(record))
	}
	return size, log.Sync()
}

// runCheckpoints scrubs between checkpoints, so that the scrub never reads a page that one is freeing.
func (d *DB) runCheckpoints(ctx context.Context) {
	scrubDue := time.NewTimer(scrubInterval)
	defer scrubDue.Stop()
	for ctx.Err() == nil {
		var err error
		select {
		case <-d.disk.checkpointDue:
			err = d.storeCheckpoint()
		case <-scrubDue.C:
			var rest time.Duration
			rest, err = d.scrub()
			scrubDue.Reset(rest)
		case <-ctx.Done():
		}
		if err != nil {
			d.storageFailed(err)
			return
		}
	}
}

func (d *DB) storeCheckpoint() error {
	d.mu.Lock()
	checkpoint := d.disk.checkpoint
	d.disk.checkpoint = nil
	d.mu.Unlock()
	if checkpoint == nil {
		return nil
	}
	size, err := d.dir.Commit(checkpoint)
	if err != nil {
		return err
	}
	d.step(func() error {
		d.traffic.CheckpointBytes, d.traffic.Checkpoints = d.traffic.CheckpointBytes+uint64(size), d.traffic.Checkpoints+1
		d.disk.releasable, d.disk.saving = checkpoint.Release, false
		d.disk.logDue.raise()
		return d.scheduler.CheckpointDone()
	})
	return nil
}

func (d *DB) storageFailed(cause error) {
	d.lock()
	defer d.unlock()
	d.fail(cause)
}

// fail halts the machine. To the protocol this is a crash.
func (d *DB) fail(cause error) {
	if d.halted() != nil {
		return
	}
	if isDamage(cause) {
		d.noteDamage(cause)
	}
	d.logger.Error("storage has failed; writes are refused until it works again", "error", cause)
	d.disk.failure = fmt.Errorf("%w: %w", ErrStorage, cause)
	d.disk.records, d.disk.checkpoint, d.disk.releasable = nil, nil, 0
	d.traffic.StorageFailures++
	d.abandonWrites(d.disk.failure)
	d.disk.failed.raise()
}

// openForReads folds the log of a directory that takes no writes at all. The
// machine's effects stay with it until the storage has been reopened.
func (d *DB) openForReads(cause error) {
	var err error
	for more := true; more && err == nil; {
		more, err = d.scheduler.Work()
	}
	d.flushTrace()
	d.disk.unreadable = err != nil
	d.fail(cause)
}

// reboot starts the durable shards again from what the disk holds, and reports whether it could.
func (d *DB) reboot() bool {
	err := d.dir.Reopen()
	if err == nil {
		err = d.dir.Started()
	}
	d.lock()
	defer d.unlock()
	if d.closed {
		return false
	}
	if err == nil {
		err = d.scheduler.Reboot(d.dir.Stored())
		d.disk.unreadable = err != nil
	}
	if err == nil {
		err = d.reviewBoot()
	}
	if err != nil {
		d.logger.Error("cannot reopen the storage", "error", err)
		d.disk.failure = fmt.Errorf("%w: %w", ErrStorage, err)
		return false
	}
	d.logger.Info("storage reopened")
	d.disk.failure, d.disk.saving = nil, false
	d.booted(d.mainShards())
	d.advance(d.greetAgain())
	d.announceProgress()
	return true
}

// loggedSoFar is called under the lock. It returns a test, for until, of whether
// the records issued by then are durable. A storage failure may have lost them.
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
	return d.untilCovered(ctx, d.mainShards(), func(id ShardID, applied frontier.Vector) bool {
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

// finish ends the machine's run, once the state file holds all that the log does.
func (d *DB) finish(ctx context.Context) error {
	return d.untilStored(ctx, func() (flushed bool, err error) {
		d.flushing = true
		flushed, err = d.scheduler.Flush()
		d.closed = flushed
		return flushed, err
	})
}

// untilStored repeats a call of the machine that may start a checkpoint, until it reports that none is needed.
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

// untilCovered notes what each shard has applied once it is open, and waits until covered holds for that.
func (d *DB) untilCovered(ctx context.Context, shards []ShardID, covered func(ShardID, frontier.Vector) bool) error {
	goals := map[ShardID]frontier.Vector{}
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
