package cli

import (
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/mutate"
)

// mutantReport is the --json form of a mutant's result, or of a property's witness.
type mutantReport struct {
	// Witnesses is the property that this line is about. Such lines follow those of the mutants.
	Witnesses     string       `json:"witnesses,omitempty"`
	Specification string       `json:"specification"`
	Module        string       `json:"module"`
	Line          int          `json:"line"`
	Definition    string       `json:"definition"`
	Change        string       `json:"change"`
	KilledBy      string       `json:"killed_by"`
	Seed          uint64       `json:"seed,omitempty"`
	Cause         mutate.Cause `json:"cause,omitempty"`
	Property      string       `json:"property,omitempty"`
	Class         mutate.Class `json:"class,omitempty"`
	Reason        string       `json:"reason"`
	Fault         string       `json:"fault,omitempty"`
}

func (c *mutation) reportMutant(s selection, r mutate.Result) error {
	report := mutantReport{Specification: s.Plan.Module, Module: r.Module, Line: r.Line, Definition: r.Definition, Change: r.Change}
	outcome := "survived" + describeDifference(r.Difference)
	if r.Reason != nil {
		report.Class, report.Reason = r.Reason.Class, r.Reason.Text
		outcome += fmt.Sprintf(" (%s)", r.Reason.Class)
	}
	if r.Kill != nil {
		report.KilledBy, report.Seed, report.Cause, report.Property = r.Kill.Model, r.Kill.Seed, r.Kill.Cause, r.Kill.Property
		outcome = describeKill(r.Kill)
	}
	if fault := r.Fault(); fault != nil {
		c.faults++
		report.Fault = fault.Error()
		outcome += "  FAULT: it " + report.Fault
	}
	c.Printf("%s:%d  %s  ->  %s\n", r.Module, r.Line, r.Key(), outcome)
	return c.Emit(report)
}

func describeDifference(d mutate.Difference) string {
	switch {
	case d.Uncompared && !d.Adds && !d.Removes:
		return ", with too many steps to compare"
	case d.Adds && d.Removes:
		return ", with other steps"
	case d.Adds:
		return ", with more steps"
	case d.Removes:
		return ", with fewer steps"
	}
	return ""
}

func describeKill(kill *mutate.Kill) string {
	what := kill.Property + " violated"
	switch {
	case kill.Cause == mutate.Unreached:
		what = kill.Property + " unreached"
	case kill.Property == "":
		what = "an evaluation failed"
	}
	return fmt.Sprintf("%s in %s", what, kill.Model)
}

func (c *mutation) reportWitness(s selection, w mutate.Witness) error {
	report := mutantReport{Witnesses: w.Property, Specification: s.Plan.Module}
	if m := w.Mutant; m != nil {
		report.Module, report.Line, report.Definition, report.Change = m.Module, m.Line, m.Definition, m.Change
		report.KilledBy, report.Seed = w.Model, w.Seed
		c.Printf("%s can fail, in %s, by %s\n", w.Property, w.Model, m.Key())
	} else {
		c.faults++
		report.Fault = "no mutant violates it"
		c.Printf("%s  FAULT: %s\n", w.Property, report.Fault)
	}
	return c.Emit(report)
}

func (c *mutation) summarize(s selection, results []mutate.Result) {
	causes, classes := map[mutate.Cause]int{}, map[mutate.Class]int{}
	var killed, unexplained int
	for _, r := range results {
		switch {
		case r.Kill != nil:
			killed++
			causes[r.Kill.Cause]++
		case r.Reason != nil:
			classes[r.Reason.Class]++
		default:
			unexplained++
		}
	}
	heading := s.Plan.Module
	if c.list {
		heading += ", as on file"
	}
	c.Printf("%s: %d mutants\n  %d killed: %s\n  %d survived: %s, %d with no reason\n", heading, len(results),
		killed, countsOf(mutate.Causes, causes), len(results)-killed, countsOf(mutate.Classes, classes), unexplained)
}

func countsOf[S ~string](kinds []S, counts map[S]int) string {
	parts := make([]string, len(kinds))
	for i, kind := range kinds {
		parts[i] = fmt.Sprintf("%d %s", counts[kind], kind)
	}
	return strings.Join(parts, ", ")
}
