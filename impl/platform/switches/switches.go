// Package switches is the registry of a protocol's guards: the mechanisms that a
// simulator can switch off, to show what each one is for.
//
// The zero [Set] has every guard on, and a Set has no exported field. So
// [Registry.Without] is the only way to switch a guard off, and no real host calls it.
package switches

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// Guard is a protocol's type of guards, numbered from 0 to at most 63.
// String gives the name that a guard has in the specification.
type Guard interface {
	~uint8
	String() string
}

// Registry holds the name of each guard, at the guard's number.
type Registry[G Guard] []string

// Names lists every guard.
func (r Registry[G]) Names() []string { return slices.Clone(r) }

// Without returns the Set in which the named guards are off.
func (r Registry[G]) Without(names ...string) (Set[G], error) {
	var set Set[G]
	for _, name := range names {
		guard := slices.Index(r, name)
		if guard < 0 {
			return Set[G]{}, fmt.Errorf("unknown guard %q; the guards are %s", name, strings.Join(r, ", "))
		}
		set.off |= 1 << guard
	}
	return set, nil
}

// Set says which guards are on.
type Set[G Guard] struct {
	off uint64 // bit g is set if guard g is off
}

// On reports whether guard is on.
func (s Set[G]) On(guard G) bool { return s.off&(1<<guard) == 0 }

// Off lists the names of the guards that are off, in the registry's order.
func (s Set[G]) Off() []string {
	var names []string
	for guard := range G(bits.Len64(s.off)) {
		if !s.On(guard) {
			names = append(names, guard.String())
		}
	}
	return names
}
