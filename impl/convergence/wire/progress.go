package wire

import "github.com/tidemark-project/tidemark/impl/convergence/frontier"

// Query asks what a shard has applied.
type Query struct {
	Run uint64 // of the node that asks
}

// Progress answers a Query. It is no evidence for truncation.
type Progress struct {
	Run     uint64 // as in the Query
	Applied frontier.Vector
	// HasData is false while the shard is catching up, and for a while after it has found that nobody had any.
	HasData bool
}

func (Query) kind() kind    { return kindQuery }
func (Progress) kind() kind { return kindProgress }
