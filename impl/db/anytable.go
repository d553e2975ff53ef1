package db

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Table is a table of any type, for a program that learns the type as it runs, as the HTTP server
// does. A call that does not fit the type's Named and Holds fails with ErrMisfit.
type Table struct {
	table[Cell]
	info TableInfo
}

// Cell is the value under one key of a Table.
type Cell struct {
	Elements []Element // in order
	Total    int64     // of a type that HoldsTotal, which has no Elements
}

// Table opens a table of any type.
func (d *DB) Table(name string, kind TableType, options ...TableOption) (*Table, error) {
	if !cell.Type(kind).Valid() {
		return nil, fmt.Errorf("%w: %s is given the unknown type %d", ErrTableType, name, kind)
	}
	t := &Table{info: TableInfo{name, kind, slices.Contains(options, InRegistry)}}
	t.load = func(ctx context.Context, key string) (Cell, bool, error) {
		c, err := t.Get(ctx, key)
		return c, len(c.Elements) > 0 || kind.Holds() == HoldsTotal, err
	}
	if err := t.open(d, name, cell.Type(kind), options); err != nil {
		return nil, err
	}
	return t, nil
}

// Info describes the table.
func (t *Table) Info() TableInfo { return t.info }

// Edit returns the write, for WriteAll, that puts and removes elements in one batch. An element in both
// is put. The values are empty if the type HoldsNothing, and must not change until WriteAll returns.
func (t *Table) Edit(key string, put map[string][]byte, remove []string) Write {
	return t.edit(key, put, remove)
}

func (t *table[V]) edit(key string, put map[string][]byte, remove []string) Write {
	effects := make([]cell.Effect, 0, len(put)+len(remove))
	for _, name := range remove {
		effects = append(effects, cell.Effect{Element: name})
	}
	for name, value := range put {
		effects = append(effects, cell.Effect{Element: name, Put: true, Value: value})
	}
	return t.write(cell.Edit(t.table.Type, t.id(key), effects))
}

// Add returns the write, for WriteAll, that adds to a total.
func (t *Table) Add(key string, delta int64) Write {
	return t.write(cell.Add(cell.Type(t.info.Type), t.id(key), delta))
}

// Get returns a whole cell.
func (t *Table) Get(ctx context.Context, key string) (c Cell, err error) {
	if t.info.Type.Holds() == HoldsTotal {
		c.Total, err = t.total(ctx, key)
	} else {
		c.Elements, err = t.elements(ctx, key)
	}
	return c, err
}

// Element returns one element, or ErrNotFound, without reading the others.
func (t *Table) Element(ctx context.Context, key, name string) (Element, error) {
	if err := t.hasElements(); err != nil {
		return Element{}, err
	}
	return t.element(ctx, key, name)
}

func (t *Table) hasElements() error {
	if t.info.Type.Holds() == HoldsTotal {
		return fmt.Errorf("%w: a %s has no elements", ErrMisfit, t.info.Type)
	}
	return nil
}

// View is a cell as it was at one moment, for reading a page at a time while writes go on. It keeps
// what is removed meanwhile, so it must be closed. One goroutine may use it at a time.
type View struct {
	view *view
	kind cell.Type
}

// View returns a view of a cell as it is now.
func (t *Table) View(ctx context.Context, key string) (*View, error) {
	if err := t.hasElements(); err != nil {
		return nil, err
	}
	v, err := t.view(ctx, key)
	if err != nil {
		return nil, err
	}
	return &View{v, cell.Type(t.info.Type)}, nil
}

// Elements yields the elements from a name on, in order, and stops after an error, such as ErrOvertaken.
func (v *View) Elements(ctx context.Context, from string) iter.Seq2[Element, error] {
	return publicElements(v.kind, v.view.Elements(ctx, from))
}

// Drain is Elements for the last pass. The view keeps nothing for the elements that it has yielded.
func (v *View) Drain(ctx context.Context, from string) iter.Seq2[Element, error] {
	return publicElements(v.kind, v.view.Drain(ctx, from))
}

// Close frees what the view keeps.
func (v *View) Close() { v.view.Close() }
