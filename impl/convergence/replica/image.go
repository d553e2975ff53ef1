package replica

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// The spaces of a shard's store. Cells have two, so that an install can build
// the new ones beside the old and switch atomically.
const (
	ImageSpace kv.Space = iota
	PageSpace
	cellSpaceA
	cellSpaceB
)

// ImageKey is the row of ImageSpace that holds the image.
const ImageKey = "image"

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
	digest    cell.Digest      // of the rows in cellSpace
	lost      *frontier.Vector // see Replica.lost
	installs  uint64           // see Adoption

	// These say what a boot found, and are not stored.
	absent    bool // the shard has never had a checkpoint
	format1   bool // the row ends after witnesses
	discarded bool // the rows in cellSpace are damaged, and count as none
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
	dst = appendOptional(codec.AppendNames(dst, m.owed), m.damage)
	dst = appendByName(dst, m.witnesses, func(v frontier.Vector, dst []byte) []byte { return v.AppendDelta(dst, m.frontier) })
	dst = binary.AppendUvarint(binary.AppendUvarint(dst, m.digest.Contents), m.digest.Tallies)
	return binary.AppendUvarint(appendOptional(dst, m.lost), m.installs)
}

func appendOptional(dst []byte, v *frontier.Vector) []byte {
	dst = codec.AppendBool(dst, v != nil)
	if v == nil {
		return dst
	}
	return v.AppendTo(dst)
}

func readOptional(r *codec.Reader) *frontier.Vector {
	if !r.Bool() {
		return nil
	}
	return new(frontier.ReadVector(r))
}

func loadImage(stored kv.Reader) (image, error) {
	m := image{cellSpace: cellSpaceA}
	row, err := stored.Get(ImageSpace, ImageKey)
	m.absent = row == nil
	if m.absent || err != nil {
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
	m.damage = readOptional(r)
	m.witnesses = readByName(r, func(r *codec.Reader) frontier.Vector { return frontier.ReadDelta(r, m.frontier) })
	m.format1 = !r.More()
	if !m.format1 {
		m.digest, m.lost, m.installs = cell.Digest{Contents: r.Uvarint(), Tallies: r.Uvarint()}, readOptional(r), r.Uvarint()
	}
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
