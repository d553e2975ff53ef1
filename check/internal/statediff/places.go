package statediff

import "github.com/tidemark-project/tidemark/check/internal/value"

// Place is a difference as a report shows it: a path, and the text of what is there on each side.
type Place struct{ Path, Old, New string }

// Places lists changes with one line for each member of a set.
func Places(changes []Change) (places []Place) {
	const absent = "nothing"
	format := func(v value.Value) string {
		if v.IsZero() {
			return absent
		}
		return v.String()
	}
	for _, c := range changes {
		member := c.Path + "{member}"
		switch {
		case len(c.Added)+len(c.Removed) == 0:
			places = append(places, Place{c.Path, format(c.Old), format(c.New)})
		case len(c.Added) == 1 && len(c.Removed) == 1:
			// If one member has replaced another, it is most likely the same record with a wrong field, so
			// compare the two.
			places = append(places, Places(Values(member, c.Removed[0], c.Added[0]))...)
		default:
			for _, v := range sorted(c.Removed) {
				places = append(places, Place{member, v.String(), absent})
			}
			for _, v := range sorted(c.Added) {
				places = append(places, Place{member, absent, v.String()})
			}
		}
	}
	return places
}
