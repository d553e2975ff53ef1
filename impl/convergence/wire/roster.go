package wire

import (
	"encoding/binary"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Roster is a node's view of the cluster. It belongs to no shard.
type Roster struct {
	Members  []Member
	Tables   []Table
	Answer   bool // it answers a Roster, and is not answered in turn
	Removals []Removal
}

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

// AppendTo appends the roster's encoding.
func (m Roster) AppendTo(dst []byte) []byte {
	dst = codec.AppendList(dst, m.Members, func(member Member, dst []byte) []byte {
		dst = codec.AppendBytes(dst, member.Name)
		dst = codec.AppendBytes(dst, member.Address)
		dst = binary.AppendUvarint(dst, member.Version)
		dst = binary.AppendUvarint(dst, member.Run)
		return codec.AppendBool(dst, member.Left)
	})
	dst = codec.AppendList(dst, m.Tables, func(table Table, dst []byte) []byte {
		dst = codec.AppendBytes(dst, table.Name)
		dst = append(dst, table.Type)
		return codec.AppendBool(dst, table.Registry)
	})
	dst = codec.AppendBool(dst, m.Answer)
	return codec.AppendList(dst, m.Removals, func(removal Removal, dst []byte) []byte {
		dst = codec.AppendBytes(dst, removal.Name)
		dst = binary.AppendUvarint(dst, removal.ID)
		dst = binary.AppendUvarint(dst, removal.Run)
		dst = binary.AppendUvarint(dst, removal.UnixMilli)
		return codec.AppendBool(dst, removal.Lifted)
	})
}

func readRoster(r *codec.Reader) Roster {
	m := readRosterOfVersion1(r)
	m.Removals = readRemovals(r)
	return m
}

func readRosterOfVersion1(r *codec.Reader) Roster {
	return Roster{
		Members: codec.List(r, 5, func(r *codec.Reader) Member {
			return Member{Name: r.Text(), Address: r.Text(), Version: r.Uvarint(), Run: r.Uvarint(), Left: r.Bool()}
		}),
		Tables: codec.List(r, 3, func(r *codec.Reader) Table {
			return Table{Name: r.Text(), Type: r.Byte(), Registry: r.Bool()}
		}),
		Answer: r.Bool(),
	}
}

func readRemovals(r *codec.Reader) []Removal {
	return codec.List(r, 5, func(r *codec.Reader) Removal {
		return Removal{Name: r.Text(), ID: r.Uvarint(), Run: r.Uvarint(), UnixMilli: r.Uvarint(), Lifted: r.Bool()}
	})
}

// StoredRoster is a roster, with what its node stores beside it and does not send.
type StoredRoster struct {
	Roster
	// Unfinished says that the node started without its data, and has yet to store what it caught up with.
	Unfinished bool
	// FormerAddress is where the node ran before it moved. It is kept until the node has
	// checked that no copy of itself is still running there.
	FormerAddress string
	// Given has the configured addresses of the members that advertise none themselves.
	Given []Address
}

// Address is where a node can be dialled.
type Address struct{ Name, Address string }

// AppendTo appends the encoding that the log and the checkpoints hold.
func (m StoredRoster) AppendTo(dst []byte) []byte {
	dst = m.Roster.AppendTo(dst)
	dst = codec.AppendBool(dst, m.Unfinished)
	dst = codec.AppendBytes(dst, m.FormerAddress)
	return codec.AppendList(dst, m.Given, func(given Address, dst []byte) []byte {
		return codec.AppendBytes(codec.AppendBytes(dst, given.Name), given.Address)
	})
}

// ReadStoredRoster reads all that is left of r: what StoredRoster.AppendTo
// wrote, or a roster of format version 1, which ends before the removals.
func ReadStoredRoster(r *codec.Reader) StoredRoster {
	m := StoredRoster{Roster: readRosterOfVersion1(r)}
	if r.More() {
		m.Removals = readRemovals(r)
		m.Unfinished = r.Bool()
		m.FormerAddress = r.Text()
		m.Given = codec.List(r, 2, func(r *codec.Reader) Address { return Address{r.Text(), r.Text()} })
	}
	return m
}
