package db

import (
	"context"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Set is a table of add-wins sets: a remove undoes only the adds that its
// member had seen. A key that was never written is an empty set.
type Set struct{ table[[]string] }

// Set opens a table of sets.
func (d *DB) Set(name string, options ...TableOption) (*Set, error) {
	s := &Set{}
	s.view = func(elements []cell.Element) ([]string, error) { return cell.SetValue(elements), nil }
	if err := s.open(d, name, cell.Set, options); err != nil {
		return nil, err
	}
	return s, nil
}

// Add adds elements, all or none.
func (s *Set) Add(ctx context.Context, key string, elements ...string) (Receipt, error) {
	return s.Edit(ctx, key, elements, nil)
}

// Remove removes elements, all or none.
func (s *Set) Remove(ctx context.Context, key string, elements ...string) (Receipt, error) {
	return s.Edit(ctx, key, nil, elements)
}

// Edit adds and removes in one batch, which no reader anywhere sees in part.
// An element in both lists is added.
func (s *Set) Edit(ctx context.Context, key string, add, remove []string) (Receipt, error) {
	return Edit(s, key, add, remove).do(ctx)
}

// Edit is Set.Edit, for WriteAll.
func Edit(s *Set, key string, add, remove []string) Write {
	return s.write(cell.EditSet(s.id(key), add, remove))
}

// Get returns a set's elements, sorted.
func (s *Set) Get(ctx context.Context, key string) ([]string, error) { return s.get(ctx, key) }

// Contains reports whether a set holds an element, without reading the others.
func (s *Set) Contains(ctx context.Context, key, element string) (found bool, err error) {
	err = s.db.read(ctx, s.shardFor(key), func(cells cell.Reader) error {
		entries, err := cells.Entries(s.id(key), element)
		found = len(entries) > 0
		return err
	})
	return found, err
}
