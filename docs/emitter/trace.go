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

func setOf[T any](items []T, format func(T) value) value {
	var members []value
	for _, item := range items {
		members = append(members, format(item))
	}
	return set(members...)
}

// text encodes users' data as an opaque value, which the specification only compares.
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

// changes reads, from the replica's real state, the two fields that the header lists.
// Listing a field that has not changed does no harm.
func (r *replica) changes() tuple {
	frontier := tuple{}
	for _, origin := range slices.Sorted(maps.Keys(r.frontier)) {
		frontier = append(frontier, tuple{origin, r.frontier[origin]})
	}
	return tuple{
		record{"at": tuple{"replica", r.name, "frontier"}, "to": record{"$fn": frontier}},
		record{"at": tuple{"replica", r.name, "cells"}, "to": setOf(r.entries, entry.value)},
	}
}

type tracer struct {
	out *json.Encoder
	err error
}

func newTracer(out io.Writer, replicas ...value) *tracer {
	t := &tracer{out: json.NewEncoder(out)}
	t.line(record{
		"trace": 1, "spec": "Convergence", "constants": record{"Replica": set(replicas...)},
		"logged": tuple{"replica.*.frontier", "replica.*.cells"},
		// Two guards are off: this replica's frontier is a plain maximum, and it does not check that a table
		// is registered.
		"off": tuple{"prefix-bound", "table-hold"},
	})
	return t
}

func (t *tracer) line(line record) { t.err = cmp.Or(t.err, t.out.Encode(line)) }

func (t *tracer) close() error {
	t.line(record{"end": true})
	return t.err
}

func (t *tracer) step(r *replica, line record) {
	line["node"], line["change"] = r.name, r.changes()
	t.line(line)
}

func (t *tracer) start(r *replica) {
	t.step(r, record{"action": "RegisterTable", "args": tuple{r.name, table}})
	t.step(r, record{"action": "Join", "args": tuple{r.name, r.peer}})
}

func (t *tracer) read(r *replica, element string, found bool) {
	values := set()
	if found {
		values = set(0) // a set's members all have this value
	}
	t.step(r, record{"action": "ReadElement", "args": tuple{r.name, table, 0, text(element), values}})
}

func (t *tracer) write(r *replica, o op) {
	t.step(r, record{"action": "Write", "args": tuple{r.name, o.value()}})
}

func (t *tracer) persist(r *replica) {
	t.step(r, record{"action": "Persist", "args": tuple{r.name, 1}})
}

func (t *tracer) fold(r *replica, o op) {
	t.step(r, record{"action": "Fold", "args": tuple{r.name, o.value()}})
}

func (t *tracer) push(r *replica, m push) {
	t.step(r, record{"action": "Push", "args": tuple{r.name, set(m.to), set(m.op.value())}, "send": tuple{m.value()}})
}

func (t *tracer) receive(r *replica, m push) {
	t.step(r, record{"action": "ReceivePush", "args": tuple{r.name}, "recv": m.value()})
}
