package db

import (
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// EventKind is what happened in an Event.
type EventKind uint8

// The kinds of event.
const (
	// Booted: the shard starts from Frontier, at an open or after a storage failure.
	Booted EventKind = iota
	// Wrote: a local write was given Dot. It is not durable or readable yet.
	Wrote
	// Folded: the operation Dot, local or not, has become readable.
	Folded
	// Installed: a snapshot has made the cells exactly those of Frontier. What
	// the shard had applied beyond that is folded again before it serves.
	Installed
)

// Event is a change to what a shard holds, in the terms of the protocol. It is
// for checkers and tools; most programs want Watch.
type Event struct {
	Kind  EventKind
	Shard ShardID

	Dot        Dot // with Table and Key, of Wrote and Folded
	Table, Key string

	Frontier frontier.Vector // of Booted and Installed
}

func (d *DB) observe(event Event) {
	if d.options.Observe != nil {
		d.options.Observe(event)
	}
}

func (d *DB) folded(shard ShardID, op *oplog.Operation) {
	d.changed(op.Cell)
	name := op.Cell.Table[:max(strings.LastIndexByte(op.Cell.Table, '='), 0)] // without its type
	d.observe(Event{Kind: Folded, Shard: shard, Dot: op.Dot, Table: name, Key: op.Cell.Key})
}

func (d *DB) installed(shard ShardID, adopted frontier.Vector) {
	d.anyMayHaveChanged(shard.Registry)
	d.observe(Event{Kind: Installed, Shard: shard, Frontier: slices.Clone(adopted)})
}

func (d *DB) booted(shards []ShardID) {
	d.anyMayHaveChanged(false)
	for _, id := range shards {
		d.observe(Event{Kind: Booted, Shard: id, Frontier: slices.Clone(d.scheduler.Shard(id).Frontier())})
	}
}
