package viewer

// For the tests that draw Tidemark's own protocols, which must be outside the package.
const (
	NoLane    = noLane
	MaxEvents = maxEvents
)

var Escape = escape
