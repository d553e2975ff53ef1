package sim

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// backup is an earlier copy of what a host has stored.
type backup struct {
	disk    replica.Durable
	digests []uint64
}

// apply stands for a real node's store: its digest depends on every committed row.
func (h *host) apply() {
	if uint64(len(h.digests)) > h.Commit {
		h.digests = slices.Clip(h.digests[:h.Commit])
	}
	for i := uint64(len(h.digests)) + 1; i <= h.Commit; i++ {
		var before uint64
		if i > 1 {
			before = h.digests[i-2]
		}
		h.digests = append(h.digests, uint64(crc32.Update(uint32(before), crc32.IEEETable, h.Row(i).Data)))
	}
}

// injectAmnesia takes a backup of a node's disk the first time. After that it either restores the
// backup, which imitates a lost log tail too, or starts a twin from it.
func (r *run) injectAmnesia(h *host) {
	if h.backup == nil {
		if h.disk != nil {
			h.backup = &backup{*h.disk, slices.Clip(h.digests)}
			h.backup.disk.Rows = slices.Clone(h.disk.Rows)
		}
		return
	}
	old := h.backup
	h.backup = nil
	const lostTail, rolledBack, twin = 0, 1, 2
	switch kind := r.world.IntN(3); {
	case kind == twin:
		// A real transport refuses the twins that it detects. This imitates one that goes undetected.
		second := &host{persistent: persistent{disk: &old.disk, digests: old.digests, moves: h.moves}}
		r.hosts = append(r.hosts, r.schedule(r.boot(second, h.ID())))
	case kind == lostTail && (old.disk.Term != h.Term || old.disk.Vote != h.Vote):
		_ = h.Crash() // a real node sees this loss in its identity file, and does not start
		h.retired = true
	default:
		h.disk, h.digests = &old.disk, old.digests
		r.schedule(r.start(h.ID()))
	}
}

// healAfterAmnesia stops the twins and lets the rest run. Commits may be lost and
// nodes may have stopped, but none may follow a leader whose data differs.
func (r *run) healAfterAmnesia() {
	r.hosts = slices.DeleteFunc(slices.Clone(r.hosts), func(h *host) bool { return r.host(h.ID()) != h })
	for round := range 30 {
		r.restartAndElect(round)
		if leader := r.leader(); leader != nil && round < 20 {
			r.write(leader)
		}
		r.world.Run(200 * time.Millisecond)
	}
	for _, h := range r.hosts {
		if leader := r.host(h.Upstream); leader != nil && h.scheduler.Ready() == nil && leader.Commit == h.Commit {
			r.history.require(leader.digests[h.Commit-1] == h.digests[h.Commit-1], "NoSilentFork",
				"%s follows %s, and their data differs after row %d", h.ID(), leader.ID(), h.Commit)
		}
	}
}
