package cell

import (
	"errors"
	"fmt"
)

// The limits on one write. Operations are stored inside the tree's pages, and a page must fit in a
// message even if it happens to have far more entries than the average.
const (
	MaxKeySize     = 1 << 10
	MaxElementSize = 4 << 10
	MaxValueSize   = 64 << 10
	MaxBatchSize   = 128 << 10 // all elements of a batch, with 4 bytes for each
)

// The errors that refuse a write.
var (
	ErrTooLarge = errors.New("write is too large")
	ErrOverflow = errors.New("counter does not fit in 64 bits")
)

// Change is a write as a client asks for it, before it has a dot and a context.
// Each type's file has its constructors.
type Change struct {
	Cell ID
	Type Type

	effects []Effect // of a set or a register, sorted by element
	delta   int64    // of a counter
}

// Removes reports whether the change undoes anything that its writer can see.
func (c *Change) Removes() bool { return descriptors[c.Type].removes(*c) }

// Validate checks the change against the limits.
func (c *Change) Validate() error {
	batch := 0
	for _, effect := range c.effects {
		batch += len(effect.Element) + 4
		if err := errors.Join(
			within("element", len(effect.Element), MaxElementSize),
			within("value", len(effect.Value), MaxValueSize),
		); err != nil {
			return err
		}
	}
	return errors.Join(within("key", len(c.Cell.Key), MaxKeySize), within("batch", batch, MaxBatchSize))
}

func within(what string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%w: the %s has %d bytes, and the limit is %d", ErrTooLarge, what, size, limit)
	}
	return nil
}
