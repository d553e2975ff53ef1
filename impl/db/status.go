package db

import (
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// Status is a copy of what an operator may want to know.
type Status struct {
	Name    string   // of this member
	Members []string // the others, sorted
	// FrontierHash covers the frontier and the contents of every shard. Members with equal hashes read equal values.
	FrontierHash [sha256.Size]byte
	Shards       []ShardStatus // the main database's, then the registry's
	Alarms       []Alarm       // those that are raised now
	// Undelivered counts, once this member has left, the operations that no other is known to have.
	Undelivered uint64
	// Addresses has the address of each other member, or "" if none is known.
	Addresses map[string]string
	Connected []string // the nodes that there is a connection to
	Traffic   Traffic
}

// Traffic counts I/O since the database was opened. Sizes leave out framing.
type Traffic struct {
	Writes                       uint64 // issued at this member
	LogBytes, LogSyncs           uint64 // of the write-ahead log
	CheckpointBytes, Checkpoints uint64 // stored in the state file
	SentBytes, ReceivedBytes     uint64 // in messages between members
	DroppedMessages              uint64 // for a member that was not connected, or too slow
	StorageFailures              uint64 // times that the storage had to be reopened
	DamageFound                  uint64 // times that stored bytes were not as written
}

// Status describes the database at one moment. Members with equal FrontierHash read equal values.
// It lists every origin of every frontier, so it takes time for each start that ever wrote, but
// other calls go on meanwhile.
func (d *DB) Status() Status {
	for {
		status, listings := d.status()
		whole := true
		for i, l := range listings {
			whole = whole && l.fill(&status.Shards[i])
		}
		if whole {
			return status
		}
	}
}

// BriefStatus is Status without the lists of origins: Frontier, Durable and Witness are nil. Its
// cost does not depend on the past, so it is the one to poll.
func (d *DB) BriefStatus() Status {
	status, _ := d.status()
	return status
}

func (d *DB) status() (Status, []*listing) {
	d.lock()
	defer d.unlock()
	s := d.scheduler.Status()
	listings := convertAll(s.Shards, func(shard scheduler.ShardStatus) *listing {
		return &listing{db: d, replica: d.scheduler.Shard(shard.ID), of: shard}
	})
	alarms := convertAll(s.Alarms, func(alarm scheduler.Alarm) Alarm { return Alarm(alarm) })
	return Status{
		Name: s.Name, Members: slices.Clone(s.Members), FrontierHash: s.FrontierHash, Undelivered: s.Undelivered,
		Shards: convertAll(s.Shards, publicShardStatus), Alarms: append(alarms, d.hostAlarms()...),
		Addresses: d.scheduler.Addresses(), Connected: d.connected(), Traffic: d.traffic,
	}, listings
}

// Err returns why the database takes no writes just now (ErrClosed, ErrStorage,
// ErrTwin or ErrRemoved), or nil.
func (d *DB) Err() error {
	d.lock()
	defer d.unlock()
	return cmp.Or(d.refusesChanges(), d.scheduler.Removed())
}
