package cell

// Set is an add-wins set: a remove undoes only the adds that it saw.
const Set Type = 1

func init() { Define(Set, Definition{Name: "set", Named: true, Holds: Nothing}) }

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
	return Edit(Set, id, effects)
}

// SetValue returns a set's members, sorted.
func SetValue(elements []Element) []string {
	members := make([]string, len(elements))
	for i, element := range elements {
		members[i] = element.Name
	}
	return members
}
