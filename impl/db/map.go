package db

import (
	"context"
	"iter"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Map is a table of add-wins maps of registers. A put or a remove of a field undoes only the values
// of that field which its member had seen. A key that was never written is an empty map.
type Map struct{ table[map[string]Element] }

// Map opens a table of maps.
func (d *DB) Map(name string, options ...TableOption) (*Map, error) {
	m := &Map{}
	m.load = func(ctx context.Context, key string) (map[string]Element, bool, error) {
		fields, err := m.Get(ctx, key)
		return fields, len(fields) > 0, err
	}
	if err := m.open(d, name, cell.Map, options); err != nil {
		return nil, err
	}
	return m, nil
}

// Put writes a field.
func (m *Map) Put(ctx context.Context, key, field string, value []byte) (Receipt, error) {
	return m.Edit(ctx, key, map[string][]byte{field: value}, nil)
}

// Remove removes fields, all or none.
func (m *Map) Remove(ctx context.Context, key string, fields ...string) (Receipt, error) {
	return m.Edit(ctx, key, nil, fields)
}

// Edit puts and removes fields in one batch, which no reader anywhere sees in part. A field in both is put.
func (m *Map) Edit(ctx context.Context, key string, put map[string][]byte, remove []string) (Receipt, error) {
	return EditMap(m, key, put, remove).do(ctx)
}

// EditMap is Map.Edit, for WriteAll. The values must not change until that returns.
func EditMap(m *Map, key string, put map[string][]byte, remove []string) Write {
	return m.edit(key, put, remove)
}

// Get returns a map's fields, by name.
func (m *Map) Get(ctx context.Context, key string) (map[string]Element, error) {
	elements, err := m.elements(ctx, key)
	if err != nil {
		return nil, err
	}
	fields := make(map[string]Element, len(elements))
	for _, e := range elements {
		fields[e.Name] = e
	}
	return fields, nil
}

// Field returns one field, or ErrNotFound, without reading the others.
func (m *Map) Field(ctx context.Context, key, field string) (Element, error) {
	return m.element(ctx, key, field)
}

// Fields yields the fields from a name on, as Set.ElementsFrom does a set's elements.
func (m *Map) Fields(ctx context.Context, key, from string) iter.Seq2[Element, error] {
	return m.stream(ctx, key, from)
}
