package mutate

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/mutant"
)

// Witness is a mutant that violates a property, and so shows that the property can fail.
type Witness struct {
	Property string
	Mutant   *mutant.Mutant // nil if none was found
	Trial
}

// Properties lists the properties of the design that the plan's models check.
func (s *Study) Properties() (names []string, err error) {
	for _, trial := range s.Plan.trials() {
		j, err := s.judge(trial.Model)
		if err != nil {
			return nil, err
		}
		names = append(names, j.properties()...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// RecordedWitness returns the witness that is on file, and runs nothing.
func (s *Study) RecordedWitness(property string) Witness {
	for _, m := range s.Mutants {
		for _, kill := range s.Hints[m.Key()] {
			if kill.Cause == Violation && kill.Property == property {
				return Witness{property, m, kill.Trial}
			}
		}
	}
	return Witness{Property: property}
}

// Witness finds a mutant that violates the property, given the results of a Run.
//
// A run stops at a mutant's first violation, so a property may be always hidden
// behind another. Then the killed mutants are tried again, with it alone.
func (s *Study) Witness(ctx context.Context, property string, results []Result) (Witness, error) {
	var suspects []Witness
	if recorded := s.RecordedWitness(property); recorded.Mutant != nil {
		suspects = append(suspects, recorded)
	}
	checking, err := s.trialsOf(property)
	if err != nil {
		return Witness{}, err
	}
	for _, r := range results {
		switch {
		case r.Kill == nil || r.Kill.Cause == Malformed:
		case r.Kill.Cause == Violation && r.Kill.Property == property:
			return Witness{property, r.Mutant, r.Kill.Trial}, nil
		case slices.Contains(checking, r.Kill.Trial):
			suspects = append(suspects, Witness{property, r.Mutant, r.Kill.Trial})
		default:
			suspects = append(suspects, Witness{property, r.Mutant, checking[0]})
		}
	}
	for _, suspect := range suspects {
		c := &candidate{Mutant: suspect.Mutant, family: &family{}, study: s, only: property}
		kill, err := c.repeat(ctx, Kill{Trial: suspect.Trial})
		if err != nil {
			return Witness{}, err
		}
		if kill != nil && kill.Cause == Violation && kill.Property == property {
			s.noteWitness(suspect.Mutant, *kill)
			return suspect, nil
		}
	}
	return Witness{Property: property}, nil
}

// trialsOf lists the plan's trials whose model checks the property.
func (s *Study) trialsOf(property string) (trials []Trial, err error) {
	for _, trial := range s.Plan.trials() {
		j, err := s.judge(trial.Model)
		if err != nil {
			return nil, err
		}
		if slices.Contains(j.properties(), property) {
			trials = append(trials, trial)
		}
	}
	return trials, nil
}

// noteWitness makes the kill the only further hint about its property.
func (s *Study) noteWitness(m *mutant.Mutant, kill Kill) {
	for key, kills := range s.Hints {
		further := slices.DeleteFunc(kills[1:], func(old Kill) bool { return old.Property == kill.Property })
		s.Hints[key] = kills[:1+len(further)]
	}
	if s.Hints[m.Key()] != nil {
		s.Hints[m.Key()] = append(s.Hints[m.Key()], kill)
	}
}
