// Package hlc is a hybrid logical clock: timestamps that stay near wall time
// and still order every event after those that caused it.
//
// If one node's wall clock is far ahead, every Clock that observes its timestamps jumps
// ahead too. So a timestamp is good for ordering, and never for telling the time.
package hlc

import "time"

const logicalBits = 16

// Timestamp is 48 bits of Unix milliseconds above 16 logical bits.
type Timestamp uint64

// maxMillis is the highest wall time that a timestamp can hold, in the year 4199. Decoders refuse a
// timestamp with the top bit set, and this limit leaves the logical counter ample room below that.
const maxMillis = 1 << 46

// At returns the first timestamp of wall's millisecond.
func At(wall time.Time) Timestamp {
	return Timestamp(min(max(wall.UnixMilli(), 0), maxMillis)) << logicalBits
}

// Precisely is like At, but keeps the fraction of the millisecond in the logical bits. Its
// timestamps order events by their wall clocks alone.
func Precisely(wall time.Time) Timestamp {
	fraction := time.Duration(wall.Nanosecond()) % time.Millisecond
	return At(wall) | Timestamp(fraction<<logicalBits/time.Millisecond)
}

// Clock remembers the highest timestamp seen. The zero value is ready to use.
type Clock struct{ last Timestamp }

// Last returns the highest timestamp issued or observed.
func (c *Clock) Last() Timestamp { return c.last }

// Next returns a timestamp above all earlier ones (rule C2). The clock moves only when
// the caller passes it to Observe. A full logical part carries into the milliseconds.
func (c *Clock) Next(wall time.Time) Timestamp { return max(At(wall), c.last+1) }

// Observe moves the clock past t. However far ahead t is, it is never clamped:
// an operation's key must sort after those of all that its writer had seen.
func (c *Clock) Observe(t Timestamp) { c.last = max(c.last, t) }
