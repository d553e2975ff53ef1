package db

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// Any number of callers may wait for operations, so they do not use until, which wakes each of them
// at every event. The scheduler keeps these waits in order, and says when one has ended.

// WaitReplicated waits until every other member has stored the given write in a checkpoint. A
// silent member keeps it waiting until that member leaves. With clustering on, it also waits while
// there is no other member. Its errors come with ErrNotReplicated; once this member has left, the
// cause is ErrRemoved.
func (d *DB) WaitReplicated(ctx context.Context, write Receipt) error {
	return notReplicated(d.await(ctx, scheduler.AllOthers, write.internal()))
}

// WaitCopies waits until that many members, this one included, have each of the writes durably. A
// member without a directory counts only for writes that are in memory here too. Its errors come with
// ErrNotReplicated. CheckCopies can refuse the number before anything is written.
func (d *DB) WaitCopies(ctx context.Context, copies int, writes ...Receipt) error {
	if err := validCopies(copies); err != nil {
		return notReplicated(err)
	}
	return notReplicated(d.await(ctx, scheduler.Quorum(copies), convertAll(writes, Receipt.internal)...))
}

// CheckCopies returns ErrBadCopies, ErrTooFewMembers or ErrRemoved if a write cannot have that
// many copies now. The options are those of the write's table.
func (d *DB) CheckCopies(copies int, options ...TableOption) error {
	if err := validCopies(copies); err != nil {
		return err
	}
	d.lock()
	defer d.unlock()
	return d.scheduler.CheckCopies(slices.Contains(options, InRegistry), copies)
}

func validCopies(copies int) error {
	if copies < 1 {
		return fmt.Errorf("%w, not %d", ErrBadCopies, copies)
	}
	return nil
}

func notReplicated(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNotReplicated, cause)
}

// WaitAllReplicated is WaitReplicated for all that is applied here now, whoever wrote it.
func (d *DB) WaitAllReplicated(ctx context.Context) error {
	var heads []scheduler.Receipt
	err := d.untilOpen(ctx, d.allShards(), func(id wire.ShardID) {
		// No operation has the zero dot. The wait for it ends once there is another member.
		heads = append(heads, scheduler.Receipt{Shard: id})
		for _, dot := range d.scheduler.Shard(id).Heads() {
			heads = append(heads, scheduler.Receipt{Shard: id, Dot: dot})
		}
	})
	if err == nil {
		err = d.await(ctx, scheduler.AllOthers, heads...)
	}
	return notReplicated(err)
}

// waitApplied waits until a shard has applied some operations, and asks the members for those that it
// lacks. The shard may have stopped serving, or have booted again, by the time that it returns.
func (d *DB) waitApplied(ctx context.Context, shard wire.ShardID, dots []frontier.Dot) error {
	inShard := func(dot frontier.Dot) scheduler.Receipt { return scheduler.Receipt{Shard: shard, Dot: dot} }
	return d.await(ctx, scheduler.AppliedHere, convertAll(dots, inShard)...)
}

// await waits until each of the operations has reached a quorum.
func (d *DB) await(ctx context.Context, quorum scheduler.Quorum, ops ...scheduler.Receipt) (err error) {
	var waits []*scheduler.Wait
	ended := make(chan error, len(ops))
	for part := range slices.Chunk(ops, writesPerLock) {
		if err == nil {
			waits, err = d.beginWaits(waits, quorum, part, ended)
		}
	}
	for left := len(waits); left > 0 && err == nil; left-- {
		select {
		case err = <-ended:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		d.cancelWaits(waits)
	}
	return err
}

// beginWaits appends a wait for each operation that has not reached the quorum.
func (d *DB) beginWaits(waits []*scheduler.Wait, quorum scheduler.Quorum, ops []scheduler.Receipt, ended chan<- error) ([]*scheduler.Wait, error) {
	d.lock()
	defer d.unlock()
	if d.closed || d.net.twin != nil {
		return waits, cmp.Or(d.net.twin, ErrClosed)
	}
	before := len(waits)
	for _, op := range ops {
		wait, err := d.scheduler.Await(op, quorum)
		if err != nil {
			return waits, err
		}
		if wait != nil {
			waits = append(waits, wait)
			d.waits[wait] = ended
		}
	}
	if len(waits) > before && d.halted() == nil {
		d.advance(nil)
		d.announceProgress()
	}
	return waits, nil
}

func (d *DB) cancelWaits(waits []*scheduler.Wait) {
	d.lock()
	defer d.unlock()
	for _, wait := range waits {
		wait.Cancel()
		delete(d.waits, wait)
	}
}

// endWait tells a wait's caller of its end, unless that has given up.
func (d *DB) endWait(wait *scheduler.Wait, cause error) {
	if ended := d.waits[wait]; ended != nil {
		ended <- cause
		delete(d.waits, wait)
	}
}

func (d *DB) abandonWaits(cause error) {
	for wait := range d.waits {
		d.endWait(wait, cause)
	}
}
