package wire

import (
	"github.com/tidemark-project/tidemark/impl/frontier"
	"github.com/tidemark-project/tidemark/impl/internal/codec"
)

// Query asks what a shard has applied.
type Query struct {
	Run uint64 // of the node that asks
}

// Progress answers a Query. It is no evidence for truncation.
type Progress struct {
	Run      uint64 // as in the Query
	Applied  frontier.Vector
	Standing Standing
}

// Standing says how far a node's copy of a shard can be relied on.
type Standing uint8

// The standings. Their numbers are sent.
const (
	CatchingUp   Standing = iota // it started without the data, and has not caught up
	StartedEmpty                 // it has lately found that nobody had any
	HasData
)

func (Query) kind() kind    { return kindQuery }
func (Progress) kind() kind { return kindProgress }

func readProgress(r *codec.Reader) Progress {
	m := Progress{r.Uvarint(), frontier.ReadVector(r), Standing(r.Byte())}
	if m.Standing > HasData {
		r.Fail("unknown standing")
	}
	return m
}
