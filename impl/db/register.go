package db

import (
	"context"
	"errors"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Register is a table of values. A write replaces the values that its member
// had seen, so concurrent writes survive as siblings. Scan gives those.
type Register struct{ table[[][]byte] }

// Register opens a table of registers.
func (d *DB) Register(name string, options ...TableOption) (*Register, error) {
	r := &Register{}
	r.load = func(ctx context.Context, key string) ([][]byte, bool, error) {
		siblings, err := r.Siblings(ctx, key)
		return siblings, len(siblings) > 0, err
	}
	if err := r.open(d, name, cell.Register, options); err != nil {
		return nil, err
	}
	return r, nil
}

// Put writes a value.
func (r *Register) Put(ctx context.Context, key string, value []byte) (Receipt, error) {
	return Put(r, key, value).do(ctx)
}

// Put is Register.Put, for WriteAll. The value must not change until that returns.
func Put(r *Register, key string, value []byte) Write {
	return r.write(cell.PutRegister(r.id(key), value))
}

// Delete removes the values that this member has seen.
func (r *Register) Delete(ctx context.Context, key string) (Receipt, error) {
	return Delete(r, key).do(ctx)
}

// Delete is Register.Delete, for WriteAll.
func Delete(r *Register, key string) Write { return r.write(cell.ClearRegister(r.id(key))) }

// Get returns the last writer's value, or ErrNotFound.
func (r *Register) Get(ctx context.Context, key string) ([]byte, error) {
	e, err := r.element(ctx, key, cell.SoleElement)
	return e.Value, err
}

// Siblings returns all concurrent values, with the last writer's last.
func (r *Register) Siblings(ctx context.Context, key string) ([][]byte, error) {
	e, err := r.element(ctx, key, cell.SoleElement)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return e.Siblings, err
}
