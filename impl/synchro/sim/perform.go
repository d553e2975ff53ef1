package sim

import (
	"fmt"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Perform has a node take the action that a step names, with the step's arguments, and returns
// what it sends. It bypasses the replay's network, so the caller decides what arrives, and when.
func (r *Replay) Perform(id string, step replica.Step) (sent []*replica.Message, err error) {
	h := r.host(id)
	switch {
	case step.Action == "Start":
		h = r.start(id)
	case h == nil:
		err = machine.ErrNotEnabled
	case step.Recv != nil:
		err = h.handle(step)
	default:
		err = h.act(step)
	}
	if err != nil {
		return nil, err
	}
	return r.takeEffects(h), nil
}

var (
	ownActions = map[string]func(*host) error{
		"Found": (*host).Found, "Crash": (*host).Crash, "Checkpoint": (*host).Checkpoint, "Return": (*host).Return,
		"Rollback": (*host).Rollback, "Campaign": (*host).Campaign, "Promote": (*host).Promote,
		"Disconnect": (*host).Disconnect, "Request": (*host).Request, "Leave": (*host).Leave,
		"CheckpointTimeout": (*host).CheckpointTimeout, "CatchUpTimeout": (*host).CatchUpTimeout,
	}
	peerActions = map[string]func(*host, string) error{
		"Connect": (*host).Connect, "Enrol": (*host).Enrol, "Drain": (*host).Drain, "SendTail": (*host).SendTail,
		"LimboTimeout": (*host).LimboTimeout, "Evict": (*host).Evict, "Demote": (*host).Demote, "Expel": (*host).Expel,
	}
)

func (h *host) act(step replica.Step) error {
	if action := ownActions[step.Action]; action != nil {
		return action(h)
	}
	if action := peerActions[step.Action]; action != nil {
		return action(h, step.Peer)
	}
	switch step.Action {
	case "Write":
		return h.Write(nil) // a trace shows this transaction as 0, which is what the models write
	case "Wipe":
		h.disk = nil
		return h.Wipe()
	case "Readdress":
		return h.Readdress(step.Peer, h.Configuration.Member(step.Peer).Addr+", moved")
	case "Confirm":
		return h.Confirm(step.Numbers[0])
	case "Compact":
		return h.Compact(step.Numbers[0])
	case "CatchUp":
		return h.CatchUp(int(step.Numbers[0]))
	case "Capture":
		return h.Capture(step.Peer, step.Numbers[0])
	case "Admit":
		return h.Admit(step.Peer, int(step.Numbers[0]))
	case "Relay":
		return h.Relay(step.Peer, step.Numbers[0], step.Numbers[1])
	default:
		return fmt.Errorf("there is no action %s", step.Action)
	}
}

// handle leaves it to the replica which of the actions OnRows, OnAck and so on a message calls for.
func (h *host) handle(step replica.Step) error {
	switch step.Action {
	case "ObserveTerm":
		return h.ObserveTerm(step.Recv)
	case "Refuse":
		return h.Refuse(step.Code, step.Recv)
	default:
		return h.Receive(step.Recv)
	}
}
