package viewer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The arrows say all there is to say of these actions.
var toldByArrows = regexp.MustCompile(`^(Receive[A-Z]|On[A-Z]|(Answer|Ask|Push|RequestPages|ServePages|MissPages|` +
	`RequestSnapshot|SendSnapshot|Connect|Request|Relay|SendTail|ObserveTerm|Lose)$)`)

// The changes that a note mentions, by row.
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

// narrate returns the note for a step, which is empty if the story needs none.
func (s *Shard) narrate(n int) string {
	step, failing := &s.Steps[n], s.Failure != nil && s.Failure.Step == n
	if !failing && (step.Quiet || s.isImplied(n)) {
		return ""
	}
	effects := s.effects(step)
	talks := step.Recv != nil || len(step.Send) > 0
	scheduling := step.Lane == noLane && len(s.Lanes) > 0 && strings.HasSuffix(step.Action, "Next")
	switch {
	case !failing && (scheduling || talks && toldByArrows.MatchString(step.Action)):
		return effects
	case effects != "":
		return step.Label + ": " + effects
	case step.Action == "Sweep" && !failing:
		return ""
	}
	return step.Label
}

// isImplied reports whether the replica's next step tells of this one too.
func (s *Shard) isImplied(n int) bool {
	if n+1 == len(s.Steps) || s.Steps[n+1].Lane != s.Steps[n].Lane {
		return false
	}
	before, step, after := &s.Steps[n-1], &s.Steps[n], &s.Steps[n+1]
	return step.Action == "Checkpoint" && after.Action == "CheckpointDone" ||
		step.Action == "Persist" && before.Action == "Write" && strings.HasPrefix(before.Label, "Write"+strings.TrimPrefix(after.Label, "Fold")+":")
}

func (s *Shard) effects(step *Step) string {
	var parts []string
	mention := func(format string, items []int) {
		if format == "" || len(items) == 0 {
			return
		}
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = s.Items[item].Text
		}
		slices.SortFunc(texts, naturalOrder)
		parts = append(parts, clip(fmt.Sprintf(format, strings.Join(texts, ", ")), maxLabel))
	}
	var admitted []int
	for _, c := range step.Changes {
		row := s.Rows[c.Row].Name
		mention(gains[row], c.Add)
		mention(losses[row], c.Remove)
		if row == "tree" {
			admitted = c.Add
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
