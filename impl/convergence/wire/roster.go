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
	Version       uint64
	Run           uint64 // random for each start of the node
	Left          bool
}

// Removal is one node's word that another has left.
type Removal struct {
	Name      string
	ID        uint64 // random
	Run       uint64 // the latest that the remover knew of
	UnixMilli uint64 // by the remover's clock
	Lifted    bool   // the removed node has started again since
}

// Table is a registered table.
type Table struct {
	Name     string
	Type     uint8
	Registry bool
}

// AppendTo appends the roster's encoding.
func (m Roster) AppendTo(dst []byte) []byte {
	dst = codec.AppendList(dst, m.Members, func(member Member, dst []byte) []byte {
		dst = codec.AppendBytes(codec.AppendBytes(dst, member.Name), member.Address)
		return codec.AppendBool(binary.AppendUvarint(binary.AppendUvarint(dst, member.Version), member.Run), member.Left)
	})
	dst = codec.AppendList(dst, m.Tables, func(table Table, dst []byte) []byte {
		return codec.AppendBool(append(codec.AppendBytes(dst, table.Name), table.Type), table.Registry)
	})
	return codec.AppendList(codec.AppendBool(dst, m.Answer), m.Removals, func(removal Removal, dst []byte) []byte {
		dst = binary.AppendUvarint(codec.AppendBytes(dst, removal.Name), removal.ID)
		return codec.AppendBool(binary.AppendUvarint(binary.AppendUvarint(dst, removal.Run), removal.UnixMilli), removal.Lifted)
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
			return Member{r.Text(), r.Text(), r.Uvarint(), r.Uvarint(), r.Bool()}
		}),
		Tables: codec.List(r, 3, func(r *codec.Reader) Table { return Table{r.Text(), r.Byte(), r.Bool()} }),
		Answer: r.Bool(),
	}
}

func readRemovals(r *codec.Reader) []Removal {
	return codec.List(r, 5, func(r *codec.Reader) Removal {
		return Removal{r.Text(), r.Uvarint(), r.Uvarint(), r.Uvarint(), r.Bool()}
	})
}

// StoredRoster is a roster with what its node keeps to itself.
type StoredRoster struct {
	Roster
	// Unfinished says that the node started without its data, and has yet to store what it caught up with.
	Unfinished bool
	// FormerAddress is where the node last ran before it moved, until it has looked for a twin there.
	FormerAddress string
	// Given has the configured addresses of the members that give none out themselves.
	Given []Address
}

// Address is where a node can be dialled.
type Address struct{ Name, Address string }

// AppendTo appends the encoding that the log and the checkpoints hold.
func (m StoredRoster) AppendTo(dst []byte) []byte {
	dst = codec.AppendBytes(codec.AppendBool(m.Roster.AppendTo(dst), m.Unfinished), m.FormerAddress)
	return codec.AppendList(dst, m.Given, func(given Address, dst []byte) []byte {
		return codec.AppendBytes(codec.AppendBytes(dst, given.Name), given.Address)
	})
}

// ReadStoredRoster reads all that is left of r: what StoredRoster.AppendTo
// wrote, or a roster of format version 1, which ends before the removals.
func ReadStoredRoster(r *codec.Reader) StoredRoster {
	m := StoredRoster{Roster: readRosterOfVersion1(r)}
	if r.More() {
		m.Removals, m.Unfinished, m.FormerAddress = readRemovals(r), r.Bool(), r.Text()
		m.Given = codec.List(r, 2, func(r *codec.Reader) Address { return Address{r.Text(), r.Text()} })
	}
	return m
}
