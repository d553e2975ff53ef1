package cell

// Map is an add-wins map of registers. A field is an element, so a put or a remove
// undoes only the values of that field which its writer saw.
const Map Type = 4

func init() { Define(Map, Definition{Name: "map", Named: true, Holds: Bytes}) }
