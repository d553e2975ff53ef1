package replica

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/frontier"
	"github.com/tidemark-project/tidemark/impl/hlc"
	"github.com/tidemark-project/tidemark/impl/internal/codec"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/oplog"
	"github.com/tidemark-project/tidemark/impl/store/kv"
)

// The spaces of a shard's store. Cells have two, so that an install can build
// the new ones beside the old and switch atomically.
const (
	ImageSpace kv.Space = iota
	PageSpace
	cellSpaceA
	cellSpaceB

	imageKey = "image"
)

func otherCellSpace(space kv.Space) kv.Space { return cellSpaceA + cellSpaceB - space }

// image is the row that makes a checkpoint of the pages and cells stored with it.
type image struct {
	root      mst.Hash
	cellSpace kv.Space
	live      map[string]uint64
	frontier  frontier.Vector
	pending   []frontier.Dot
	clock     hlc.Timestamp
	watermark oplog.Key
	owed      []string
	damage    *frontier.Vector
	witnesses map[string]frontier.Vector
}

// ImageOf returns the row of ImageSpace that makes a shard of a stored tree, as
// if its operations up to applied had left no cell. It lets a benchmark boot a
// replica with millions of operations without folding them first.
func ImageOf(root mst.Hash, applied frontier.Vector) []byte {
	return (&image{root: root, cellSpace: cellSpaceA, frontier: applied}).encode()
}

func (m *image) encode() []byte {
	dst := append(slices.Clone(m.root[:]), byte(m.cellSpace))
	dst = appendByName(dst, m.live, func(count uint64, dst []byte) []byte { return binary.AppendUvarint(dst, count) })
	dst = codec.AppendList(m.frontier.AppendTo(dst), m.pending, frontier.Dot.AppendTo)
	dst = m.watermark.AppendTo(binary.AppendUvarint(dst, uint64(m.clock)))
	if dst = codec.AppendBool(codec.AppendNames(dst, m.owed), m.damage != nil); m.damage != nil {
		dst = m.damage.AppendTo(dst)
	}
	return appendByName(dst, m.witnesses, func(v frontier.Vector, dst []byte) []byte { return v.AppendDelta(dst, m.frontier) })
}

func loadImage(stored kv.Reader) (image, error) {
	m := image{cellSpace: cellSpaceA}
	row, err := stored.Get(ImageSpace, imageKey)
	if row == nil || err != nil {
		return m, err
	}
	r := codec.NewReader(row)
	r.Fill(m.root[:])
	if m.cellSpace = kv.Space(r.Byte()); m.cellSpace != cellSpaceA && m.cellSpace != cellSpaceB {
		r.Fail("unknown cell space")
	}
	m.live = readByName(r, (*codec.Reader).Uvarint)
	m.frontier, m.pending = frontier.ReadVector(r), codec.List(r, frontier.MinDotSize, frontier.ReadDot)
	m.clock, m.watermark, m.owed = hlc.Timestamp(r.Uvarint()), oplog.ReadKey(r), r.Names()
	if r.Bool() {
		m.damage = new(frontier.ReadVector(r))
	}
	m.witnesses = readByName(r, func(r *codec.Reader) frontier.Vector { return frontier.ReadDelta(r, m.frontier) })
	if err := r.Finish(); err != nil {
		return m, fmt.Errorf("checkpoint: %w", err)
	}
	return m, nil
}

func appendByName[T any](dst []byte, values map[string]T, appendValue func(T, []byte) []byte) []byte {
	return codec.AppendList(dst, slices.Sorted(maps.Keys(values)), func(name string, dst []byte) []byte {
		return appendValue(values[name], codec.AppendBytes(dst, name))
	})
}

func readByName[T any](r *codec.Reader, readValue func(*codec.Reader) T) map[string]T {
	values := map[string]T{}
	for range r.Count(2) {
		name := r.Text()
		values[name] = readValue(r)
	}
	return values
}
