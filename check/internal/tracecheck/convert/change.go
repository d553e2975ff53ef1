package convert

import (
	"github.com/tidemark-project/tidemark/check/internal/value"
	"github.com/tidemark-project/tidemark/check/trace"
)

// Edit is what a change does at the end of its keys.
type Edit string

// The edits.
const (
	Put     Edit = "put"  // gives the place the value To
	EditSet Edit = "set"  // removes Remove from the set there, and adds Add
	Drop    Edit = "drop" // takes the last key out of its function's domain
)

// Change is a change to one variable.
type Change struct {
	Keys        []value.Value // that lead into the variable
	Edit        Edit
	To          value.Value
	Add, Remove []value.Value
}

// Change converts all but the variable's name, with which source.At must start.
func (c *Converter) Change(source *trace.Change) Change {
	change := Change{Keys: c.Values(source.At[1:]), Edit: EditSet}
	switch editsSet := len(source.Add)+len(source.Remove) > 0; {
	case source.To.Present() && (editsSet || source.Drop), source.Drop && editsSet:
		c.fail(`a change takes one of "to", "drop", or "add" and "remove"`)
	case source.To.Present():
		change.Edit, change.To = Put, c.Value(source.To)
	case source.Drop && len(change.Keys) == 0:
		c.fail(`"drop" needs a key after the variable`)
	case source.Drop:
		change.Edit = Drop
	default:
		change.Add, change.Remove = c.Values(source.Add), c.Values(source.Remove)
	}
	return change
}

// Apply returns the variable's value after the change.
func (c *Change) Apply(v value.Value) (value.Value, error) {
	switch c.Edit {
	case Put:
		return v.SetAt(c.Keys, c.To)
	case Drop:
		return v.DropAt(c.Keys)
	}
	return v.EditAt(c.Keys, c.Add, c.Remove)
}
