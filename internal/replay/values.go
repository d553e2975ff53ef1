package replay

import (
	"encoding/binary"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/cell"
	"github.com/tidemark-project/tidemark/impl/frontier"
	"github.com/tidemark-project/tidemark/impl/hlc"
	"github.com/tidemark-project/tidemark/impl/oplog"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// The model's numbers stand in the code as they are: timestamp 2 is 2, origin 2
// is 128 bits that spell 2, and element 2 is "2". This file goes both ways.

// A set's entries carry no value, which the models write as 1.
const noValue = 1

func originOf(n value.Value) (origin frontier.Origin) {
	binary.BigEndian.PutUint64(origin[8:], uint64(n.Int()))
	return origin
}

func vectorOf(dots value.Value) (vector frontier.Vector) {
	for _, dot := range dots.Elems() {
		vector = vector.Raise(frontier.Dot{Origin: originOf(dot.Elems()[0]), Seq: uint64(dot.Elems()[1].Int())})
	}
	return vector
}

// pointOf returns a key without its sequence number, which the model's points lack.
func pointOf(point value.Value) oplog.Key {
	return oplog.Key{Time: hlc.Timestamp(point.Elems()[0].Int()), Dot: frontier.Dot{Origin: originOf(point.Elems()[1])}}
}

// editOf returns what a client must ask for, to have op written.
func editOf(op value.Value) (id cell.ID, add, remove []string) {
	for _, element := range field(op, "touches").Sorted() {
		if field(op, "puts").Contains(value.Seq(element, value.Int(noValue))) {
			add = append(add, element.String())
		} else {
			remove = append(remove, element.String())
		}
	}
	return cell.ID{Table: field(op, "table").Text(), Key: field(op, "key").String()}, add, remove
}

// numberOf returns the model's number for a tagged text of the code's trace. A text
// that has none equals nothing in a model, so the comparison of states will show it.
func numberOf(tag, text string) value.Value {
	base := 10
	switch {
	case tag == "value" && text == "":
		return value.Int(noValue)
	case tag == "origin":
		base = 16
	}
	n, err := strconv.ParseInt(text, base, 32)
	if err != nil {
		return value.String("$" + tag + ":" + text)
	}
	return value.Int(int(n))
}

// field reads a record that the specification has built, so the field is there.
func field(record value.Value, path ...string) value.Value {
	for _, name := range path {
		record, _ = record.Field(name)
	}
	return record
}

func texts(set value.Value) []string {
	names := make([]string, set.Len())
	for i, member := range set.Sorted() {
		names[i] = member.Text()
	}
	return names
}
