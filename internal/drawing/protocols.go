package viewer

import (
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// protocol is what the viewer knows of a specification. With the zero protocol,
// every variable is shown as it is.
type protocol struct {
	variable string                        // the function from replicas to their records
	telltale string                        // a field that those records have
	rows     []Row                         // the fields to show first
	present  func(value.Value) value.Value // if set, adds derived fields to a record

	boots      []string // actions that set up an empty replica
	writesDisk []string
	readsDisk  []string
}

var convergence = protocol{
	variable: "replica",
	telltale: "frontier",
	rows: []Row{
		{Name: "frontier", Hint: "a:2 means that a1 and a2 are folded"},
		{Name: "held", Hint: "operations in the tree that are not folded yet"},
		{Name: "pending", Hint: "operations folded above a hole"},
		{Name: "tree", Hint: "the operations that are retained"},
		{Name: "watermark", Hint: "the highest key ever truncated"},
		{Name: "witnesses", Hint: "the durable frontier that each member last reported"},
		{Name: "cells", Hint: "table[key], element, value, and the operation that put it there"},
	},
	present:    presentReplica,
	boots:      []string{"Wipe", "Join", "RegisterTable", "Resume"},
	writesDisk: []string{"Persist", "Checkpoint", "CheckpointDone"},
	readsDisk:  []string{"Recover", "Restore", "LosePages", "SendSnapshot"},
}

var synchro = protocol{
	variable: "node",
	telltale: "role",
	rows: []Row{
		{Name: "up"}, {Name: "startup"}, {Name: "role"}, {Name: "term"}, {Name: "voters"}, {Name: "learners"},
		{Name: "commit", Hint: "the last row known to be committed"},
		{Name: "link", Hint: "the state of the connection to the leader"},
		{Name: "peers", Hint: "the leader's session with each replica"},
		{Name: "log", Hint: "the rows after the base: index, kind, contents and @term"},
	},
	present: presentNode,
	boots:   []string{"Start"},
}

func protocolOf(initial state) protocol {
	for _, p := range []protocol{convergence, synchro} {
		replicas := initial[p.variable]
		if replicas.Kind() != value.KindFunc {
			continue
		}
		if slices.ContainsFunc(replicas.Elems(), func(record value.Value) bool { return field(record, p.telltale).IsZero() }) {
			// A user's specification that has a variable of this name gets its lanes, and none of our rows.
			return protocol{variable: p.variable}
		}
		return p
	}
	return protocol{}
}

// presentReplica adds the operations that are held, each member's witness, and
// the members that have a strike.
func presentReplica(me value.Value) value.Value {
	frontier, pending := field(me, "frontier"), field(me, "pending")
	if frontier.IsZero() {
		return me
	}
	var held []value.Value
	for _, op := range members(field(me, "tree")) {
		if bound, _ := frontier.Get(field(op, "origin")); number(field(op, "seq")) <= number(bound) {
			continue
		}
		if isOperation(op) && (pending.Kind() != value.KindSet || !pending.Contains(dotOf(op))) {
			held = append(held, op)
		}
	}
	var witnesses []value.Pair
	var struck []value.Value
	for _, p := range pairs(field(me, "peer")) {
		if witness := field(p.Value, "witness"); !witness.IsZero() {
			witnesses = append(witnesses, value.Pair{Key: p.Key, Value: witness})
		}
		if number(field(p.Value, "strikes")) > 0 {
			struck = append(struck, p.Key)
		}
	}
	return value.Merge(me, value.Record(map[string]value.Value{
		"held": value.Set(held...), "witnesses": value.Func(witnesses...), "struck": value.Set(struck...),
	}))
}

// presentNode numbers the log's rows by their index, which compaction does not change.
func presentNode(s value.Value) value.Value {
	base, log := number(field(s, "base")), field(s, "log")
	if base == 0 || !log.IsSeq() {
		return s
	}
	rows := make([]value.Pair, log.Len())
	for i, row := range log.Elems() {
		rows[i] = value.Pair{Key: value.Int(base + i + 1), Value: row}
	}
	return s.Put(value.String("log"), value.Func(rows...))
}
