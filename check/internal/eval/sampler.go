package eval

import (
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// A random walk needs one successor of a state, and listing them all would cost
// many times as much. So the next-state action is split at its disjunctions into
// moves. The walk draws a move, which tries the members of each \E in random
// order, and stops at its first successor.

// split is one way through an action's plan: for each disjunction or branch at
// which the action is split, the parts that are taken.
type split map[*plan][]int

type move struct {
	parts  split
	number int
}

// takes reports whether the move goes through that part of p. A nil move takes all.
func (mv *move) takes(p *plan, part int) bool {
	if mv == nil {
		return true
	}
	chosen, isSplit := mv.parts[p]
	return !isSplit || slices.Contains(chosen, part)
}

// moves splits p. Together, the moves have just the successors that p has.
func (p *plan) moves() []split {
	switch p.kind {
	case somePlan, callPlan:
		return p.parts[0].moves()
	case allPlan:
		// Splitting every conjunct would multiply their moves, so only the one with most is split.
		most := []split{{}}
		for _, part := range p.parts {
			if moves := part.moves(); len(moves) > len(most) {
				most = moves
			}
		}
		return most
	case anyPlan, branchPlan:
		return p.movesOfParts()
	}
	return []split{{}}
}

func (p *plan) movesOfParts() (all []split) {
	var undivided []int // arms that offer no choice; the state picks among them, so they make one move
	for i, part := range p.parts {
		moves := part.moves()
		if p.kind == branchPlan && len(moves) == 1 {
			undivided = append(undivided, i)
			continue
		}
		for _, inner := range moves {
			taken := maps.Clone(inner)
			taken[p] = []int{i}
			all = append(all, taken)
		}
	}
	if undivided != nil {
		all = append(all, split{p: undivided})
	}
	return all
}

// Dice make the choices of a Sampler.
type Dice interface {
	// Move returns the next move to try, from 0 to Sampler.Moves() - 1, or false to give up.
	Move() (move int, ok bool)
	// Pick returns the place in untried, which holds indices of options, of the one
	// to try next, or -1 to give up. depth counts the choices that led to this one.
	Pick(depth int, options []value.Value, untried []int32) int
	// Skips reports whether the move should pass over this member of the set of an \E.
	Skips(member value.Value) bool
}

// Sampler generates the steps of a Labeller in random order.
type Sampler struct {
	labeller *Labeller
	moves    []test
}

// Sampler returns a Sampler that evaluates on l's machine.
func (l *Labeller) Sampler() *Sampler {
	s, next := &Sampler{labeller: l}, l.machine.model.Next
	for i, taken := range next.plan.moves() {
		s.moves = append(s.moves, next.plan.link(next.finish, linking{calls: true, move: &move{taken, i}}))
	}
	return s
}

// Moves returns the number of moves into which the next-state action is split.
func (s *Sampler) Moves() int { return len(s.moves) }

// Successors yields the successors by each move that the dice name, under the rules of
// Machine.Initial. If wanted is not nil, it passes over the leaves of Next that are not wanted.
// yield may ask the Labeller for the step's Call, and the Sampler for its Choices.
func (s *Sampler) Successors(from State, dice Dice, wanted func(action string) bool, yield func(to State) bool) error {
	m := s.labeller.machine
	m.dice, m.chosen, s.labeller.wanted = dice, m.chosen[:0], wanted
	return m.take(Step{Action: m.model.Next, From: from}, s.tryMoves, yield)
}

// Choices returns the option that was picked at each depth, on the way to the state that is being yielded.
func (s *Sampler) Choices() []value.Value { return slices.Clone(s.labeller.machine.chosen) }

func (s *Sampler) tryMoves(m *Machine) bool {
	m.trace.labeller = s.labeller
	for {
		move, ok := m.dice.Move()
		if !ok || s.moves[move](m) {
			return ok
		}
	}
}

// tryEach calls try with the index of each option, until it returns true. In a move, the dice give the order.
func (m *Machine) tryEach(options []value.Value, inMove bool, try func(i int) bool) (stopped bool) {
	n := len(options)
	if !inMove {
		for i := 0; i < n && !stopped; i++ {
			stopped = try(i)
		}
		return stopped
	}
	base, depth := len(m.untried), len(m.chosen)
	m.untried = slices.Grow(m.untried, n)[:base+n]
	untried := m.untried[base:]
	for i := range untried {
		untried[i] = int32(i) //nolint:gosec // no list is longer than maxSize
	}
	for ; n > 0 && !stopped; n-- {
		place := m.dice.Pick(depth, options, untried[:n])
		if place < 0 {
			break
		}
		i := untried[place]
		untried[place] = untried[n-1]
		m.chosen = append(m.chosen[:depth], options[i])
		stopped = try(int(i))
	}
	m.untried, m.chosen = m.untried[:base], m.chosen[:depth]
	return stopped
}

// inRandomOrder is until for the \E of a move.
func (l loop) inRandomOrder(body test) test {
	if len(l) > 1 {
		body = l[1:].inRandomOrder(body)
	}
	p, list := l[0].pattern, l[0].members
	return func(m *Machine) bool {
		members := list(m)
		return m.tryEach(members, true, func(i int) bool {
			if m.dice.Skips(members[i]) {
				return false
			}
			p.bind(m, members[i])
			return body(m)
		})
	}
}
