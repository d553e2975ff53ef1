package db

import "github.com/tidemark-project/tidemark/impl/convergence/cell"

// TableType says which CRDT a table's cells are. Named and Holds say how they are written and read.
type TableType uint8

// The types of the tables that DB.Set, DB.Register, DB.Counter and DB.Map open. DB.Table opens any type.
const (
	SetType      = TableType(cell.Set)
	RegisterType = TableType(cell.Register)
	CounterType  = TableType(cell.Counter)
	MapType      = TableType(cell.Map)
)

// Content is what the cells of a type hold.
type Content uint8

// The kinds of content.
const (
	HoldsNothing = Content(cell.Nothing) // an element is only present or absent
	HoldsBytes   = Content(cell.Bytes)   // an element has a value, or several concurrent ones
	HoldsTotal   = Content(cell.Total)   // the cell is a sum
)

// TableTypes lists all the types.
func TableTypes() []TableType {
	return convertAll(cell.Types(), func(t cell.Type) TableType { return TableType(t) })
}

// ParseTableType returns the type with this name.
func ParseTableType(name string) (TableType, error) {
	t, err := cell.ParseType(name)
	return TableType(t), err
}

// String returns the type's name, such as "set".
func (t TableType) String() string { return cell.Type(t).String() }

// Named reports whether a cell has any number of elements, which writers name. Otherwise it has one,
// whose name is empty. The type must be one of TableTypes.
func (t TableType) Named() bool { return cell.Type(t).Named() }

// Holds says what the cells hold. The type must be one of TableTypes.
func (t TableType) Holds() Content { return Content(cell.Type(t).Holds()) }
