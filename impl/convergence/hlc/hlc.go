// Package hlc is a hybrid logical clock: timestamps that stay near wall time
// and still order every event after those that caused it.
//
// One wall clock that is far ahead carries every Clock that hears of it along.
// So a Clock's timestamp is good for ordering, and never for telling the time.
package hlc

import "time"

const logicalBits = 16

// Timestamp is 48 bits of Unix milliseconds above 16 logical bits.
type Timestamp uint64

// maxMillis, in the year 4199, is where a wall clock stops counting. Keys refuse
// a timestamp with the top bit set, so a clock must leave room to count on.
const maxMillis = 1 << 46

// At returns the first timestamp of wall's millisecond.
func At(wall time.Time) Timestamp {
	return Timestamp(min(max(wall.UnixMilli(), 0), maxMillis)) << logicalBits
}

// Precisely is At with the fraction of the millisecond in the logical bits. It
// orders events by their wall clocks alone.
func Precisely(wall time.Time) Timestamp {
	fraction := time.Duration(wall.Nanosecond()) % time.Millisecond
	return At(wall) | Timestamp(fraction<<logicalBits/time.Millisecond)
}

// Clock remembers the highest timestamp seen. The zero value is ready to use.
type Clock struct{ last Timestamp }

// Last returns the highest timestamp issued or observed.
func (c *Clock) Last() Timestamp { return c.last }

// Next returns a timestamp above all earlier ones, without taking it: Observe
// does that. A full logical part carries into the milliseconds.
func (c *Clock) Next(wall time.Time) Timestamp { return max(At(wall), c.last+1) }

// Observe moves the clock past t. However far ahead t is, it is never clamped:
// a later write must sort after it, or it would lose to what it overwrote.
func (c *Clock) Observe(t Timestamp) { c.last = max(c.last, t) }
