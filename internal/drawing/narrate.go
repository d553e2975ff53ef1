package drawing

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tidemark-project/tidemark/check/view"
)

// toldByArrows matches the actions that need no note, because the arrows of their messages show them.
var toldByArrows = regexp.MustCompile(`^(Receive[A-Z]|On[A-Z]|(Answer|Ask|Push|RequestPages|ServePages|MissPages|` +
	`RequestSnapshot|SendSnapshot|Connect|Request|Relay|SendTail|ObserveTerm|Lose)$)`)

// The changes that a note mentions: for each field of the state, the words for a member that it
// gains or loses.
var (
	gains = map[string]string{
		"pending": "%s is above a hole",
		"struck":  "a strike against %s",
		"owed":    "needs a snapshot from %s",
		"role":    "now %s",
		"startup": "startup %s",
		"cut":     "%s is cut off",
	}
	losses = map[string]string{"tree": "drops %s", "cells": "loses %s", "pages": "drops page %s"}
)

// narrate returns the diagram's note for step n, or "" if the step is not worth one.
func narrate(steps []view.Step, n int, failing bool) string {
	step := &steps[n]
	if !failing && isImplied(steps, n) {
		return ""
	}
	effects := describeEffects(step)
	scheduling := step.Process == "" && strings.HasSuffix(step.Action, "Next")
	shownByArrows := step.Communicates && toldByArrows.MatchString(step.Action)
	switch {
	case !failing && (scheduling || shownByArrows):
		return effects
	case effects != "":
		return step.Label + ": " + effects
	case step.Action == "Sweep" && !failing:
		return ""
	}
	return step.Label
}

// isImplied reports whether step n needs no note because the same replica's next step implies it.
func isImplied(steps []view.Step, n int) bool {
	if n+1 == len(steps) || steps[n+1].Process != steps[n].Process {
		return false
	}
	before, step, after := &steps[n-1], &steps[n], &steps[n+1]
	switch step.Action {
	case "Checkpoint":
		return after.Action == "CheckpointDone"
	case "Persist": // between a write and its fold
		return before.Action == "Write" && strings.HasPrefix(before.Label, "Write"+strings.TrimPrefix(after.Label, "Fold")+":")
	}
	return false
}

func describeEffects(step *view.Step) string {
	var parts []string
	mention := func(format string, items []string) {
		if format != "" && len(items) > 0 {
			parts = append(parts, view.Clip(fmt.Sprintf(format, strings.Join(items, ", ")), maxLabel))
		}
	}
	var admitted []string
	for _, c := range step.Changes {
		mention(gains[c.Row], c.Added)
		mention(losses[c.Row], c.Removed)
		if c.Row == "tree" {
			admitted = c.Added
		}
	}
	switch {
	case len(admitted) == 0 && (step.Action == "Integrate" || step.Action == "ReceivePush"):
		parts = append(parts, "takes nothing")
	case step.Action == "Integrate":
		mention("takes %s", admitted)
	}
	return strings.Join(parts, ", ")
}
