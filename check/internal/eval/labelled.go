package eval

import (
	"slices"
	"sync"
)

// Labeller generates a model's steps under the names that Model.Label gives
// them, and can skip the actions that its caller does not want. It belongs to
// the goroutine of its machine.
type Labeller struct {
	machine *Machine
	leaves  map[string]bool // of the module's Next
	wanted  func(action string) bool
	run     test
}

// Labeller returns a Labeller that evaluates on m.
func (m *Machine) Labeller() *Labeller {
	l := &Labeller{machine: m, leaves: map[string]bool{}}
	if next, err := m.model.Action("Next"); err == nil {
		for _, name := range next.leaves {
			l.leaves[name] = name != "Next"
		}
	}
	linked := sync.OnceValue(func() test { return m.model.Next.plan.link(m.model.Next.finish, linking{calls: true}) })
	l.run = func(m *Machine) bool {
		m.trace.labeller = l
		return linked()(m)
	}
	return l
}

// Successors is Machine.Successors for the model's next-state action, with the
// name of each step. If wanted is not nil, it is asked about each call of an
// action before that call's states are yielded. Where it can, Successors does
// not even evaluate a call that is not wanted.
func (l *Labeller) Successors(from State, wanted func(action string) bool, yield func(to State, action string) bool) error {
	l.wanted = wanted
	return l.machine.take(Step{Action: l.machine.model.Next, From: from}, l.run, func(to State) bool {
		call, isLeaf := l.label()
		if !isLeaf && wanted != nil && !wanted(call.name) {
			return true
		}
		return yield(to, call.name)
	})
}

// Call returns the action, with its arguments, of the state that is being
// yielded. Only the yield of Successors may call it.
func (l *Labeller) Call() Call {
	label, _ := l.label()
	call := Call{Name: label.name}
	for _, arg := range label.args {
		call.Args = append(call.Args, l.machine.valueIfAny(arg))
	}
	return call
}

// label picks among the calls in progress as Model.Label does.
func (l *Labeller) label() (label tracedCall, isLeaf bool) {
	label.name = "Next"
	for _, call := range l.machine.trace.calls {
		if l.leaves[call.name] {
			return *call, true
		}
		if call.disjunct {
			label = *call
		}
	}
	return label, false
}

// skips reports whether a call that is about to start would name the step, and
// is not wanted. A nil Labeller skips nothing.
func (l *Labeller) skips(name string) bool {
	if l == nil || l.wanted == nil || !l.leaves[name] {
		return false
	}
	_, alreadyNamed := l.label()
	return !alreadyNamed && !l.wanted(name)
}

// Actions lists the names that the model's steps can have, going by its text.
func (l *Labeller) Actions() []string {
	var actions []string
	// visit follows the paths through p. A path that meets a leaf is named by
	// it. The others carry the names that they have so far, and visit returns those.
	var visit func(p *plan, names []string, conjoined bool) []string
	visit = func(p *plan, names []string, conjoined bool) []string {
		switch {
		case len(names) == 0 || len(p.acting()) == 0:
			return names
		case p.kind == callPlan && l.leaves[p.name]:
			actions = appendNew(actions, p.name)
			return nil
		case p.kind == callPlan && !conjoined:
			return visit(p.parts[0], []string{p.name}, false)
		case p.kind == allPlan:
			for _, part := range p.parts {
				names = visit(part, names, true)
			}
			return names
		}
		var after []string
		for _, part := range p.acting() {
			after = appendNew(after, visit(part, names, conjoined || p.kind == branchPlan)...)
		}
		return after
	}
	others := visit(l.machine.model.Next.plan, []string{"Next"}, false)
	return appendNew(actions, others...)
}

func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
