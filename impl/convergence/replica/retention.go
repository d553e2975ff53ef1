package replica

import (
	"errors"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// Retention truncates by local policy, without witnesses (rule W9). A member
// that misses those operations needs a snapshot. A limit of zero is no limit.
type Retention struct {
	// MaxAge is how long an operation may have been here.
	MaxAge time.Duration
	// MaxEvents is how many operations the tree may hold.
	MaxEvents int
	// MaxBytes bounds the history that is kept for silent members, as measured by historyCost.
	// For a member that answers but lags, lagAllowance times as much is kept.
	MaxBytes int
}

func (r Retention) enabled() bool { return r != Retention{} }

// retentionState is what retention knows about the history in the tree.
type retentionState struct {
	// bytes is an upper bound on the history's size. Truncation does not lower it, so that it need not
	// read what it drops. highestOversize recounts when the bound passes the limit.
	bytes int
	// readings tell how long an operation has been here, oldest first. Its own timestamp
	// cannot: one wrong clock carries every later timestamp into the future.
	readings []clockReading
}

// clockReading pairs a moment with the highest timestamp that the replica had seen by then.
type clockReading struct {
	at      time.Duration
	highest hlc.Timestamp
}

// lagAllowance multiplies MaxBytes for members that answer but lag, so that a burst of writes does
// not force a snapshot on them.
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

// endOfOldest takes the oldest operations until their weights add up to amount, and returns the last one's key.
func (r *Replica) endOfOldest(amount int, weight func(oplog.Record) int) (last oplog.Key, err error) {
	if amount > 0 {
		err = r.eachRecord(r.tree, func(record oplog.Record) bool {
			last = record.Key
			amount -= weight(record)
			return amount > 0
		})
	}
	return last, err
}

// highestExpired returns a key above every operation that has been here for MaxAge.
func (r *Replica) highestExpired() (limit oplog.Key) {
	maxAge, readings := r.config.Retention.MaxAge, r.retention.readings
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
	r.retention.readings = readings
	return limit
}

// highestOversize returns the highest key that may be truncated to keep within MaxBytes.
func (r *Replica) highestOversize() (oplog.Key, error) {
	maxBytes := r.config.Retention.MaxBytes
	if maxBytes == 0 || r.retention.bytes <= maxBytes {
		return oplog.Key{}, nil
	}
	answering := slices.DeleteFunc(slices.Clone(r.peers), r.isSilent)
	allAnswer := len(r.peers) > 0 && len(answering) == len(r.peers)
	if allAnswer && r.retention.bytes <= lagAllowance*maxBytes {
		return oplog.Key{}, nil
	}
	size := 0
	err := r.eachRecord(r.tree, func(record oplog.Record) bool {
		size += historyCost(record)
		return true
	})
	r.retention.bytes = size
	if err != nil || size <= maxBytes {
		return oplog.Key{}, err
	}
	if size > lagAllowance*maxBytes {
		answering = nil // wait for nobody
	}
	// Go down to half of the limit, so that the tree need not be counted again soon.
	limit, err := r.endOfOldest(size-maxBytes/2, historyCost)
	if err != nil {
		return oplog.Key{}, err
	}
	plan, err := r.planTruncation(truncationRule{witnesses: answering}, limit)
	return plan.point, err
}
