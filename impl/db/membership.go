package db

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// leaveTimeout bounds the wait for the others' confirmations in an automatic leave.
	leaveTimeout = 10 * time.Second
	// leaveLinger is how long the connections outlast an automatic leave, so that the news gets out.
	leaveLinger = 500 * time.Millisecond
	// handOverTimeout is how long Close waits for a member to receive the writes that are only in memory.
	handOverTimeout = 3 * time.Second
)

// LeaveImpact is what follows when a member leaves.
type LeaveImpact struct {
	Truncatable uint64 // retained operations that only this member has not confirmed
	OnlyThere   uint64 // operations that it has reported, and that no other member is known to have
}

func (d *DB) impactOfLeave(member string) (LeaveImpact, error) {
	impact, err := d.scheduler.ImpactOfLeave(member)
	return LeaveImpact(impact), err
}

// ImpactOfLeave works out what Leave would do, and does nothing.
func (d *DB) ImpactOfLeave(ctx context.Context, member string) (impact LeaveImpact, err error) {
	err = d.until(ctx, func() (_ bool, err error) {
		impact, err = d.impactOfLeave(member)
		return true, err
	})
	return impact, err
}

// Leave takes a member, which may be this one, out of the cluster, so that it
// no longer holds compaction back. It returns once that is durable here; the
// others hear of it afterwards. A member that knows it has left refuses writes
// with ErrRemoved, and rejoins when it starts again.
func (d *DB) Leave(ctx context.Context, member string) (impact LeaveImpact, err error) {
	d.awaitReopening(ctx)
	var logged func() (bool, error)
	err = d.until(ctx, func() (_ bool, err error) {
		if d.disk.failure != nil {
			return true, d.disk.failure
		}
		impact, err = d.impactOfLeave(member)
		if err != nil {
			return true, err
		}
		d.advance(d.scheduler.Leave(member))
		logged = d.loggedSoFar()
		return true, nil
	})
	if err != nil {
		return impact, err
	}
	if err := d.untilLeaveIsLogged(ctx, logged); err != nil {
		return impact, inDoubt(err)
	}
	return impact, nil
}

// partFromMembers is the part of Close that needs the other members.
func (d *DB) partFromMembers() {
	if d.net.transport == nil {
		return
	}
	d.handOver()
	if d.config.AutomaticLeave {
		d.leaveOnClose()
	}
}

// handOver waits until a member has the writes that no disk holds.
func (d *DB) handOver() {
	ctx, cancel := context.WithTimeout(d.life, handOverTimeout)
	defer cancel()
	d.step(func() error {
		d.scheduler.HandOver()
		return nil
	})
	err := d.until(ctx, func() (bool, error) { return d.scheduler.HandedOver(), d.disk.failure })
	if errors.Is(err, context.DeadlineExceeded) {
		d.logger.Warn("stopping with writes that are only in memory, and that no member has confirmed")
	}
}

var errLastMember = errors.New("no other member is left")

// leaveOnClose is the automatic leave. Unless the others confirm all that this node
// holds, it stays a member, since it may have the only copy of a write.
func (d *DB) leaveOnClose() {
	ctx, cancel := context.WithTimeout(d.life, leaveTimeout)
	defer cancel()
	err := d.untilOthersHaveAll(ctx)
	if err == nil {
		_, err = d.Leave(ctx, d.options.Name)
	}
	if errors.Is(err, ErrRemoved) || errors.Is(err, ErrTwin) || errors.Is(err, errLastMember) {
		return
	}
	if err != nil {
		d.logger.Warn("not leaving the cluster: the others have not confirmed all that this node holds", "error", err)
		return
	}
	d.logger.Info("left the cluster")
	time.Sleep(leaveLinger)
}

// untilOthersHaveAll is WaitAllReplicated, except that it gives up when no other member is left.
func (d *DB) untilOthersHaveAll(ctx context.Context) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer giveUp(nil)
	watching.Go(func() {
		if d.until(ctx, func() (bool, error) { return !d.scheduler.HasMembers(), nil }) == nil {
			giveUp(errLastMember)
		}
	})
	err := d.WaitAllReplicated(ctx)
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}
