package cell

import (
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

var setType = descriptor{
	name: "set",
	removes: func(c Change) bool {
		return slices.ContainsFunc(c.effects, func(effect Effect) bool { return !effect.Put })
	},
	prepare: prepareSet,
	texts:   func(elements []Element) ([]string, error) { return SetValue(elements), nil },
}

// EditSet adds and removes elements of a set in one operation. An element in
// both lists is added.
func EditSet(id ID, add, remove []string) Change {
	effects := make([]Effect, 0, len(add)+len(remove))
	for _, element := range remove {
		effects = append(effects, Effect{Element: element})
	}
	for _, element := range add {
		effects = append(effects, Effect{Element: element, Put: true})
	}
	return Change{Cell: id, Type: Set, effects: lastPerElement(effects)}
}

// lastPerElement sorts effects by element and keeps the last one of each.
func lastPerElement(effects []Effect) []Effect {
	slices.Reverse(effects)
	slices.SortStableFunc(effects, func(a, b Effect) int { return strings.Compare(a.Element, b.Element) })
	return slices.CompactFunc(effects, func(a, b Effect) bool { return a.Element == b.Element })
}

// prepareSet takes the context from the cell's origin rows, so that it need not read the elements.
func prepareSet(p preparation) ([]Effect, frontier.Vector, error) {
	effects := p.change.effects
	context, err := p.cells.causalContext(p.change.Cell)
	// The origin rows leave out the empty element, which sorts first.
	if err == nil && len(effects) > 0 && effects[0].Element == soleElement {
		context, err = p.observeSoleElement(context)
	}
	return effects, context, err
}

// SetValue returns a set's members, sorted.
func SetValue(elements []Element) []string {
	members := make([]string, len(elements))
	for i, element := range elements {
		members[i] = element.Name
	}
	return members
}
