// Package wire holds the messages of Convergence, and their encoding, which
// spec/convergence/wire-format.md describes. They make up six exchanges:
//
//	Push                               operations, sent unasked
//	Ask, Report, Request, Pages, Miss  a round of anti-entropy
//	Fetch, Chunk, Continue             a state transfer
//	Roster, Clock                      gossip about members, tables and wall clocks
//	Query, Progress                    how far a member has come, for readiness
//	Prompt                             a request to confirm a write soon
package wire

import (
	"fmt"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// Version changes whenever two builds could no longer understand each other.
const Version = 3

// MaxMessageSize bounds an encoded message.
const MaxMessageSize = 64 << 20

// ShardID names a shard of the durable database, or of the in-memory registry.
type ShardID struct {
	Registry bool
	Index    uint16
}

func (id ShardID) String() string {
	if id.Registry {
		return fmt.Sprintf("registry/%d", id.Index)
	}
	return fmt.Sprintf("main/%d", id.Index)
}

// Message is one of this package's message types.
type Message interface{ kind() kind }

// Push carries operations that the receiver did not ask for one by one.
type Push struct {
	Ops    []oplog.Record
	Guided bool // it answers an Ask, rather than following a write
}

// Ask starts a sync round.
type Ask struct {
	Frontier frontier.Bounds // what the puller has in a checkpoint, which is its evidence as a witness
	Applied  frontier.Bounds // what it has applied
	Guided   bool            // push what Applied does not cover
}

// Report answers an Ask.
type Report struct {
	Frontier frontier.Bounds // what the source has in a checkpoint
	Servable bool            // its tree has lost no page, so it can be pulled
	Root     mst.Hash        // of that tree
	More     bool            // the guided push was cut short
	Contents uint64          // the digest of the cells at Frontier
}

// Request asks for pages.
type Request struct{ Pages []mst.Hash }

// Pages answers a Request, at least in part. The receiver hashes each page
// itself, so a damaged one is merely a page that nobody asked for.
type Pages struct{ Pages [][]byte }

// Miss answers a Request for a page that has been swept.
type Miss struct {
	Gone frontier.Vector // dots that are applied at the sender and not in its tree
}

// Fetch asks for a snapshot.
type Fetch struct{}

// SnapshotID is the checksum of a whole snapshot.
type SnapshotID [16]byte

// Chunk is a piece of a snapshot. The first one answers a Fetch.
type Chunk struct {
	ID           SnapshotID
	Offset, Size uint64 // of Data in the snapshot, and of the whole snapshot
	Data         []byte
}

// Continue asks for the Chunk at Offset. With the snapshot's size as Offset, it tells
// the source that it may delete the snapshot.
type Continue struct {
	ID     SnapshotID
	Offset uint64
}

// Clock is a reading of the sender's wall clock. It belongs to no shard.
type Clock struct{ UnixMilli int64 }

type kind byte

const (
	kindPush kind = 1 + iota
	kindAsk
	kindReport
	kindRequest
	kindPages
	kindMiss
	kindFetch
	kindChunk
	kindContinue
	kindRoster
	kindClock
	kindQuery
	kindProgress
	kindPrompt
	kindNeed // these two are the Link's own, and are never delivered
	kindSupply
)

func (Push) kind() kind     { return kindPush }
func (Ask) kind() kind      { return kindAsk }
func (Report) kind() kind   { return kindReport }
func (Request) kind() kind  { return kindRequest }
func (Pages) kind() kind    { return kindPages }
func (Miss) kind() kind     { return kindMiss }
func (Fetch) kind() kind    { return kindFetch }
func (Chunk) kind() kind    { return kindChunk }
func (Continue) kind() kind { return kindContinue }
func (Roster) kind() kind   { return kindRoster }
func (Clock) kind() kind    { return kindClock }
