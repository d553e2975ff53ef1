package search

import (
	"errors"
	"fmt"
)

// A model with no behaviours satisfies every property, so checking it is an
// error and not a pass.
var (
	ErrNoInitialState  = errors.New("there is no initial state, so nothing can be checked")
	ErrNoFairBehaviour = errors.New("there is no fair behaviour, so every liveness property would hold")
)

// NoInitialState returns ErrNoInitialState with advice, for a configuration file.
func NoInitialState(config string) error {
	return fmt.Errorf("%s: %w: no state satisfies both the initial predicate and the constraints", config, ErrNoInitialState)
}

// NoFairBehaviour returns ErrNoFairBehaviour with advice, for a configuration file.
func NoFairBehaviour(config string) error {
	return fmt.Errorf("%s: %w: the fairness conditions demand steps that the next-state action or a constraint rules out",
		config, ErrNoFairBehaviour)
}

// Messages that both engines give.
const (
	LivenessUnderSymmetry = "a sound check does not support liveness under a SYMMETRY, which can hide violations; " +
		"remove it, or check the liveness properties in a configuration of their own"
	NoCounterexample = "the run was stopped before it had worked out the counterexample"
)
