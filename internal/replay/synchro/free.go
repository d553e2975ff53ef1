package synchro

import (
	"fmt"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
)

// FreeCluster is a [Cluster] for a model in which any message may arrive at any time, or twice.
// A node is handed only messages that the Go code has sent, through the real codec.
type FreeCluster struct {
	*Cluster
	sent map[uint64]*replica.Message // by the hash of the message's value in the model
}

// StartFree returns a cluster with no nodes.
func StartFree(design sim.Design) (*FreeCluster, error) {
	cluster, err := Start(design)
	return &FreeCluster{Cluster: cluster, sent: map[uint64]*replica.Message{}}, err
}

// Step takes the model's action with the same arguments, and compares what the two send.
func (c *FreeCluster) Step(step check.Step) error {
	if len(step.Args) == 0 || step.Args[0].Kind() != check.KindString {
		return nil // a step of the network; every other names its node first
	}
	sent, err := c.Perform(step.Args[0].Text(), c.translate(step))
	if err != nil {
		return fmt.Errorf("the code does not allow %v: %w", step, err)
	}
	if err := c.decodeTrace(); err != nil {
		return err
	}
	taken, net := &c.Steps()[c.decoded-1], step.To.Get("net")
	if taken.Action != step.Action {
		return fmt.Errorf("the code takes %s", taken.Action)
	}
	fresh := map[uint64]bool{}
	for i, logged := range taken.Send {
		msg, err := c.decoder.Value(logged)
		if err != nil {
			return err
		}
		if !net.Has(msg) {
			return fmt.Errorf("only the code sends %v", msg)
		}
		c.sent[msg.Hash()], fresh[msg.Hash()] = sent[i], true
	}
	before := step.From.Get("net")
	for msg := range net.Members() {
		if !fresh[msg.Hash()] && !before.Has(msg) {
			return fmt.Errorf("only the model sends %v", msg)
		}
	}
	return nil
}

// translate sorts the arguments that follow the node by their kind.
func (c *FreeCluster) translate(step check.Step) replica.Step {
	call := replica.Step{Action: step.Action}
	for _, arg := range step.Args[1:] {
		switch kind := arg.Kind(); {
		case kind == check.KindInt:
			call.Numbers = append(call.Numbers, uint64(arg.Int()))
		case kind != check.KindString:
			call.Recv = c.sent[arg.Hash()]
		case step.Action == "Refuse":
			call.Code = replica.Code(arg.Text())
		default:
			call.Peer = arg.Text()
		}
	}
	return call
}
