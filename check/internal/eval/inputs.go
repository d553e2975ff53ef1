package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// input is a part of a state that an expression reads, such as replica[r].tree.
type input struct {
	variable stateVariable
	keys     []inputKey
}

type stateVariable struct {
	index  int
	primed bool
}

type keyKind uint8

const (
	literalKey keyKind = iota
	boundKey           // the value of a bound variable
	everyKey           // each key in turn, and the domain
	domainKey          // only the domain; it ends a path
)

// inputKey is one step of the path to an input.
type inputKey struct {
	kind    keyKind
	slot    int // of a boundKey
	literal value.Value
}

func (k inputKey) equal(other inputKey) bool {
	return k.kind == other.kind && k.slot == other.slot && value.Equal(k.literal, other.literal)
}

func (in input) covers(other input) bool {
	return in.variable == other.variable && len(in.keys) <= len(other.keys) &&
		slices.EqualFunc(in.keys, other.keys[:len(in.keys)], func(a, b inputKey) bool { return a.kind == everyKey || a.equal(b) })
}

// maxInputs bounds the inputs that are kept apart within one variable. Beyond it, the whole variable is the input.
const maxInputs = 24

func addInput(inputs []input, in input) []input {
	siblings := 0
	for _, old := range inputs {
		if old.covers(in) {
			return inputs
		}
		if old.variable == in.variable {
			siblings++
		}
	}
	if siblings >= maxInputs {
		in.keys = nil
	}
	return append(slices.DeleteFunc(inputs, in.covers), in)
}

// widen returns what the inputs amount to outside the scope of the bound variables
// from slot first on: under \A r, x[r].f becomes the field f of every x[r].
func widen(inputs []input, first int) (wider []input) {
	inner := func(key inputKey) bool { return key.kind == boundKey && key.slot >= first }
	for _, in := range inputs {
		if from := slices.IndexFunc(in.keys, inner); from >= 0 {
			in.keys = slices.Clone(in.keys)
			for i := from; i < len(in.keys); i++ {
				if in.keys[i].kind == boundKey {
					in.keys[i] = inputKey{kind: everyKey}
				}
			}
			for len(in.keys) > 0 && in.keys[len(in.keys)-1].kind == everyKey {
				in.keys = in.keys[:len(in.keys)-1]
			}
		}
		wider = addInput(wider, in)
	}
	return wider
}

// inputOf returns the part of a state that e is, if it is one.
func (c *compiler) inputOf(e *syntax.Expr, en env) (input, bool) {
	defer c.enter(e)()
	e, en = c.head(e, en)
	switch {
	case c.standard(e, en) == "'":
		return c.inputOf(e.Args[0], prime(e, en))
	case e.Kind == syntax.Apply:
		s := c.resolve(e, en)
		return input{variable: stateVariable{s.index, en.primed}}, s.kind == variableSymbol
	case e.Kind == syntax.Index:
		keyExpr, keyEnv := c.head(e.Args[1], en)
		key := inputKey{literal: keyExpr.Value, slot: c.slotOf(keyExpr, keyEnv)}
		if key.slot != 0 {
			key.kind = boundKey
		} else if key.literal.IsZero() {
			break
		}
		in, ok := c.inputOf(e.Args[0], en)
		in.keys = append(in.keys, key)
		return in, ok
	}
	return input{}, false
}

// domainOperand compiles the f of DOMAIN f, whose results are not read.
func (c *compiler) domainOperand(f *syntax.Expr, en env) *operand {
	before := slices.Clone(c.reads.inputs)
	o := c.operand(f, en)
	if in, ok := c.inputOf(f, en); ok {
		in.keys = append(in.keys, inputKey{kind: domainKey})
		c.reads.inputs = addInput(before, in)
	}
	return o
}

// projection is the inputs within one value, as a tree of their paths.
type projection struct {
	key   inputKey     // leads here from the parent
	parts []projection // none if the whole value is read
	// shape, unless it is 0, identifies a projection that is slow enough to memoize and needs no bound variable.
	shape uint64
}

