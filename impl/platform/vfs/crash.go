package vfs

import (
	"maps"
	"slices"
)

// Choice picks a number in [0, n). A seeded (*rand.Rand).IntN is one.
type Choice func(n int) int

// DropUnsynced is the Choice under which only synced data survives a crash.
func DropUnsynced(int) int { return 0 }

// tornPieces is how many independently surviving pieces a torn write has.
const tornPieces = 4

// Kill simulates the death of the process while the machine stays up: open files and locks are
// released, and unsynced data stays readable, and still unsynced.
func (m *Mem) Kill() {
	m.boot++
	m.locked = map[string]bool{}
}

// Crash simulates a power cut. Each unsynced change to a directory entry is kept or lost. Each
// unsynced write is kept, lost or torn: split at arbitrary bytes into pieces, each of which is
// kept or lost.
func (m *Mem) Crash(choose Choice) {
	m.Kill()
	for _, l := range m.links {
		if choose(2) == 1 {
			l.apply(m.durable)
		}
	}
	m.links = nil
	m.files = map[string]*inode{}
	for _, name := range slices.Sorted(maps.Keys(m.durable)) {
		node := m.durable[name]
		for _, s := range node.dirty {
			node.tear(s, choose)
		}
		node.dirty = nil
		m.files[name] = durableInode(node.disk)
	}
	m.durable = maps.Clone(m.files)
}

func (n *inode) tear(s span, choose Choice) {
	const dropped, torn, kept = 0, 1, 2
	switch choose(3) {
	case dropped:
	case torn:
		for range tornPieces {
			cut := s.from + choose(s.to-s.from+1)
			if choose(2) == 1 {
				n.flush(span{s.from, cut})
			}
			s.from = cut
		}
	case kept:
		n.flush(s)
	}
}

// Clone returns an independent, durable copy of what a reader sees now, as a
// backup would hold it. It has no locks, faults or capacity.
func (m *Mem) Clone() *Mem {
	c := NewMem()
	maps.Copy(c.dirs, m.dirs)
	for name, node := range m.files {
		c.files[name] = durableInode(node.cached)
	}
	c.durable = maps.Clone(c.files)
	return c
}

func durableInode(data []byte) *inode {
	return &inode{cached: slices.Clone(data), disk: slices.Clone(data)}
}
