package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// A step changes little, and states repeat each other's parts. So a costly
// predicate usually meets inputs that it has met before, and a machine memoizes
// its results by the fingerprint of just the parts that it reads.

const (
	maxLookups  = 12      // in the fingerprint of a predicate's inputs
	maxMemoSize = 1 << 16 // entries in the memo table
)

// input is a part of the current state, such as replica[r].tree.
type input struct {
	variable int
	keys     []inputKey
}

// inputKey is a bound variable's slot, or else a literal.
type inputKey struct {
	slot    int
	literal value.Value
}

func (in input) covers(other input) bool {
	return in.variable == other.variable && len(in.keys) <= len(other.keys) &&
		slices.EqualFunc(in.keys, other.keys[:len(in.keys)], func(a, b inputKey) bool {
			return a.slot == b.slot && value.Equal(a.literal, b.literal)
		})
}

func addInput(inputs []input, in input) []input {
	if slices.ContainsFunc(inputs, func(old input) bool { return old.covers(in) }) {
		return inputs
	}
	return append(slices.DeleteFunc(inputs, in.covers), in)
}

// widen cuts each input's path of keys at the first one for which dropped is true, so that the
// input covers more of its variable: x[a][b] becomes x[a].
func widen(inputs []input, dropped func(depth int, key inputKey) bool) (wider []input) {
	for _, in := range inputs {
		for depth, key := range in.keys {
			if dropped(depth, key) {
				in.keys = in.keys[:depth]
				break
			}
		}
		wider = addInput(wider, in)
	}
	return wider
}

// inputOf returns the part of the current state that e is, if it is one.
func (c *compiler) inputOf(e *syntax.Expr, en env) (input, bool) {
	defer c.enter(e)()
	e, en = c.head(e, en)
	switch {
	case en.primed:
	case e.Kind == syntax.Apply:
		s := c.resolve(e, en)
		return input{variable: s.index}, s.kind == variableSymbol
	case e.Kind == syntax.Index:
		keyExpr, keyEnv := c.head(e.Args[1], en)
		if key := (inputKey{c.slotOf(keyExpr, keyEnv), keyExpr.Value}); key.slot != 0 || !key.literal.IsZero() {
			in, ok := c.inputOf(e.Args[0], en)
			in.keys = append(in.keys, key)
			return in, ok
		}
	}
	return input{}, false
}

// memoized compiles a test that memoizes its results, if that is sound and may pay.
func (c *compiler) memoized(compile func() test) test {
	var t test
	r := c.measure(func() { t = compile() })
	unfinished := func(b *binder) bool { return b.frame != nil && b == b.frame.call }
	if !r.loops || r.level == stepLevel || r.effects != 0 || slices.ContainsFunc(r.binders, unfinished) {
		return t
	}
	inputs := r.inputs
	for limit := 3; limit >= 0 && lookups(inputs) > maxLookups; limit-- {
		inputs = widen(inputs, func(depth int, _ inputKey) bool { return depth >= limit })
	}
	site := c.newSlot(nil)
	return func(m *Machine) bool {
		if m.bypassesMemo(site) {
			return t(m)
		}
		fingerprint := uint64(site)
		for _, b := range r.binders {
			fingerprint = m.slots[b.slot].value.HashAfter(fingerprint)
		}
		for i := range inputs {
			fingerprint = m.read(&inputs[i]).HashAfter(fingerprint)
		}
		if result, known := m.memoLookup(site, fingerprint); known {
			return result
		}
		return m.memoInsert(fingerprint, t(m))
	}
}

// memoizedMember is memoized for membership of a constant set.
func (c *compiler) memoizedMember(in member) member {
	site := c.newSlot(nil)
	return func(m *Machine, v value.Value) bool {
		if m.bypassesMemo(site) {
			return in(m, v)
		}
		fingerprint := v.HashAfter(uint64(site))
		if result, known := m.memoLookup(site, fingerprint); known {
			return result
		}
		return m.memoInsert(fingerprint, in(m, v))
	}
}

func lookups(inputs []input) (n int) {
	for _, in := range inputs {
		n += 1 + len(in.keys)
	}
	return n
}

// read returns an input's value. If a key is missing, it returns a fingerprint of
// the value that lacks it and of the depth, which no value of the input can equal.
func (m *Machine) read(in *input) value.Value {
	v := m.cur[in.variable]
	for depth, key := range in.keys {
		if key.slot != 0 {
			key.literal = m.slots[key.slot].value
		}
		i := v.Index(key.literal)
		if i < 0 {
			return value.Int(int(v.HashAfter(uint64(depth))))
		}
		v = v.Elems()[i]
	}
	return v
}

// The memo only slows down a site that mostly misses, so such a site bypasses it for a
// while. The site's slot counts its misses in stamp, and the calls left to bypass in clock.
const (
	missesBeforeBypass = 512
	missesPerHit       = 3
	bypassedCalls      = 32 * missesBeforeBypass
)

func (m *Machine) bypassesMemo(site int) bool {
	s := &m.slots[site]
	if s.clock == 0 {
		return false
	}
	s.clock--
	return true
}

// An entry of Machine.memo is a fingerprint of inputs, with the result as its top bit.
const resultBit = 1 << 63

func (m *Machine) memoLookup(site int, fingerprint uint64) (result, known bool) {
	s, entry := &m.slots[site], m.memo[fingerprint&uint64(len(m.memo)-1)]
	if (entry^fingerprint)&^resultBit == 0 {
		s.stamp -= min(s.stamp, missesPerHit)
		return entry&resultBit != 0, true
	}
	s.stamp++
	if s.stamp == missesBeforeBypass {
		s.stamp, s.clock = 0, bypassedCalls
	}
	return false, false
}

func (m *Machine) memoInsert(fingerprint uint64, result bool) bool {
	m.memoInserts++
	if m.memoInserts > len(m.memo) && len(m.memo) < maxMemoSize {
		m.memo = slices.Repeat(m.memo, 4) // after the repeat, one copy of each entry is where the larger mask looks for it
	}
	entry := fingerprint &^ resultBit
	if result {
		entry |= resultBit
	}
	m.memo[fingerprint&uint64(len(m.memo)-1)] = entry
	return result
}
