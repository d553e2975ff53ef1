package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
)

// These are how long a joiner takes to apply one transaction. A new one arrives every sim.Round.
const (
	fastJoiner = time.Millisecond
	slowJoiner = 6 * time.Millisecond
)

func printSimulated(out io.Writer) error {
	fmt.Fprintf(out, "Simulated: a write every %v; the joiner takes %v to load, %v to checkpoint, and %v (slow: %v) a transaction.\n\n",
		sim.Round, sim.SnapshotTime, sim.CheckpointTime, fastJoiner, slowJoiner)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "design\t1 to 2\t3 (one down) to 4\t1 to 2, slow joiner\t3 (one down) to 4, slow joiner")
	for _, variant := range sim.Variants() {
		design, err := sim.AsProposed(variant)
		if err == nil {
			err = printDesign(table, variant, design)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(
		printDesign(table, "fetch-register, acks during REGISTER", sim.Design{Variant: "fetch-register", Off: []string{"subscribe-acks"}}),
		printDesign(table, "drain, with ROLLBACK", sim.Design{Variant: "drain", Off: []string{"keep-unconfirmed"}}),
		table.Flush())
}

func printDesign(out io.Writer, label string, design sim.Design) error {
	fmt.Fprint(out, label)
	for _, apply := range []time.Duration{fastJoiner, slowJoiner} {
		for _, degraded := range []bool{false, true} {
			pause, err := sim.MeasurePause(sim.Join{Design: design, Degraded: degraded, Apply: apply})
			if err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			fmt.Fprint(out, "\t", describe(pause))
		}
	}
	fmt.Fprintln(out)
	return nil
}

func describe(p sim.Pause) string {
	switch {
	case p.Endless:
		return "never resumes"
	case p.Startup != replica.Returned && p.Startup != replica.Pending:
		return fmt.Sprintf("%v, start-up fails", p.Longest)
	case p.Role == replica.NotMember:
		return fmt.Sprintf("%v, no id", p.Longest)
	case p.Role == replica.Learner:
		return fmt.Sprintf("%v, stays a learner", p.Longest)
	default:
		return p.Longest.String()
	}
}
