package mutate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Cause says how a model noticed a mutant.
type Cause string

// The causes. Only Violation shows that the mutant breaks a promise of the design.
const (
	Violation Cause = "violation" // a property is violated, or there is a deadlock
	Malformed Cause = "malformed" // an evaluation failed, or a type invariant is violated
	Unreached Cause = "unreached" // the model no longer gets somewhere that it should
)

// Causes lists every Cause.
var Causes = []Cause{Violation, Malformed, Unreached}

// Trial is one run of a model. The seed of a search is 0.
type Trial struct {
	Model string
	Seed  uint64
}

// Kill is a trial that a mutant failed.
type Kill struct {
	Trial
	Cause Cause
	// Property is what was violated or not reached. It is empty if an evaluation failed.
	Property string
}

// Hints maps the key of a mutant to the trials that it failed in an earlier run: the
// one that killed it, and then any that showed another property able to fail.
// A hint only says what to try first. Nothing counts until it has failed again.
type Hints map[string][]Kill

const hintsHeading = "# Written by `tidemark mutate --record`: mutant, model, seed, cause, property.\n"

// noProperty fills an empty last column, since editors strip a trailing tab.
const noProperty = "-"

func parseHints(file, text string) (Hints, error) {
	hints := Hints{}
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "\t")
		if len(columns) != 5 || !slices.Contains(Causes, Cause(columns[3])) {
			return nil, fmt.Errorf("%s:%d: want a mutant, a model, a seed, one of %v and a property, with tabs between", file, i+1, Causes)
		}
		seed, err := strconv.ParseUint(columns[2], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: the seed: %w", file, i+1, err)
		}
		kill := Kill{Trial{columns[1], seed}, Cause(columns[3]), strings.TrimPrefix(columns[4], noProperty)}
		hints[columns[0]] = append(hints[columns[0]], kill)
	}
	return hints, nil
}

// format writes the hints of the given keys, in that order.
func (h Hints) format(keys []string) string {
	var text strings.Builder
	text.WriteString(hintsHeading)
	for _, key := range keys {
		for _, kill := range h[key] {
			if kill.Property == "" {
				kill.Property = noProperty
			}
			fmt.Fprintf(&text, "%s\t%s\t%d\t%s\t%s\n", key, kill.Model, kill.Seed, kill.Cause, kill.Property)
		}
	}
	return text.String()
}
