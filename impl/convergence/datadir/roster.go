package datadir

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
)

// The stored roster can be large, and mostly grows at its end. So it is cut into blocks, and a checkpoint
// writes only those that have changed. What is left over after the last block is in the meta, which every
// checkpoint writes. Each block is a bucket of one row, since the spare has a copy of every bucket's root.
const (
	rosterBlockSize = 2 << 10
	rosterPrefix    = "roster/"
	rosterKey       = "block"
)

// storedRoster is the meta's part of the roster.
type storedRoster struct {
	RosterTail   []byte `json:"roster"`
	RosterBlocks int    `json:"roster_blocks,omitzero"`
	RosterSum    uint32 `json:"roster_sum,omitzero"` // of the blocks

	roster []byte // the blocks, and then the tail
}

func cutRoster(roster []byte) storedRoster {
	s := storedRoster{RosterBlocks: len(roster) / rosterBlockSize, roster: roster}
	blocks := roster[:s.RosterBlocks*rosterBlockSize]
	s.RosterTail = roster[len(blocks):]
	if len(blocks) > 0 {
		s.RosterSum = uint32(xxh3.Hash(blocks))
	}
	return s
}

// block returns nil beyond the last one.
func (s storedRoster) block(i int) []byte {
	if i >= s.RosterBlocks {
		return nil
	}
	return s.roster[i*rosterBlockSize : (i+1)*rosterBlockSize]
}

func rosterBucket(block int) string { return rosterPrefix + strconv.Itoa(block) }

func isRosterBucket(name string) bool { return strings.HasPrefix(name, rosterPrefix) }

// blockChanges returns what turns the blocks of an earlier roster into these.
func (s storedRoster) blockChanges(earlier storedRoster) (changes []checkedbolt.Change) {
	for i := range max(s.RosterBlocks, earlier.RosterBlocks) {
		if block := s.block(i); !bytes.Equal(block, earlier.block(i)) {
			rows := func(yield func(string, []byte) bool) { _ = block != nil && yield(rosterKey, block) }
			changes = append(changes, checkedbolt.Change{Bucket: rosterBucket(i), Clear: block == nil, Rows: rows})
		}
	}
	return changes
}

// readBlocks completes a roster whose fields have been read from the meta.
func (s *storedRoster) readBlocks(reader *checkedbolt.Reader) error {
	for i := range s.RosterBlocks {
		block, err := reader.Get(rosterBucket(i), rosterKey)
		if err != nil {
			return err
		}
		s.roster = append(s.roster, block...)
	}
	found := cutRoster(s.roster)
	if found.RosterBlocks != s.RosterBlocks || found.RosterSum != s.RosterSum || len(found.RosterTail) > 0 {
		return fmt.Errorf("%w: the members and tables in %s do not match their checksum", ErrDamaged, StateFile)
	}
	s.roster = append(s.roster, s.RosterTail...)
	return nil
}
