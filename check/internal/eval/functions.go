package eval

import (
	"slices"
	"sync/atomic"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// fieldsInOrder returns a record's domain, and its fields in that set's order.
func fieldsInOrder(e *syntax.Expr) (names value.Value, fields []*syntax.Expr) {
	pairs := make([]value.Pair, len(e.Fields))
	for i, f := range e.Fields {
		pairs[i] = value.Pair{Key: value.String(f.Name.Text), Value: value.Int(i)}
	}
	places := value.Func(pairs...)
	for _, place := range places.Elems() {
		fields = append(fields, e.Fields[place.Int()].Expr)
	}
	return places.Domain(), fields
}

// domainOf returns the domain of [x \in S, y \in T |-> ...].
func domainOf(f *syntax.Expr) *syntax.Expr {
	if len(f.Bounds) == 1 {
		return f.Bounds[0].Set
	}
	product := &syntax.Expr{Kind: syntax.Product, Pos: f.Pos}
	for _, b := range f.Bounds {
		product.Args = append(product.Args, b.Set)
	}
	return product
}

func (c *compiler) function(e *syntax.Expr, en env) code {
	operand := c.operand(domainOf(e), en)
	p, inner := c.pattern(e.Bounds, en)
	result := c.value(e.Args[0], inner)
	return func(m *Machine) value.Value {
		domain, base := operand.set(m), len(m.stack)
		for _, key := range domain.Elems() {
			p.bind(m, key)
			m.push(result(m))
		}
		return value.FuncOn(domain, m.pop(base))
	}
}

func (c *compiler) domain(e *syntax.Expr, en env) code {
	f := c.domainOperand(e.Args[0], en)
	return func(m *Machine) value.Value { return f.function(m).Domain() }
}

func (c *compiler) index(e *syntax.Expr, en env) code {
	if s := c.functionDefinition(e.Args[0], en); s != nil {
		return c.functionCall(s, e, en)
	}
	before := slices.Clone(c.reads.inputs)
	f, key := c.value(e.Args[0], en), c.value(e.Args[1], en)
	if in, ok := c.inputOf(e, en); ok {
		c.reads.inputs = addInput(before, in) // only this point is read, not the whole function
	}
	// Most of a specification's time goes here, so the usual shapes get their own code.
	site := &applySite{pos: e.Pos}
	field, fSlot, keySlot := e.Args[1].Value, c.slotOf(e.Args[0], en), c.slotOf(e.Args[1], en)
	switch {
	case !field.IsZero() && fSlot != 0:
		return func(m *Machine) value.Value { return site.field(m.slots[fSlot].value, field) }
	case !field.IsZero():
		return func(m *Machine) value.Value { return site.field(f(m), field) }
	case keySlot != 0:
		return func(m *Machine) value.Value { return site.get(f(m), m.slots[keySlot].value) }
	}
	return func(m *Machine) value.Value { return site.get(f(m), key(m)) }
}

// applySite is a place in the text where a function is applied.
type applySite struct {
	pos   syntax.Pos
	guess atomic.Int32 // the field's index in the first record seen here, which later ones mostly share
}

func (l *applySite) get(f, key value.Value) value.Value {
	i := f.Index(key)
	if i < 0 {
		syntax.Fail(l.pos, "%v", value.NotInDomain(f, key))
	}
	return f.Elems()[i]
}

func (l *applySite) field(f, name value.Value) value.Value {
	guess := int(l.guess.Load())
	if f.HasKeyAt(guess, name) {
		return f.Elems()[guess]
	}
	if guess == 0 && !f.IsSeq() { // written only once, to avoid cache-line contention between workers
		l.guess.Store(int32(max(f.Index(name), 0)))
	}
	return l.get(f, name)
}
