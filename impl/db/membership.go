package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/frontier"
	"github.com/tidemark-project/tidemark/impl/replica"
)

// leaveTimeout bounds the wait for the others' confirmations in an automatic leave.
const leaveTimeout = 10 * time.Second

// WaitReplicated waits until every other member has a write in a checkpoint.
// A silent member keeps it waiting, until that member leaves. Once this member
// has left, it returns ErrRemoved.
func (d *DB) WaitReplicated(ctx context.Context, write Receipt) error {
	return d.until(ctx, func() (bool, error) {
		return d.node.Shard(write.Shard) != nil && d.node.Confirmed(write), d.node.Removed()
	})
}

// WaitAllReplicated is WaitReplicated for all that is applied here now, whoever wrote it.
func (d *DB) WaitAllReplicated(ctx context.Context) error {
	var removed error // with no members left, everything looks confirmed
	err := d.untilCovered(ctx, d.allShards(), func(id ShardID, applied frontier.Vector) bool {
		removed = d.node.Removed()
		return !slices.ContainsFunc(applied, func(dot Dot) bool { return !d.node.Shard(id).Confirmed(dot) })
	})
	return cmp.Or(err, removed)
}

// LeaveImpact is what follows when a member leaves.
type LeaveImpact = replica.LeaveImpact

// ImpactOfLeave works out what Leave would do, and does nothing.
func (d *DB) ImpactOfLeave(ctx context.Context, member string) (impact LeaveImpact, err error) {
	err = d.until(ctx, func() (_ bool, err error) {
		impact, err = d.node.ImpactOfLeave(member)
		return true, err
	})
	return impact, err
}

// Leave takes a member, which may be this one, out of the cluster, so that it
// no longer holds compaction back. It returns once that is durable here; the
// others hear of it afterwards. A member that knows it has left refuses writes
// with ErrRemoved, and rejoins when it starts again.
func (d *DB) Leave(ctx context.Context, member string) (impact LeaveImpact, err error) {
	var logged func() (bool, error)
	err = d.until(ctx, func() (_ bool, err error) {
		if d.disk.failure != nil {
			return true, d.disk.failure
		}
		if impact, err = d.node.ImpactOfLeave(member); err != nil {
			return true, err
		}
		d.advance(d.node.Leave(member))
		logged = d.loggedSoFar()
		return true, nil
	})
	if err != nil {
		return impact, err
	}
	if err := d.until(ctx, logged); err != nil {
		return impact, inDoubt(err)
	}
	return impact, nil
}

// leaveOnClose stays a member rather than take the only copy of a write away.
func (d *DB) leaveOnClose() {
	if d.net.transport == nil {
		return
	}
	ctx, cancel := context.WithTimeout(d.life, leaveTimeout)
	defer cancel()
	err := d.WaitAllReplicated(ctx)
	if err == nil {
		_, err = d.Leave(ctx, d.options.Name)
	}
	if errors.Is(err, ErrRemoved) {
		return
	}
	if err != nil {
		d.logger.Warn("not leaving the cluster: the others have not confirmed all that this node holds", "error", err)
		return
	}
	d.logger.Info("left the cluster")
	time.Sleep(farewell)
}
