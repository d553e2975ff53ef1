package wire

import (
	"encoding/binary"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Records are some of what a node knows of the cluster. Merging them is idempotent, so the same type
// holds a whole roster and a change to one.
type Records struct {
	Members  []Member
	Tables   []Table
	Removals []Removal
}

// Roster is a node's view of the cluster. It belongs to no shard. Its Records have the present members
// and whatever has just changed. The rest seldom changes, and only grows, so hashes stand for it (rule M3).
type Roster struct {
	Records
	HistorySum uint64      // of the records of the nodes that have left, and of all removals
	TablesSum  uint64      // of the sender's tables
	Whole      RosterParts // those that Records has in full
	Wanted     RosterParts // those that the receiver is to send in full
	Answer     bool        // it answers a Roster, and is answered in turn only for Wanted
	InMemory   bool        // the sender has no disk
}

// RosterParts is a set of the parts of a roster that travel as hashes.
type RosterParts uint8

// The parts of a roster.
const (
	History RosterParts = 1 << iota
	Tables
	AllParts = History | Tables
)

// Member is the latest that a node has said of itself.
type Member struct {
	Name, Address string
	Version       uint64 // of this record; a higher one supersedes it
	Run           uint64 // random for each start of the node
	Left          bool   // it has left the cluster
}

// Removal is one node's word that another has left.
type Removal struct {
	Name      string
	ID        uint64 // random
	Run       uint64 // the removed node's latest Run that the remover knew of
	UnixMilli uint64 // by the remover's clock
	Lifted    bool   // the removed node has started again since
}

// Table is a registered table.
type Table struct {
	Name     string
	Type     uint8 // a cell.Type
	Registry bool  // it is in the in-memory database
}

// AppendTo appends the record's encoding.
func (m Member) AppendTo(dst []byte) []byte {
	dst = codec.AppendBytes(dst, m.Name)
	dst = codec.AppendBytes(dst, m.Address)
	dst = binary.AppendUvarint(dst, m.Version)
	dst = binary.AppendUvarint(dst, m.Run)
	return codec.AppendBool(dst, m.Left)
}

// AppendTo appends the record's encoding.
func (t Table) AppendTo(dst []byte) []byte {
	return codec.AppendBool(append(codec.AppendBytes(dst, t.Name), t.Type), t.Registry)
}

// AppendTo appends the record's encoding.
func (m Removal) AppendTo(dst []byte) []byte {
	dst = codec.AppendBytes(dst, m.Name)
	dst = binary.AppendUvarint(dst, m.ID)
	dst = binary.AppendUvarint(dst, m.Run)
	dst = binary.AppendUvarint(dst, m.UnixMilli)
	return codec.AppendBool(dst, m.Lifted)
}

// appendTo puts a flag among the lists, where the stored formats have always had one.
func (m Records) appendTo(dst []byte, flag bool) []byte {
	dst = codec.AppendList(dst, m.Members, Member.AppendTo)
	dst = codec.AppendList(dst, m.Tables, Table.AppendTo)
	return codec.AppendList(codec.AppendBool(dst, flag), m.Removals, Removal.AppendTo)
}

// AppendTo appends the roster's encoding.
func (m Roster) AppendTo(dst []byte) []byte {
	dst = m.appendTo(dst, m.Answer)
	dst = binary.AppendUvarint(dst, m.HistorySum)
	dst = binary.AppendUvarint(dst, m.TablesSum)
	return codec.AppendBool(append(dst, byte(m.Whole), byte(m.Wanted)), m.InMemory)
}

func readRoster(r *codec.Reader) (m Roster) {
	m.Records, m.Answer = readRecordsOfVersion1(r)
	m.Removals = readRemovals(r)
	m.HistorySum, m.TablesSum = r.Uvarint(), r.Uvarint()
	m.Whole, m.Wanted = RosterParts(r.Byte()), RosterParts(r.Byte())
	if m.Whole|m.Wanted > AllParts {
		r.Fail("unknown part of a roster")
	}
	m.InMemory = r.Bool()
	return m
}

func readRecordsOfVersion1(r *codec.Reader) (m Records, flag bool) {
	m.Members = codec.List(r, 5, func(r *codec.Reader) Member {
		return Member{Name: r.Text(), Address: r.Text(), Version: r.Uvarint(), Run: r.Uvarint(), Left: r.Bool()}
	})
	m.Tables = codec.List(r, 3, func(r *codec.Reader) Table {
		return Table{Name: r.Text(), Type: r.Byte(), Registry: r.Bool()}
	})
	return m, r.Bool()
}

func readRemovals(r *codec.Reader) []Removal {
	return codec.List(r, 5, func(r *codec.Reader) Removal {
		return Removal{Name: r.Text(), ID: r.Uvarint(), Run: r.Uvarint(), UnixMilli: r.Uvarint(), Lifted: r.Bool()}
	})
}

// StoredRoster is a roster or a change to one, with what its node stores beside it and does not send.
type StoredRoster struct {
	Records
	// Unfinished says that the node started without its data, and has yet to store what it caught up with.
	Unfinished bool
	// FormerAddress is where the node ran before it moved. It is kept until the node has
	// checked that no copy of itself is still running there.
	FormerAddress string
	// Given has the configured addresses of those of Members that advertise none themselves.
	Given []Address
}

// Address is where a node can be dialled.
type Address struct{ Name, Address string }

// AppendTo appends the encoding that the log and the checkpoints hold.
func (m StoredRoster) AppendTo(dst []byte) []byte {
	dst = m.appendTo(dst, false)
	dst = codec.AppendBool(dst, m.Unfinished)
	dst = codec.AppendBytes(dst, m.FormerAddress)
	return codec.AppendList(dst, m.Given, func(given Address, dst []byte) []byte {
		return codec.AppendBytes(codec.AppendBytes(dst, given.Name), given.Address)
	})
}

// ReadStoredRoster reads what StoredRoster.AppendTo wrote, or a roster of format version 1,
// with which r ends before the removals.
func ReadStoredRoster(r *codec.Reader) (m StoredRoster) {
	m.Records, _ = readRecordsOfVersion1(r)
	if r.More() {
		m.Removals = readRemovals(r)
		m.Unfinished = r.Bool()
		m.FormerAddress = r.Text()
		m.Given = codec.List(r, 2, func(r *codec.Reader) Address { return Address{r.Text(), r.Text()} })
	}
	return m
}
