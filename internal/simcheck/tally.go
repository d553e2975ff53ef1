package simcheck

import (
	"maps"
	"slices"
)

// Tally adds up outcomes. The zero value is empty.
type Tally struct {
	Runs, Events, Failed int
	Actions, Counts      map[string]int
}

// Add counts one run.
func (t *Tally) Add(outcome Outcome) {
	if t.Actions == nil {
		t.Actions, t.Counts = map[string]int{}, map[string]int{}
	}
	t.Runs++
	t.Events += outcome.Events
	if outcome.Property != "" {
		t.Failed++
	}
	for action, count := range outcome.Actions {
		if count > 0 {
			t.Actions[action] += count
		}
	}
	for counter, count := range outcome.Counts {
		t.Counts[counter] += count
	}
}

// Unreached returns those of the actions that no trace took.
func (t *Tally) Unreached(actions []string) []string {
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool { return t.Actions[action] > 0 })
}

// Uncounted returns the replicas' counters that stayed at zero in every run.
func (t *Tally) Uncounted() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.Counts)), func(counter string) bool { return t.Counts[counter] > 0 })
}
