package trace

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// encoder appends JSON to buf, and remembers the first value that has no spelling.
type encoder struct {
	buf []byte
	err error
}

func (e *encoder) raw(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) quote(s string) {
	var err error
	e.buf, err = jsontext.AppendQuote(e.buf, s)
	if err != nil && e.err == nil {
		e.err = fmt.Errorf("trace: %q: %w", s, err)
	}
}

// next separates an element from the one before it, if there is one.
func (e *encoder) next() {
	if last := e.buf[len(e.buf)-1]; last != '[' && last != '{' {
		e.raw(",")
	}
}

func (e *encoder) key(name string) {
	e.next()
	e.quote(name)
	e.raw(":")
}

func (e *encoder) array(items []Value) {
	e.raw("[")
	for i := range items {
		e.next()
		e.value(items[i])
	}
	e.raw("]")
}

func (e *encoder) value(v Value) {
	switch v.kind {
	case KindAbsent:
		e.raw("null")
		if e.err == nil {
			e.err = errors.New("trace: a value is absent")
		}
	case KindInt:
		e.buf = strconv.AppendInt(e.buf, v.num, 10)
	case KindString:
		e.quote(v.text)
	case KindBool:
		e.buf = strconv.AppendBool(e.buf, v.Bool())
	case KindSeq:
		e.array(v.items)
	default:
		e.raw("{")
		e.members(v)
		e.raw("}")
	}
}

// members writes the inside of a value that is spelt as an object.
func (e *encoder) members(v Value) {
	switch v.kind {
	case KindSet:
		e.raw(`"$set":`)
		e.array(v.items)
	case KindUnion:
		e.raw(`"$union":`)
		e.array(v.items)
	case KindFn:
		e.raw(`"$fn":[`)
		for i := 0; i < len(v.items); i += 2 {
			e.next()
			e.array(v.items[i : i+2])
		}
		e.raw("]")
	case KindRef:
		e.raw(`"$ref":`)
		e.quote(v.text)
	case KindRanked:
		e.key("$" + v.Tag())
		e.quote(v.Text())
	default:
		for i := range v.items {
			e.key(v.items[i].field)
			e.value(v.items[i])
		}
	}
}

// The optional members below are left out when they are empty.

func (e *encoder) optionalText(key, text string) {
	if text != "" {
		e.key(key)
		e.quote(text)
	}
}

func (e *encoder) optionalValue(key string, v Value) {
	if v.Present() {
		e.key(key)
		e.value(v)
	}
}

func (e *encoder) optionalArray(key string, items []Value) {
	if len(items) > 0 {
		e.key(key)
		e.array(items)
	}
}

func (e *encoder) optionalFields(key string, fields []Field) {
	if len(fields) == 0 {
		return
	}
	e.key(key)
	e.raw("{")
	for _, f := range fields {
		e.key(f.Name)
		e.value(f.Value)
	}
	e.raw("}")
}

func (e *encoder) header(h Header) {
	e.raw(`{"trace":` + strconv.Itoa(Version))
	e.optionalText("spec", h.Spec)
	e.optionalText("node", h.Node)
	e.optionalFields("constants", h.Constants)
	e.optionalArray("off", Map(h.Off, Str))
	e.optionalArray("logged", Map(h.Logged, Str))
	e.raw("}\n")
}

func (e *encoder) step(s Step) {
	e.raw("{")
	e.optionalText("node", s.Node)
	e.optionalText("shard", s.Shard)
	e.optionalText("action", s.Action)
	e.arguments(s.Args)
	e.optionalValue("recv", s.Recv)
	e.optionalArray("send", s.Send)
	e.optionalFields("define", s.Define)
	if len(s.Change) > 0 {
		e.raw(`,"change":[`)
		for i := range s.Change {
			e.next()
			e.change(&s.Change[i])
		}
		e.raw("]")
	}
	e.raw("}\n")
}

// arguments writes null for an argument that is left out.
func (e *encoder) arguments(args []Value) {
	if len(args) == 0 {
		return
	}
	e.key("args")
	e.raw("[")
	for i := range args {
		e.next()
		if args[i].Present() {
			e.value(args[i])
		} else {
			e.raw("null")
		}
	}
	e.raw("]")
}

func (e *encoder) change(c *Change) {
	e.raw("{")
	e.optionalArray("at", c.At)
	e.optionalValue("to", c.To)
	e.optionalArray("add", c.Add)
	e.optionalArray("remove", c.Remove)
	if c.Drop {
		e.raw(`,"drop":true`)
	}
	e.raw("}")
}
