package convergence

import (
	"encoding/binary"
	"strconv"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// The model's numbers stand in the code as they are: timestamp 2 is 2, origin 2
// is the 128-bit number 2, and element 2 is "2". This file goes both ways.

// A set's entries carry no value, which the models write as 1.
const noValue = 1

func originOf(n check.Value) (origin frontier.Origin) {
	binary.BigEndian.PutUint64(origin[8:], uint64(n.Int()))
	return origin
}

func vectorOf(dots check.Value) (vector frontier.Vector) {
	for _, dot := range dots.Elems() {
		vector = vector.Raise(frontier.Dot{Origin: originOf(dot.Elems()[0]), Seq: uint64(dot.Elems()[1].Int())})
	}
	return vector
}

// pointOf returns a key without its sequence number, which the model's points lack.
func pointOf(point check.Value) oplog.Key {
	return oplog.Key{Time: hlc.Timestamp(point.Elems()[0].Int()), Dot: frontier.Dot{Origin: originOf(point.Elems()[1])}}
}

// editOf returns what a client must ask for, to have op written.
func editOf(op check.Value) (id cell.ID, add, remove []string) {
	for _, element := range op.Get("touches").Elems() {
		if op.Get("puts").Has([]any{element, noValue}) {
			add = append(add, element.String())
		} else {
			remove = append(remove, element.String())
		}
	}
	return cell.ID{Table: op.Get("table").Text(), Key: op.Get("key").String()}, add, remove
}

// numberOf returns the model's number for a tagged text of the code's trace. A text
// that has none equals nothing in a model, so the comparison of states will show it.
func numberOf(tag, text string) check.Value {
	base := 10
	switch {
	case tag == "value" && text == "":
		return check.ValueOf(noValue)
	case tag == "origin":
		base = 16
	}
	n, err := strconv.ParseInt(text, base, 32)
	if err != nil {
		return check.ValueOf("$" + tag + ":" + text)
	}
	return check.ValueOf(n)
}

func texts(set check.Value) []string {
	names := make([]string, set.Len())
	for i, member := range set.Elems() {
		names[i] = member.Text()
	}
	return names
}
