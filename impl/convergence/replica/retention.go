package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// Retention truncates by local policy, without witnesses (rule W9). A member
// that misses those operations needs a snapshot. A zero limit is none.
type Retention struct {
	// MaxAge is how long an operation may have been here.
	MaxAge    time.Duration
	MaxEvents int
	// MaxBytes bounds the history, as historyCost counts it, that is kept for
	// silent members. One that answers and only lags may have lagAllowance times as much.
	MaxBytes int
}

func (r Retention) enabled() bool { return r != Retention{} }

// retained is what retention knows about the history in the tree.
type retained struct {
	// bytes is at least the history's size: a truncation does not lower it, and
	// only a count does, so that compaction need not read what it drops.
	bytes int
	// readings date the keys, oldest first. A key's own timestamp cannot: one
	// wrong clock carries every later timestamp into the future.
	readings []clockReading
}

// clockReading says that at a time, no operation here had a higher timestamp.
type clockReading struct {
	at      time.Duration
	highest hlc.Timestamp
}

// lagAllowance keeps a burst of writes from costing healthy members a snapshot.
const lagAllowance = 8

// readingsPerAge bounds the readings kept. An operation may outstay MaxAge by
// the time between two of them.
const readingsPerAge = 64

// historyCost is roughly the memory that one copy of an operation takes in the tree.
func historyCost(record oplog.Record) int {
	const overhead = 64
	return oplog.KeySize + len(record.Body) + overhead
}

// retentionLimit returns the highest key that is too old or beyond a limit.
func (r *Replica) retentionLimit() (oplog.Key, error) {
	var surplus oplog.Key
	var errCount error
	if maxEvents := r.config.Retention.MaxEvents; maxEvents > 0 {
		surplus, errCount = r.endOfOldest(r.index.Len()-maxEvents, func(oplog.Record) int { return 1 })
	}
	oversize, errSize := r.highestOversize()
	return slices.MaxFunc([]oplog.Key{r.highestExpired(), surplus, oversize}, oplog.Key.Compare), errors.Join(errCount, errSize)
}

// endOfOldest returns the last key of the oldest operations that weigh this much together.
func (r *Replica) endOfOldest(amount int, weight func(oplog.Record) int) (last oplog.Key, err error) {
	if amount > 0 {
		err = r.eachRecord(r.tree, func(record oplog.Record) bool {
			last, amount = record.Key, amount-weight(record)
			return amount > 0
		})
	}
	return last, err
}

// highestExpired returns a key above all that has been here for MaxAge.
func (r *Replica) highestExpired() (limit oplog.Key) {
	maxAge, readings := r.config.Retention.MaxAge, r.retained.readings
	if maxAge == 0 {
		return limit
	}
	if len(readings) == 0 || r.now() >= readings[len(readings)-1].at+maxAge/readingsPerAge {
		readings = append(readings, clockReading{r.now(), r.clock.Last()})
	}
	expired := func(i int) bool { return i < len(readings) && r.now() >= readings[i].at+maxAge }
	for expired(1) {
		readings = readings[1:]
	}
	if expired(0) {
		limit.Time = readings[0].highest + 1
	}
	r.retained.readings = readings
	return limit
}

// highestOversize returns the highest key that MaxBytes lets go.
func (r *Replica) highestOversize() (oplog.Key, error) {
	maxBytes := r.config.Retention.MaxBytes
	if maxBytes == 0 || r.retained.bytes <= maxBytes {
		return oplog.Key{}, nil
	}
	answering := slices.DeleteFunc(slices.Clone(r.peers), func(p *peer) bool { return r.now() > p.heardAt+r.config.RoundTimeout })
	allAnswer := len(r.peers) > 0 && len(answering) == len(r.peers)
	if allAnswer && r.retained.bytes <= lagAllowance*maxBytes {
		return oplog.Key{}, nil
	}
	size := 0
	err := r.eachRecord(r.tree, func(record oplog.Record) bool {
		size += historyCost(record)
		return true
	})
	r.retained.bytes = size
	if err != nil || size <= maxBytes {
		return oplog.Key{}, err
	}
	if size > lagAllowance*maxBytes {
		answering = nil
	}
	// Cutting to half leaves as much room again before the next count.
	limit, err := r.endOfOldest(size-maxBytes/2, historyCost)
	if err != nil {
		return oplog.Key{}, err
	}
	c, err := r.planCut(answering, limit)
	return c.point, err
}
