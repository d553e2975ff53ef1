package cell

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

// Type is how a table's cells are written and read: which CRDT they are (rule C7).
// The fold and the join are the same for all types.
type Type uint8

// The table types. Their numbers are stored.
const (
	// Set is an add-wins set: a remove undoes only the adds that it saw.
	Set Type = 1 + iota
	// Register has one element, and keeps all concurrently written values.
	Register
	// Counter has one element per origin, holding that origin's running total.
	Counter
)

// descriptors is the one list of the types. Each has a file of its own, with its
// descriptor, the constructors of its changes, and the function that gives its value.
var descriptors = map[Type]*descriptor{Set: &setType, Register: &registerType, Counter: &counterType}

// descriptor describes one type of table, for the code that works on any type.
type descriptor struct {
	// name is what users call the type. It is stored, as part of a table's name in operations.
	name string
	// removes reports whether a change undoes anything that its writer can see.
	removes func(Change) bool
	// prepare returns a change's effects, and its context: the dots that it has observed.
	prepare func(preparation) ([]Effect, frontier.Vector, error)
	// texts formats a cell's value.
	texts func([]Element) ([]string, error)
}

// Types returns all the types, in the order of their numbers.
func Types() []Type { return slices.Sorted(maps.Keys(descriptors)) }

// Valid reports whether t is one of Types.
func (t Type) Valid() bool { return descriptors[t] != nil }

// String returns the type's name, or "" if it is not valid.
func (t Type) String() string {
	if !t.Valid() {
		return ""
	}
	return descriptors[t].name
}

// ParseType returns the type with this name.
func ParseType(name string) (Type, error) {
	var names []string
	for _, t := range Types() {
		if t.String() == name {
			return t, nil
		}
		names = append(names, t.String())
	}
	last := len(names) - 1
	return 0, fmt.Errorf("unknown table type %q; the types are %s and %s", name, strings.Join(names[:last], ", "), names[last])
}

// Texts returns the value of a cell of a valid type as text: a set's members, a
// register's values with the last writer's last, or a counter's sum.
func (t Type) Texts(elements []Element) ([]string, error) { return descriptors[t].texts(elements) }
