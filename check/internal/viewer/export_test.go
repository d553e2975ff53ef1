package viewer

// These are exported for the tests that draw Tidemark's own protocols. Those tests must be outside the package.
const (
	NoLane    = noLane
	MaxEvents = maxEvents
)

var Escape = escape
