package db

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// Element is a member of a set, a field of a map, or the content of a register.
type Element struct {
	Name string
	// Siblings are its concurrent values, with the last writer's last. A set's members have none.
	Siblings [][]byte
	// Value stands for the siblings. It is the last writer's, unless the type resolves them otherwise.
	Value []byte
}

func publicElement(kind cell.Type, stored cell.Element) (e Element, err error) {
	e.Name = stored.Name
	if kind.Holds() != cell.Bytes {
		return e, nil
	}
	e.Siblings, err = cell.Siblings(stored.Entries)
	if err == nil {
		e.Value = kind.Resolve(e.Siblings)
	}
	return e, err
}

// read waits until a shard serves reads and has caught up with the context's session. It then calls
// look with the shard's cells, under the lock, and adds what the shard had applied to the session.
func (t *table[V]) read(ctx context.Context, id wire.ShardID, look func(cell.Reader) error) error {
	d := t.db
	demands, err := d.demandsOf(ctx)
	if err != nil {
		return err
	}
	var heads []consistency.Dot
	err = demands.whenSeen(ctx, id, func() (bool, error) {
		shard := d.scheduler.Shard(id)
		if d.net.twin != nil {
			return true, d.net.twin
		}
		if d.disk.unreadable || !d.scheduler.Serves(id) {
			return false, cmp.Or(d.disk.failure, asDamage(d.scheduler.CellsLost(id)))
		}
		if err := look(shard.Cells()); err != nil {
			return true, d.failedToRead(err)
		}
		if demands.Session != nil {
			heads = sessionDots(id, shard.Heads()...)
		}
		return true, nil
	})
	if err != nil || demands.Session == nil {
		return err
	}
	demands.Session.Advance(demands.seen.In(consistency.Shard(id)), consistency.NewToken(heads))
	if len(heads) > maxHeadsInToken {
		t.mergeHeads(ctx, id)
	}
	return nil
}

// element reads one element of a cell, and none of the others. It returns ErrNotFound if that is absent.
func (t *table[V]) element(ctx context.Context, key, name string) (Element, error) {
	stored := cell.Element{Name: name}
	err := t.read(ctx, t.shardFor(key), func(cells cell.Reader) (err error) {
		stored.Entries, err = cells.Entries(t.id(key), name)
		return err
	})
	if err != nil || len(stored.Entries) == 0 {
		return Element{}, cmp.Or(err, ErrNotFound)
	}
	return publicElement(t.table.Type, stored)
}

func (t *table[V]) total(ctx context.Context, key string) (sum int64, err error) {
	var overflow error // which is no fault of the storage
	err = t.read(ctx, t.shardFor(key), func(cells cell.Reader) (err error) {
		sum, err = cells.Total(t.id(key))
		if errors.Is(err, ErrOverflow) {
			overflow, err = err, nil
		}
		return err
	})
	return sum, cmp.Or(err, overflow)
}

func (t *table[V]) view(ctx context.Context, key string) (v *view, err error) {
	shard := t.shardFor(key)
	err = t.read(ctx, shard, func(cell.Reader) error {
		v = t.db.openView(shard, t.id(key))
		return nil
	})
	return v, err
}

// elements returns all of a cell's elements, in order.
func (t *table[V]) elements(ctx context.Context, key string) (all []Element, err error) {
	var malformed error
	all, err = collect(ctx, func() (*view, error) { return t.view(ctx, key) }, func(stored cell.Element) Element {
		e, err := publicElement(t.table.Type, stored)
		malformed = cmp.Or(malformed, err)
		return e
	})
	return all, cmp.Or(err, malformed)
}

// stream yields a cell's elements from a name on, as they were when the loop began.
func (t *table[V]) stream(ctx context.Context, key, from string) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		v, err := t.view(ctx, key)
		if err != nil {
			yield(Element{}, err)
			return
		}
		defer v.Close()
		publicElements(t.table.Type, v.Drain(ctx, from))(yield)
	}
}

func publicElements(kind cell.Type, stored iter.Seq2[cell.Element, error]) iter.Seq2[Element, error] {
	return func(yield func(Element, error) bool) {
		for next, err := range stored {
			var e Element
			if err == nil {
				e, err = publicElement(kind, next)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}
