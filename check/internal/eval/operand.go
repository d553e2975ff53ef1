package eval

import (
	"strconv"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// operand is an argument of a built-in operator. Its methods evaluate it, and
// fail unless the result is of the kind that they name. It is small, so that closures
// can hold it by value, which saves a cache miss at each use.
type operand struct {
	run    code
	expr   *syntax.Expr
	params *[]int // the slots of its parameters, if it is an operator
}

func (c *compiler) operand(e *syntax.Expr, en env) operand {
	return operand{run: c.value(e, en), expr: e}
}

// callback compiles an operand that is an operator, for call and holds.
func (c *compiler) callback(op *syntax.Expr, en env) operand {
	s, o := c.argument(op, en), operand{expr: op, params: new([]int)}
	call := &syntax.Expr{Kind: syntax.Apply, Pos: op.Pos, Name: "the operator"}
	en = en.with(call.Name, s)
	for i := range s.params {
		arg := c.newBinder(en)
		call.Args = append(call.Args, &syntax.Expr{Kind: syntax.Apply, Pos: op.Pos, Name: strconv.Itoa(i)})
		en, *o.params = en.with(strconv.Itoa(i), arg), append(*o.params, arg.binder.slot)
		if i == 0 {
			en.loop = arg.binder
		}
	}
	o.run = c.value(call, en)
	return o
}

func (o operand) call(m *Machine, args ...value.Value) value.Value {
	m.poll()
	for i, arg := range args {
		m.bind((*o.params)[i], arg)
	}
	return o.run(m)
}

func (o operand) holds(m *Machine, args ...value.Value) bool {
	return o.as(value.KindBool, o.call(m, args...)).Bool()
}

func (o operand) of(kind value.Kind, m *Machine) value.Value {
	v := o.run(m)
	if v.Kind() != kind {
		mismatch(o.expr, v, kind.String())
	}
	return v
}

// as checks the kind of a value that came from o.
func (o operand) as(kind value.Kind, v value.Value) value.Value {
	if v.Kind() != kind {
		mismatch(o.expr, v, kind.String())
	}
	return v
}

func (o operand) set(m *Machine) value.Value { return o.of(value.KindSet, m) }

func (o operand) function(m *Machine) value.Value { return o.of(value.KindFunc, m) }

func (o operand) integer(m *Machine) int { return o.of(value.KindInt, m).Int() }

func (o operand) text(m *Machine) string { return o.of(value.KindString, m).Text() }

func (o operand) natural(m *Machine) int {
	n := o.integer(m)
	if n < 0 {
		mismatch(o.expr, value.Int(n), "a natural number")
	}
	return n
}

func (o operand) sequence(m *Machine) value.Value { return o.asSequence(o.run(m)) }

func (o operand) asSequence(v value.Value) value.Value {
	if !v.IsSeq() {
		mismatch(o.expr, v, "a sequence")
	}
	return v
}

// field returns a field of a record that came from o.
func (o operand) field(record value.Value, name string) value.Value {
	v, ok := record.Field(name)
	if !ok {
		mismatch(o.expr, record, "a record with the field "+name)
	}
	return v
}
