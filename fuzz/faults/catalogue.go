package main

// fault is a mistake that a programmer could make, as one edit within one
// function. The text to replace must occur once in its file.
type fault struct {
	name, summary string
	file          string // under impl/
	right, wrong  string
}

var catalogue = []fault{
	{
		"compact-test", "The compact test is off by one, so a remove misses the last add that it saw", "convergence/cell/kernel.go",
		`return u.Context.Covers(dot)`,
		`return dot.Seq < u.Context.Bound(dot.Origin)`,
	}, {
		"remove-wins", "A remove also drops concurrent adds", "convergence/cell/kernel.go",
		`if !u.Observed(entry.Dot) {`,
		`if effect.Put && !u.Observed(entry.Dot) {`,
	}, {
		"join-is-union", "A merge of snapshots brings back what was removed here", "convergence/cell/kernel.go",
		`if !ourFrontier.Covers(entry.Dot) {`,
		`if !hasEntry(ours, entry.Dot) {`,
	}, {
		"stale-total", "Increments in one group commit start from the same total", "convergence/cell/counter.go",
		`last, unfolded := w.unfolded[c.Cell]`,
		`last, unfolded := runningTotal{}, false`,
	}, {
		"first-writer", "A register's first writer wins", "convergence/cell/register.go",
		`bytes.Compare(a[:stampSize], b[:stampSize])`,
		`bytes.Compare(b[:stampSize], a[:stampSize])`,
	}, {
		"hole-of-one", "A frontier steps over a hole of one dot", "convergence/frontier/frontier.go",
		`dot.Seq > f.bounds.Bound(dot.Origin)+1`,
		`dot.Seq > f.bounds.Bound(dot.Origin)+2`,
	}, {
		"absent-origin", "The lowest of two frontiers ignores an origin that one of them lacks", "convergence/frontier/bounds.go",
		`return b.with(b.lowered(other))`,
		`return b.with(slices.DeleteFunc(b.lowered(other), func(dot Dot) bool { return dot.Seq == 0 }))`,
	}, {
		"clock-stands", "The clock does not tick within a millisecond", "convergence/hlc/hlc.go",
		`max(At(wall), c.last+1)`,
		`max(At(wall), c.last)`,
	}, {
		"stale-hash", "An edit keeps a page's cached hash unless the page was stored", "mst/mutate.go",
		`r.state = dirty`,
		`if r.state == stored { r.state = dirty }`,
	}, {
		"truncate-too-far", "Truncation also drops the subtree after its last key", "mst/mutate.go",
		`edge = *n.child(i)`,
		`edge = ref{}`,
	}, {
		"diff-by-count", "A diff takes subtrees of one size to be equal", "mst/diff.go",
		`x.children[i+k].hash != y.child(j+k).hash`,
		`x.children[i+k].count != y.child(j+k).count`,
	}, {
		"wrong-base", "A frontier is decoded against the latest base, whichever it names", "convergence/wire/bases.go",
		`b.find(baseDigest, local)`,
		`b.find(b.latest, local)`,
	}, {
		"trusted-count", "A decoder allocates a list before it checks the count against its input", "platform/codec/codec.go",
		`count > uint64(len(r.rest)/itemSize)`,
		`count > 1<<22`,
	}, {
		"no-fsync", "The log acknowledges a group before fsync", "platform/wal/wal.go",
		`if err := s.writeSynced(l.group, s.offset); err != nil {`,
		`s.size = max(s.size, s.offset+int64(len(l.group))); if _, err := s.file.WriteAt(l.group, s.offset); err != nil {`,
	}, {
		"torn-group", "Recovery trusts a group whose header is whole", "platform/wal/segment.go",
		`if checksum(body) != h.sum {`,
		`if len(body) != int(h.size) {`,
	}, {
		"early-release", "A segment is deleted one record too soon", "platform/wal/wal.go",
		`l.firsts[1] <= before`,
		`l.firsts[1] <= before+1`,
	}, {
		"tombstone", "A read goes past an unsaved delete to the stored row", "platform/kv/overlay.go",
		`changed || l.changes.cleared[space]`,
		`changed && value != nil || l.changes.cleared[space]`,
	}, {
		"folded-twice", "A restart forgets the frontier, so counters fold twice", "convergence/replica/boot.go",
		`frontier.From(saved.frontier, saved.pending...)`,
		`frontier.From(frontier.Bounds{})`,
	}, {
		"replay-skips", "Replay of the log skips what is below the watermark", "convergence/replica/boot.go",
		`if r.known(record.Key.Dot) {`,
		`if r.known(record.Key.Dot) || r.belowWatermark(record.Key) {`,
	}, {
		"owed-forgotten", "A checkpoint leaves out that a snapshot is owed", "convergence/replica/checkpoint.go",
		`r.saving.owed = append(r.saving.owed, p.name)`,
		``,
	}, {
		"shared-frontier", "A checkpoint shares its frontier's array with the live one", "convergence/replica/checkpoint.go",
		`r.frontier.Bounds().Clone()`,
		`r.frontier.Bounds()`,
	}, {
		"no-predecessors", "A write does not name what it saw of other origins", "convergence/replica/heads.go",
		`after = append(after, head)`,
		``,
	}, {
		"deaf-clock", "The clock ignores the timestamps that it receives", "convergence/replica/write.go",
		`r.clock.Observe(record.Key.Time)`,
		``,
	}, {
		"unlogged-receipt", "Received operations are not logged", "convergence/replica/door.go",
		`r.enqueue(batch{ops: unapplied})`,
		``,
	}, {
		"rising-witness", "A member that comes back with less keeps its old record", "convergence/replica/peer.go",
		`p.witness, p.heardAt = evidence, r.now()`,
		`p.witness, p.heardAt = p.witness.Highest(evidence), r.now()`,
	}, {
		"any-witness", "One member's confirmation counts as all", "convergence/replica/peer.go",
		`!slices.ContainsFunc(witnesses, func(p *peer) bool { return !p.witness.Covers(dot) })`,
		`len(witnesses) == 0 || slices.ContainsFunc(witnesses, func(p *peer) bool { return p.witness.Covers(dot) })`,
	}, {
		"falling-watermark", "A late truncation lowers the watermark", "convergence/replica/truncate.go",
		`if point.Compare(r.watermark) > 0 {`,
		`if point.Compare(r.watermark) != 0 {`,
	}, {
		"strike-kept", "A round without a gap does not clear the strike", "convergence/replica/gap.go",
		`p.strikes, p.owed = 0, false`,
		`p.owed = false`,
	}, {
		"early-receipt", "A node acknowledges a write that is only queued", "convergence/scheduler/work.go",
		`acked < len(s.unacked) && s.Applied(s.unacked[acked])`,
		`acked < len(s.unacked)`,
	}, {
		"early-return", "A write returns without waiting for its acknowledgement", "db/write.go",
		`if o.acknowledged == nil {`,
		`if o.Err == nil || o.acknowledged == nil {`,
	}, {
		"lost-lock", "A read lets go of the lock while it looks at the cells", "db/read.go",
		`if err := look(shard.Cells()); err != nil {`,
		`d.unlock(); defer d.lock(); if err := look(shard.Cells()); err != nil {`,
	},
}
