package linearizability

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

// toy is a correct store, built differently from the checker's rule so that the two are independent:
// a write names the live entries that it deletes, and replicas keep only what is live.
type toy struct {
	random   *rand.Rand
	history  History
	clock    int64
	writes   []*toyWrite
	replicas []*toyReplica
}

type toyWrite struct {
	op      Op
	needs   []string
	deletes []toyEntry
}

type toyEntry struct{ key, field, text, id string }

type toyReplica struct {
	name    string
	applied map[string]bool
	live    map[toyEntry]bool
	sum     int64
	queue   []*toyWrite // issued and not applied
	running []*Op       // done, and not yet returned
}

// toyHistory returns an observed history of one shard, with at most the given number of writes.
func toyHistory(seed uint64, writes int, keys ...string) History {
	t := &toy{random: rand.New(rand.NewPCG(seed, 0))}
	for _, name := range []string{"a", "b", "c"} {
		t.replicas = append(t.replicas, &toyReplica{name: name, applied: map[string]bool{}, live: map[toyEntry]bool{}})
	}
	for len(t.writes) < writes {
		r, key := t.replicas[t.random.IntN(3)], keys[t.random.IntN(len(keys))]
		switch t.random.IntN(18) {
		case 0, 7:
			t.issue(r, key)
		case 1, 2:
			r.running = append(r.running, t.read(r, key))
		case 3, 4, 8:
			t.commit(r)
		case 5, 6:
			t.deliver(r)
		default:
			t.answer(r)
		}
	}
	for _, r := range t.replicas {
		for len(r.queue)+len(r.running) > 0 {
			t.commit(r)
			t.answer(r)
		}
	}
	for _, r := range t.replicas {
		for len(r.applied) < writes {
			t.deliver(r)
		}
	}
	for _, r := range t.replicas {
		for _, key := range keys {
			r.running = append(r.running, t.read(r, key))
			r.running[0].Final = true
			t.answer(r)
		}
	}
	return t.history
}

func (t *toy) now() *int64 {
	t.clock++
	return new(t.clock)
}

func (t *toy) issue(r *toyReplica, key string) {
	id := fmt.Sprint("w", len(t.writes))
	w := &toyWrite{op: Op{Replica: r.name, Key: key, Shard: "s", ID: id, Call: t.now()}, needs: slices.Collect(maps.Keys(r.applied))}
	switch coin := t.random.IntN(4); key {
	case "set":
		w.op.Kind, w.op.Elements = []Kind{Add, Remove}[coin%2], [][]string{{"x"}, {"y"}, {"x", "y"}}[t.random.IntN(3)]
	case "register", "map":
		w.op.Kind = Delete
		if key == "map" {
			w.op.Field = new([]string{"f", "g"}[t.random.IntN(2)])
		}
		if coin > 0 {
			w.op.Kind, w.op.Value = Put, new([]string{id, id, "same"}[coin-1])
		}
	default:
		w.op.Kind, w.op.Delta = Increment, new(int64(coin-1))
	}
	candidates := slices.Collect(maps.Keys(r.live))
	for _, earlier := range r.queue {
		w.needs, candidates = append(w.needs, earlier.op.ID), append(candidates, earlier.entries()...)
	}
	for _, e := range candidates {
		if e.key == key && (key == "register" || (key == "map" && e.field == *w.op.Field) || slices.Contains(w.op.Elements, e.text)) {
			w.deletes = append(w.deletes, e)
		}
	}
	t.writes, r.queue = append(t.writes, w), append(r.queue, w)
	t.history = append(t.history, Op{Kind: Issue, Replica: r.name, ID: id, At: t.now()})
}

func (w *toyWrite) entries() (entries []toyEntry) {
	if w.op.Kind == Put {
		return []toyEntry{{w.op.Key, *cmp.Or(w.op.Field, new("")), *w.op.Value, w.op.ID}}
	}
	for i := 0; w.op.Kind == Add && i < len(w.op.Elements); i++ {
		entries = append(entries, toyEntry{w.op.Key, "", w.op.Elements[i], w.op.ID})
	}
	return entries
}

func (t *toy) apply(r *toyReplica, w *toyWrite) {
	for _, e := range w.deletes {
		delete(r.live, e)
	}
	for _, e := range w.entries() {
		r.live[e] = true
	}
	if w.op.Delta != nil {
		r.sum += *w.op.Delta
	}
	r.applied[w.op.ID] = true
	t.history = append(t.history, Op{Kind: Apply, Replica: r.name, ID: w.op.ID, At: t.now()})
}

func (t *toy) commit(r *toyReplica) {
	if len(r.queue) > 0 {
		t.apply(r, r.queue[0])
		r.running, r.queue = append(r.running, &r.queue[0].op), r.queue[1:]
	}
}

func (t *toy) deliver(r *toyReplica) {
	lacks := func(id string) bool { return !r.applied[id] }
	for _, i := range t.random.Perm(len(t.writes)) {
		if w := t.writes[i]; w.op.Replica != r.name && lacks(w.op.ID) && !slices.ContainsFunc(w.needs, lacks) {
			t.apply(r, w)
			return
		}
	}
}

func (t *toy) read(r *toyReplica, key string) *Op {
	op, texts := &Op{Kind: Read, Replica: r.name, Key: key, Shard: "s", Call: t.now()}, []string{}
	for e := range r.live {
		if e.key == key {
			texts = append(texts, e.text)
		}
	}
	slices.Sort(texts)
	switch key {
	case "set":
		op.Elements = slices.Compact(texts)
	case "register":
		op.Siblings = texts
	case "map":
		op.Fields = map[string][]string{}
		for e := range r.live {
			if e.key == key {
				op.Fields[e.field] = append(op.Fields[e.field], e.text)
				slices.Sort(op.Fields[e.field])
			}
		}
	default:
		op.Count = new(r.sum)
	}
	return op
}

func (t *toy) answer(r *toyReplica) {
	if len(r.running) > 0 {
		i := t.random.IntN(len(r.running))
		r.running[i].Return = t.now()
		t.history, r.running = append(t.history, *r.running[i]), slices.Delete(r.running, i, i+1)
	}
}

// disturb changes a black-box history so that it may or may not stay legal: one read gets the result
// of another, one write never returns, a replica restarts, and some calls are said to be of one session.
func disturb(h History, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	find := func(wanted func(Op) bool) *Op {
		for _, i := range random.Perm(len(h)) {
			if wanted(h[i]) {
				return &h[i]
			}
		}
		return &Op{}
	}
	to := find(func(op Op) bool { return op.Kind == Read })
	from := *find(func(op Op) bool { return op.Kind == Read && op.Key == to.Key })
	for i := range h {
		if op := &h[i]; op == to || (to.Final && op.Final && op.Key == to.Key) {
			op.Elements, op.Siblings, op.Count, op.Fields = from.Elements, from.Siblings, from.Count, from.Fields
		}
	}
	if random.IntN(2) == 0 {
		find(func(op Op) bool { return op.isWrite() }).Return = nil
	}
	if op := find(func(op Op) bool { return op.Kind == Read && !op.Final }); random.IntN(2) == 0 {
		*op = Op{Kind: []Kind{Restart, Wipe}[random.IntN(2)], Replica: op.Replica, At: op.Call}
	}
	var lastReturn int64
	for i := range h { // the calls that returned are in the order of their returns
		if op := &h[i]; seed%2 == 0 && op.Return != nil && *op.Call > lastReturn && random.IntN(2) == 0 {
			op.Session, lastReturn = "p", *op.Return
		}
	}
}
