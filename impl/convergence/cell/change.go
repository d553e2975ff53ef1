package cell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits on one write. Operations sit inside tree pages, and a page must
// fit in a message however unlucky its number of entries is.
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
// The constructors are in views.go.
type Change struct {
	Cell ID
	Type Type

	effects []Effect
	delta   int64
}

// Removes reports whether the change undoes anything that its writer can see.
func (c *Change) Removes() bool {
	if c.Type == Set {
		return slices.ContainsFunc(c.effects, func(effect Effect) bool { return !effect.Put })
	}
	return c.Type != Counter
}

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

// lastPerElement sorts effects by element and keeps the last one of each.
func lastPerElement(effects []Effect) []Effect {
	slices.Reverse(effects)
	slices.SortStableFunc(effects, func(a, b Effect) int { return strings.Compare(a.Element, b.Element) })
	return slices.CompactFunc(effects, func(a, b Effect) bool { return a.Element == b.Element })
}
