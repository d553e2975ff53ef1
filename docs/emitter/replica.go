package main

import "slices"

// replica holds one add-wins set, and pushes its writes to one peer. It has the
// hold (causal delivery), but no anti-entropy, truncation or recovery.
type replica struct {
	name, peer string
	id         int
	removeWins bool
	trace      *tracer

	seq, clock int
	queue      []batch // on its way to the log
	history    []op
	frontier   map[int]int  // a version vector: for each origin (actor), how many operations are applied
	news       map[int]bool // the origins of the applied operations that no other applied one follows
	entries    []entry
}

type dot struct{ origin, seq int }

type op struct {
	dot
	time    int
	element string
	adds    bool
	context []dot // the entries of the element that its writer saw
	after   []dot // what must be applied first
}

type entry struct {
	dot
	element string
}

type batch struct {
	op    op
	local bool
}

type push struct {
	from, to string
	op       op
}

func (r *replica) start(peer *replica) {
	r.peer, r.frontier, r.news = peer.name, map[int]int{}, map[int]bool{}
	r.trace.start(r)
}

func (r *replica) add(element string) push    { return r.write(element, true) }
func (r *replica) remove(element string) push { return r.write(element, false) }

func (r *replica) write(element string, adds bool) push {
	r.seq, r.clock = r.seq+1, r.clock+1
	o := op{dot: dot{r.id, r.seq}, time: r.clock, element: element, adds: adds}
	for _, e := range r.entries {
		if e.element == element {
			o.context = append(o.context, e.dot)
		}
	}
	for origin := range r.news {
		if origin != r.id {
			o.after = append(o.after, dot{origin, r.frontier[origin]})
		}
	}
	r.queue = append(r.queue, batch{o, true})
	r.trace.write(r, o)

	r.persist()
	r.foldAll()
	m := push{r.name, r.peer, o}
	r.trace.push(r, m)
	return m
}

func (r *replica) receive(m push) {
	r.history, r.clock = append(r.history, m.op), max(r.clock, m.op.time)
	r.queue = append(r.queue, batch{m.op, false})
	r.trace.receive(r, m)
	r.persist()
	r.foldAll()
}

// persist stands in for a write to a log. Only then does an own operation join the history.
func (r *replica) persist() {
	if r.queue[0].local {
		r.history = append(r.history, r.queue[0].op)
	}
	r.queue = r.queue[1:]
	r.trace.persist(r)
}

// contains is what a client calls to read.
func (r *replica) contains(element string) bool {
	found := slices.ContainsFunc(r.entries, func(e entry) bool { return e.element == element })
	r.trace.read(r, element, found)
	return found
}

// ready implements the hold, which is causal delivery: an operation waits for all that its writer had applied.
func (r *replica) ready(o op) bool {
	return o.seq == r.frontier[o.origin]+1 &&
		!slices.ContainsFunc(o.after, func(d dot) bool { return d.seq > r.frontier[d.origin] })
}

func (r *replica) foldAll() {
	for i := slices.IndexFunc(r.history, r.ready); i >= 0; i = slices.IndexFunc(r.history, r.ready) {
		r.fold(r.history[i])
	}
}

func (r *replica) fold(o op) {
	r.entries = slices.DeleteFunc(r.entries, func(e entry) bool {
		return e.element == o.element && (o.observed(e.dot) || (r.removeWins && !o.adds))
	})
	if o.adds {
		r.entries = append(r.entries, entry{o.dot, o.element})
	}
	for _, d := range o.after {
		if d.seq == r.frontier[d.origin] {
			delete(r.news, d.origin)
		}
	}
	r.frontier[o.origin], r.news[o.origin] = o.seq, true
	r.trace.fold(r, o)
}

func (o op) observed(d dot) bool {
	return d.origin == o.origin ||
		slices.ContainsFunc(o.context, func(c dot) bool { return c.origin == d.origin && c.seq >= d.seq })
}
