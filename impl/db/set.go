package db

import (
	"context"
	"errors"
	"iter"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Set is a table of add-wins sets: a remove undoes only the adds that its
// member had seen. A key that was never written is an empty set.
type Set struct{ table[[]string] }

// Set opens a table of sets.
func (d *DB) Set(name string, options ...TableOption) (*Set, error) {
	s := &Set{}
	s.load = func(ctx context.Context, key string) ([]string, bool, error) {
		members, err := s.Get(ctx, key)
		return members, len(members) > 0, err
	}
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
func (s *Set) Get(ctx context.Context, key string) ([]string, error) {
	return collect(ctx, func() (*view, error) { return s.view(ctx, key) }, func(e cell.Element) string { return e.Name })
}

// Elements yields a set's elements in order, as they were when the loop began, and stops after an
// error. It holds only a page of them at a time, and may end with ErrOvertaken.
func (s *Set) Elements(ctx context.Context, key string) iter.Seq2[string, error] {
	return s.ElementsFrom(ctx, key, "")
}

// ElementsFrom is Elements without those that sort before from. To go on after an element, append "\x00" to it.
func (s *Set) ElementsFrom(ctx context.Context, key, from string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for e, err := range s.stream(ctx, key, from) {
			if !yield(e.Name, err) {
				return
			}
		}
	}
}

// Contains reports whether a set holds an element, without reading the others.
func (s *Set) Contains(ctx context.Context, key, element string) (bool, error) {
	_, err := s.element(ctx, key, element)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}