func (p *projection) add(keys []inputKey) {
	if len(keys) == 0 {
		return
	}
	i := slices.IndexFunc(p.parts, func(part projection) bool { return part.key.equal(keys[0]) })
	if i < 0 {
		i, p.parts = len(p.parts), append(p.parts, projection{key: keys[0]})
	}
	p.parts[i].add(keys[1:])
}

// setShapes returns a hash of the paths below p, and whether none has a bound variable.
func (p *projection) setShapes() (shape uint64, closed bool) {
	closed, slow := true, len(p.parts) > 1
	for i := range p.parts {
		part := &p.parts[i]
		inner, innerClosed := part.setShapes()
		shape = part.key.literal.HashAfter(value.Extend(value.Extend(shape, inner), uint64(part.key.kind)))
		closed = closed && innerClosed && part.key.kind != boundKey
		slow = slow || part.key.kind == everyKey
	}
	if closed && slow {
		p.shape = shape | 1
	}
	return shape, closed
}

// maxProjected is the size of the largest function whose results are projected one by one.
const maxProjected = 32

// project returns a fingerprint of the parts of v that p names. If v lacks one, all of v counts.
func (m *Machine) project(p *projection, v value.Value) uint64 {
	if p.parts == nil || v.Kind() != value.KindFunc {
		return v.Hash()
	}
	if p.shape == 0 {
		return m.projectParts(p, v)
	}
	key := v.HashAfter(p.shape)
	fingerprint, found := m.projections.get(key)
	if !found {
		fingerprint = m.projectParts(p, v)
		m.projections.put(key, fingerprint)
	}
	return fingerprint
}

func (m *Machine) projectParts(p *projection, f value.Value) (fingerprint uint64) {
	for i := range p.parts {
		part := &p.parts[i]
		key := part.key.literal
		switch part.key.kind {
		case domainKey:
			fingerprint = value.Extend(fingerprint, f.DomainHash())
			continue
		case everyKey:
			if f.Len() > maxProjected {
				return f.Hash()
			}
			fingerprint = value.Extend(fingerprint, f.DomainHash())
			for _, result := range f.Elems() {
				fingerprint = value.Extend(fingerprint, m.project(part, result))
			}
			continue
		case boundKey:
			key = m.slots[part.key.slot].value
		}
		index := f.Index(key)
		if index < 0 {
			return f.Hash()
		}
		fingerprint = value.Extend(fingerprint, m.project(part, f.Elems()[index]))
	}
	return fingerprint
}

// footprint is all that an expression reads.
type footprint struct {
	site      uint64 // keeps apart the fingerprints of different expressions
	slots     []int
	variables []stateVariable
	within    []projection // by index in variables
}

func newFootprint(site uint64, r reads) *footprint {
	f := &footprint{site: value.Extend(0, site)}
	for _, b := range r.binders {
		f.slots = append(f.slots, b.slot)
	}
	for _, in := range r.inputs {
		i := slices.Index(f.variables, in.variable)
		if i < 0 {
			i, f.variables, f.within = len(f.variables), append(f.variables, in.variable), append(f.within, projection{})
		}
		f.within[i].add(in.keys)
	}
	for i := range f.within {
		f.within[i].setShapes()
	}
	return f
}

// fingerprint is the same for two evaluations only if they read the same values.
func (f *footprint) fingerprint(m *Machine) uint64 {
	fingerprint := f.site
	for _, slot := range f.slots {
		fingerprint = m.slots[slot].value.HashAfter(fingerprint)
	}
	for i, variable := range f.variables {
		state := m.cur
		if variable.primed {
			state = m.next
		}
		v := state[variable.index]
		if v.IsZero() { // it would pass for 0
			fingerprint = ^fingerprint
		}
		fingerprint = value.Extend(fingerprint, m.project(&f.within[i], v))
	}
	return fingerprint
}
