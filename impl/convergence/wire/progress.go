package wire

import "github.com/tidemark-project/tidemark/impl/convergence/frontier"

// Query asks what a shard has applied.
type Query struct {
	Run uint64 // the Member.Run of the node that asks, so that it can ignore answers meant for an earlier run
}

// Progress answers a Query. Applied need not be durable, so it is no evidence for
// truncation.
type Progress struct {
	Run     uint64 // as in the Query
	Applied frontier.Bounds
	// HasData is false while the sender's shard is catching up, and for a while after it has
	// found no member with data to catch up from (rule M6).
	HasData bool
}

func (Query) kind() kind    { return kindQuery }
func (Progress) kind() kind { return kindProgress }
