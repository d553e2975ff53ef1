package main

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
)

const table = "groups"

// value is a TLA+ value as JSON: a number, string, Boolean, tuple or record.
type (
	value  any
	tuple  []value
	record map[string]value
)

func set(members ...value) value { return record{"$set": append(tuple{}, members...)} }

func setOf[T any](items []T, spell func(T) value) value {
	var members []value
	for _, item := range items {
		members = append(members, spell(item))
	}
	return set(members...)
}

// text spells users' data, which the specification only compares.
func text(s string) value { return record{"$text": s} }

func (d dot) value() value { return tuple{d.origin, d.seq} }

func (o op) value() value {
	puts := set()
	if o.adds {
		puts = set(tuple{text(o.element), 0})
	}
	return record{
		"hlc": o.time, "origin": o.origin, "seq": o.seq, "level": 0, "table": table, "key": 0,
		"touches": set(text(o.element)), "puts": puts,
		"context": setOf(o.context, dot.value), "after": setOf(o.after, dot.value),
	}
}

func (e entry) value() value {
	return record{"table": table, "key": 0, "element": text(e.element), "value": 0, "origin": e.origin, "seq": e.seq}
}

func (m push) value() value {
	return record{"type": "push", "from": m.from, "to": m.to, "ops": set(m.op.value())}
}

// fields reads a replica as the record Blank of tla/Shard.tla. The fields that it
// lacks belong to actions that it never takes, so they never change.
func (r *replica) fields() record {
	queue, frontier := tuple{}, tuple{}
	for _, b := range r.queue {
		queue = append(queue, record{"ops": set(b.op.value()), "local": b.local})
	}
	for _, origin := range slices.Sorted(maps.Keys(r.frontier)) {
		frontier = append(frontier, tuple{origin, r.frontier[origin]})
	}
	origin := 0 // until the first write
	if r.seq > 0 {
		origin = r.id
	}
	return record{
		"origin": origin, "seq": r.seq, "clock": r.clock, "queue": queue, "frontier": record{"$fn": frontier},
		"news":  setOf(slices.Sorted(maps.Keys(r.news)), func(origin int) value { return origin }),
		"tree":  setOf(r.history, op.value),
		"cells": setOf(r.entries, entry.value),
	}
}

type tracer struct {
	out *json.Encoder
	err error
}

func newTracer(out io.Writer, replicas ...value) *tracer {
	t := &tracer{out: json.NewEncoder(out)}
	t.line(record{
		"trace": 1, "spec": "Convergence", "constants": record{"Replica": set(replicas...)}, "logged": tuple{"replica"},
		// Its frontier is a plain maximum, and it does not ask whether a table is registered.
		"off": tuple{"prefix-bound", "table-hold"},
	})
	return t
}

func (t *tracer) line(line record) { t.err = cmp.Or(t.err, t.out.Encode(line)) }

func (t *tracer) close() error {
	t.line(record{"end": true})
	return t.err
}

// step completes a line. Listing a field that has not changed does no harm.
func (t *tracer) step(r *replica, line record, fields record) {
	var changes tuple
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		changes = append(changes, record{"at": tuple{"replica", r.name, name}, "to": fields[name]})
	}
	line["node"], line["change"] = r.name, changes
	t.line(line)
}

func (t *tracer) start(r *replica) {
	idle := record{"stage": "idle", "frontier": tuple{}, "root": set(), "want": set(), "got": set()}
	newPeer := record{"witness": tuple{}, "round": idle, "pin": set(), "strikes": 0, "refusals": 0}
	t.step(r, record{"action": "RegisterTable", "args": tuple{r.name, table}}, record{"tables": set(table)})
	t.step(r, record{"action": "Join", "args": tuple{r.name, r.peer}}, record{"peer": record{r.peer: newPeer}})
}

func (t *tracer) write(r *replica, o op) {
	t.step(r, record{"action": "Write", "args": tuple{r.name, o.value()}}, r.fields())
}

func (t *tracer) persist(r *replica) {
	t.step(r, record{"action": "Persist", "args": tuple{r.name, 1}}, r.fields())
}

func (t *tracer) fold(r *replica, o op) {
	t.step(r, record{"action": "Fold", "args": tuple{r.name, o.value()}}, r.fields())
}

func (t *tracer) push(r *replica, m push) {
	t.step(r, record{"action": "Push", "args": tuple{r.name, set(m.to), set(m.op.value())}, "send": tuple{m.value()}}, r.fields())
}

func (t *tracer) receive(r *replica, m push) {
	t.step(r, record{"action": "ReceivePush", "args": tuple{r.name}, "recv": m.value()}, r.fields())
}
