package eval

import "slices"

// Leaves names the actions among the disjuncts of a, in source order. It looks
// through \/, \E, guards, and definitions that only choose among other actions.
func (a *Action) Leaves() []string { return slices.Clone(a.leaves) }

// Label picks from a chain of calls the one that names the transition: the
// first leaf of the module's Next, or else the last call that is a whole
// disjunct, which is how TLC names steps.
func (m *Model) Label(chain []Call) Call {
	next, err := m.Action("Next")
	label := Call{Name: "Next"}
	for _, call := range chain {
		leaf := err == nil && call.Name != "Next" && slices.Contains(next.leaves, call.Name)
		if leaf || call.disjunct {
			label = Call{Name: call.Name, Args: call.Args}
		}
		if leaf {
			break
		}
	}
	return label
}

// leaves adds the names of the actions among p's disjuncts. A disjunct that is
// written out, not named, counts as its owner.
func (p *plan) leaves(owner string, names []string) []string {
	switch p.kind {
	case callPlan:
		if p.dispatches() {
			return p.parts[0].leaves(p.name, names)
		}
		owner = p.name
	case anyPlan, somePlan, allPlan:
		if acting := p.acting(); p.kind != allPlan || len(acting) == 1 {
			for _, part := range acting {
				names = part.leaves(owner, names)
			}
			return names
		}
	}
	if slices.Contains(names, owner) {
		return names
	}
	return append(names, owner)
}

func (p *plan) acting() []*plan {
	return slices.DeleteFunc(slices.Clone(p.parts), func(part *plan) bool { return !part.assigns })
}

// dispatches reports whether a call does nothing but choose among other calls.
// A definition that always calls the same helper counts as an action itself.
func (p *plan) dispatches() bool {
	onlyCalls, chooses := p.parts[0].shape()
	return onlyCalls && chooses
}

// shape reports whether p assigns variables only through calls, and whether it chooses
// among several calls, as a disjunction does.
func (p *plan) shape() (onlyCalls, chooses bool) {
	acting := p.acting()
	switch {
	case p.kind == callPlan:
		return true, p.dispatches()
	case p.kind == otherPlan, p.kind == branchPlan, p.kind == allPlan && len(acting) != 1:
		return false, false
	}
	onlyCalls, chooses = true, p.kind != allPlan
	for _, part := range acting {
		calls, choice := part.shape()
		onlyCalls, chooses = onlyCalls && calls, chooses || choice
	}
	return onlyCalls, chooses
}
