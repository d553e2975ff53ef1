package convergence

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// This file converts between the model's values and the code's. Numbers keep their
// value: origin 2 is the 128-bit number 2, and element 2 is "2".

// A set's entries carry no value, which the models write as 1.
const noValue = 1

// A model's timestamp counts milliseconds in hundreds, and events within one in units.
const millisecond = 100

// wallOf returns the wall clock at which the code draws a model's timestamp: its millisecond if it is
// the first there, and otherwise one that is behind.
func wallOf(t check.Value) time.Time {
	if t.Int()%millisecond != 0 {
		return time.UnixMilli(0)
	}
	return time.UnixMilli(int64(t.Int() / millisecond))
}

func timestampOf(t check.Value) hlc.Timestamp {
	return hlc.At(time.UnixMilli(int64(t.Int()/millisecond))) + hlc.Timestamp(t.Int()%millisecond)
}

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
	return oplog.Key{Time: timestampOf(point.Elems()[0]), Dot: frontier.Dot{Origin: originOf(point.Elems()[1])}}
}

// editOf returns the client's request that makes a replica write op.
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

// numberOf returns the model's number for a tagged text in the code's trace. If there is none, it
// returns a value that no model has, so that the comparison of states fails.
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
	if tag == "hlc" {
		tick := int64(hlc.At(time.UnixMilli(1)))
		n = n/tick*millisecond + n%tick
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

// records returns what the code wrote when the model wrote these operations.
func (c *Cluster) records(ops check.Value) (records []oplog.Record, err error) {
	for op := range ops.Members() {
		if i := slices.IndexFunc(c.writes, func(w *Write) bool { return w.op.Equal(op) }); i >= 0 {
			records = append(records, oplog.Record{Key: c.writes[i].Key, Body: c.writes[i].body})
		} else {
			err = errInapplicable
		}
	}
	return records, err
}

// page returns a page's hash and bytes. Content determines a tree, so it is the root of a tree of the page's operations.
func (c *Cluster) page(ops check.Value) (mst.Hash, []byte, error) {
	records, err := c.records(ops)
	if err != nil {
		return mst.Hash{}, nil, err
	}
	tree, err := mst.New(mst.MemPages{}, c.tree)
	for i := 0; i < len(records) && err == nil; i++ {
		_, err = tree.Insert(records[i].Key.Bytes(), records[i].Body)
	}
	if err != nil {
		return mst.Hash{}, nil, err
	}
	flushed := map[mst.Hash][]byte{}
	root := tree.Flush(func(hash mst.Hash, data []byte) { flushed[hash] = slices.Clone(data) })
	return root, flushed[root], nil
}

func (c *Cluster) pages(pages check.Value) (hashes []mst.Hash, err error) {
	for page := range pages.Members() {
		hash, _, err := c.page(page)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, hash)
	}
	return hashes, nil
}
