package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/internal/guard"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// hasWitnesses is false on a clustered node with an empty member list (rule W8). Such a
// node has more likely not joined yet than been left alone.
func (r *Replica) hasWitnesses() bool {
	return len(r.peers) > 0 || r.config.Standalone || !r.on(guard.NoMembers)
}

// Compact truncates through point, if every member has confirmed all of that (rule W5).
// Only with the all-witnesses guard off may it ignore the silent members.
func (r *Replica) Compact(point oplog.Key, silent []string) error {
	openAndWhole := r.Open() && r.damage == nil
	hasWitnesses := r.hasWitnesses()
	waitsForAll := !r.on(guard.AllWitnesses) || len(silent) == 0
	removesSomething := point != oplog.Key{}
	enabled := openAndWhole && hasWitnesses && waitsForAll && removesSomething
	if !enabled {
		return machine.ErrNotEnabled
	}
	if err := r.truncateThrough(point, r.compactRule(silent)); err != nil {
		return err
	}
	r.tracer.compact(point, silent)
	return nil
}

func (r *Replica) compactRule(silent []string) truncationRule {
	return truncationRule{witnesses: r.peersExcept(silent...)}
}

// Retain truncates through point with no witness but this replica (rule W9). Despite its
// name it removes: it is the step of a retention policy.
func (r *Replica) Retain(point oplog.Key) error {
	retains := r.config.Retention.enabled()
	openAndWhole := r.Open() && r.damage == nil
	removesSomething := point != oplog.Key{}
	enabled := retains && openAndWhole && removesSomething
	if !enabled {
		return machine.ErrNotEnabled
	}
	if err := r.truncateThrough(point, truncationRule{}); err != nil {
		return err
	}
	r.tracer.withPoint("Retain", point)
	return nil
}

// Rebuild declares a tree that has lost pages whole again (rule R6), once every member
// holds all that those pages could have held. It truncates through point, which may be zero.
func (r *Replica) Rebuild(point oplog.Key) error {
	openAndDamaged := r.Open() && r.damage != nil
	hasWitnesses := r.hasWitnesses()
	if !openAndDamaged || !hasWitnesses {
		return machine.ErrNotEnabled
	}
	lacksSome := func(p *peer) bool { return !p.witness.CoversAll(*r.damage) }
	membersCoverDamage := !r.on(guard.RebuildCover) || !slices.ContainsFunc(r.peers, lacksSome)
	if !membersCoverDamage {
		return machine.ErrNotEnabled
	}
	if err := r.truncateThrough(point, r.rebuildRule()); err != nil {
		return err
	}
	r.damage = nil
	r.counters.Rebuilds++
	r.env.Logger.Warn("rebuilt a tree that had lost pages")
	r.tracer.withPoint("Rebuild", point)
	return nil
}

func (r *Replica) rebuildRule() truncationRule {
	if !r.on(guard.RebuildWitnesses) {
		return truncationRule{}
	}
	return truncationRule{witnesses: r.peers}
}
