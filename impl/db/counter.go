package db

import (
	"context"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Counter is a table of 64-bit counters, which start at zero and cannot be deleted.
type Counter struct{ table[int64] }

// Counter opens a table of counters.
func (d *DB) Counter(name string, options ...TableOption) (*Counter, error) {
	c := &Counter{}
	c.load = func(ctx context.Context, key string) (int64, bool, error) {
		sum, err := c.total(ctx, key)
		return sum, true, err
	}
	if err := c.open(d, name, cell.Counter, options); err != nil {
		return nil, err
	}
	return c, nil
}

// Add adds delta, which may be negative. Repeating a call that failed with
// ErrInDoubt may count it twice.
func (c *Counter) Add(ctx context.Context, key string, delta int64) (Receipt, error) {
	return Increment(c, key, delta).do(ctx)
}

// Increment is Counter.Add, for WriteAll.
func Increment(c *Counter, key string, delta int64) Write {
	return c.write(cell.Increment(c.id(key), delta))
}

// Get returns a counter's value, or ErrOverflow while the sum does not fit.
func (c *Counter) Get(ctx context.Context, key string) (int64, error) { return c.total(ctx, key) }
