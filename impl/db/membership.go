package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
)

const (
	// leaveTimeout bounds the wait for the others' confirmations in an automatic leave.
	leaveTimeout = 10 * time.Second
	// farewell is how long the connections outlast an automatic leave, so that the news gets out.
	farewell = 500 * time.Millisecond
	// handOverTimeout bounds the wait of Close for a member to take what is only in memory.
	handOverTimeout = 3 * time.Second
)

// WaitReplicated waits until every other member has a write in a checkpoint.
// A silent member keeps it waiting, until that member leaves. So does an empty
// list of members, if clustering is on. Once this member has left, it returns
// ErrRemoved.
func (d *DB) WaitReplicated(ctx context.Context, write Receipt) error {
	return d.until(ctx, func() (bool, error) {
		return d.scheduler.Shard(write.Shard) != nil && d.scheduler.Confirmed(write), d.outOfCluster()
	})
}

func (d *DB) outOfCluster() error { return cmp.Or(d.net.twin, d.scheduler.Removed()) }

// WaitAllReplicated is WaitReplicated for all that is applied here now, whoever wrote it.
func (d *DB) WaitAllReplicated(ctx context.Context) error {
	return d.untilAllReplicated(ctx, d.outOfCluster)
}

// untilAllReplicated gives up as soon as hopeless, which runs under the lock, returns an error.
func (d *DB) untilAllReplicated(ctx context.Context, hopeless func() error) error {
	var gaveUp error
	err := d.untilCovered(ctx, d.allShards(), func(id ShardID, applied frontier.Vector) bool {
		gaveUp = cmp.Or(gaveUp, hopeless())
		unconfirmed := slices.ContainsFunc(applied, func(dot Dot) bool { return !d.scheduler.Shard(id).Confirmed(dot) })
		return gaveUp != nil || (d.scheduler.HasMembers() && !unconfirmed)
	})
	return cmp.Or(err, gaveUp)
}

// LeaveImpact is what follows when a member leaves.
type LeaveImpact = replica.LeaveImpact

// ImpactOfLeave works out what Leave would do, and does nothing.
func (d *DB) ImpactOfLeave(ctx context.Context, member string) (impact LeaveImpact, err error) {
	err = d.until(ctx, func() (_ bool, err error) {
		impact, err = d.scheduler.ImpactOfLeave(member)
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
		if impact, err = d.scheduler.ImpactOfLeave(member); err != nil {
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

// takeLeave is what Close owes the other members.
func (d *DB) takeLeave() {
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

// leaveOnClose stays a member rather than take the only copy of a write away.
func (d *DB) leaveOnClose() {
	ctx, cancel := context.WithTimeout(d.life, leaveTimeout)
	defer cancel()
	err := d.untilAllReplicated(ctx, func() error {
		if err := d.outOfCluster(); err != nil || d.scheduler.HasMembers() {
			return err
		}
		return errLastMember
	})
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
	time.Sleep(farewell)
}
