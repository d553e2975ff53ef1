// Package synchro lets a model drive Synchro's Go replicas, through [check.Model.Drive] and
// [check.Model.Replay]. A [Cluster] follows tla/synchro/models/MCSynchro.tla, and a
// [FreeCluster] follows MCSynchroFree.tla.
package synchro

import (
	"fmt"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
)

// Cluster is a set of Go nodes that move only when they are given a step. It is a [check.Program].
type Cluster struct {
	*sim.Replay
	decoder *check.TraceDecoder
	decoded int         // how many steps of the nodes' trace have been applied to traced
	traced  check.Value // a record of the model's variable node, as the code's trace reports it
}

// Start returns a cluster with no nodes, as every model starts.
func Start(design sim.Design) (*Cluster, error) {
	nodes, err := sim.NewReplay(design)
	if err != nil {
		return nil, err
	}
	// A model has no tagged texts. Turn any that the code logs into strings, so that the comparison of
	// states fails on them.
	tagged := func(tag, text string) check.Value { return check.ValueOf("$" + tag + ":" + text) }
	return &Cluster{Replay: nodes, decoder: check.NewTraceDecoder(tagged), traced: check.ValueOf(map[string][]any{"node": nil})}, nil
}

// Step makes the move that the model made.
func (c *Cluster) Step(step check.Step) error {
	move, err := MoveOf(step)
	if err != nil {
		return err
	}
	if err := c.Take(move); err != nil {
		return err
	}
	return c.decodeTrace()
}

// decodeTrace brings State up to date with the steps that the nodes have taken.
func (c *Cluster) decodeTrace() (err error) {
	for steps := c.Steps(); c.decoded < len(steps); c.decoded++ {
		c.traced, err = c.decoder.Apply(c.traced, &steps[c.decoded])
		if err != nil {
			return err
		}
	}
	return nil
}

// State returns the nodes' memory.
func (c *Cluster) State() any { return c.traced }

// MoveOf reads the variable in which MCSynchro notes each step for a replay.
func MoveOf(step check.Step) (move sim.Move, err error) {
	if err := step.To.Get("move").Decode(&move); err != nil {
		return move, fmt.Errorf("the variable move: %w", err)
	}
	return move, nil
}

// DesignOf reads the design from a model's constants.
func DesignOf(model *check.Model) (design sim.Design, err error) {
	for constant, target := range map[string]any{"Variant": &design.Variant, "Off": &design.Off, "Legacy": &design.Legacy} {
		v, err := model.Eval(constant)
		if err != nil {
			return design, err
		}
		if err := v.Decode(target); err != nil {
			return design, fmt.Errorf("constant %s: %w", constant, err)
		}
	}
	return design, nil
}
