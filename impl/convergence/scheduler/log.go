package scheduler

import (
	"encoding/binary"

	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// storage is what the node has asked of its host and is waiting for. The
// durable shards share one log, so that one fsync serves them all.
type storage struct {
	durable   bool
	persisted uint64     // the index of the last durable log record
	unlogged  []unlogged // the records after it
	backlog   int        // their size
	saving    *Checkpoint
	saved     *Checkpoint // the last one that this run has stored, without its changes
	due       bool        // another checkpoint is wanted once that one is done
}

type unlogged struct {
	shard *shard // nil unless it holds operations
	size  int
}

// The kinds of log record. Their numbers are stored.
const (
	recordOps = 1 + iota
	recordRoster
	recordAdoption
)

func (sc *Scheduler) log(s *shard, record []byte) {
	sc.effects.Log = append(sc.effects.Log, record)
	sc.storage.unlogged = append(sc.storage.unlogged, unlogged{s, len(record)})
	sc.storage.backlog += len(record)
}

func (sc *Scheduler) logBatch(s *shard, ops []oplog.Record) {
	size := 8
	for _, op := range ops {
		size += oplog.KeySize + 3 + len(op.Body)
	}
	record := binary.AppendUvarint(append(make([]byte, 0, size), recordOps), uint64(s.id.Index))
	sc.log(s, codec.AppendList(record, ops, oplog.Record.AppendTo))
}

func (sc *Scheduler) logRoster() {
	if sc.storage.durable {
		sc.log(nil, sc.storedRoster().AppendTo([]byte{recordRoster}))
	}
}

// Logged returns the index of the last log record issued, and of the last durable one.
func (sc *Scheduler) Logged() (issued, persisted uint64) {
	return sc.storage.persisted + uint64(len(sc.storage.unlogged)), sc.storage.persisted
}

func (sc *Scheduler) congested(s *shard) bool {
	logIsShut := sc.refusesHistory || sc.storage.backlog > sc.config.LogBacklog
	return s.Congested() || (s.memory == nil && logIsShut)
}

// LogPersisted says that the log is durable through the record with this index.
func (sc *Scheduler) LogPersisted(through uint64) error {
	done := sc.storage.unlogged[:through-sc.storage.persisted]
	sc.storage.persisted, sc.storage.unlogged = through, sc.storage.unlogged[len(done):]
	for _, record := range done {
		if sc.storage.backlog -= record.size; record.shard != nil {
			record.shard.persisted++
		}
	}
	for _, record := range done {
		if s := record.shard; s != nil && s.persisted > 0 {
			batches := s.persisted
			s.persisted = 0
			if err := sc.collect(s, s.Persisted(batches)); err != nil {
				return err
			}
		}
	}
	return nil
}
