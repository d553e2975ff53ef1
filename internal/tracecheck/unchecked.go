package tracecheck

import "slices"

// Unchecked is what an accepted trace says nothing about.
type Unchecked struct {
	// Variables are not logged. The specification computed them, and nothing
	// compared them with the implementation's.
	Variables []string `json:"variables,omitempty"`
	// Guards are off, so no step was held to them.
	Guards []string `json:"guards,omitempty"`
	// Actions were never taken.
	Actions []string `json:"actions,omitempty"`
	// Periodic are the invariants that were not checked after every step.
	Periodic []string `json:"periodic,omitempty"`
}

func (r *run) unchecked(period int) Unchecked {
	taken := map[string]bool{}
	for _, shard := range r.shards {
		for _, steps := range shard.steps {
			for _, step := range steps {
				taken[step.Action] = true
			}
		}
	}
	return Unchecked{
		Variables: sortedExcept(r.spec.model.Variables, func(name string) bool {
			_, logged := r.logged[name]
			return logged || name == netVariable
		}),
		Guards:   sortedExcept(r.off, func(string) bool { return false }),
		Actions:  sortedExcept(r.spec.actionNames, func(name string) bool { return taken[name] }),
		Periodic: sortedExcept(r.periodic, func(string) bool { return period == 1 }),
	}
}

func sortedExcept(names []string, checked func(string) bool) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(names), checked))))
}
